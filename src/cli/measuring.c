#include "cli/measuring.h"
#include "analysis/causes/causes.h"
#include "base/units.h"
#include "cli/libevent.h"
#include "cli/workload.h"
#include "source/settings.h"

#define MAX_SETTLE_NS (40 * NS_PER_MS)

/* The longest period that is no longer than the default and divides the interval. */
static int64_t fitting_period(const struct measuring *measuring)
{
	int64_t interval_ns = measuring->interval_ns, period_ns = measuring->default_period_ns;

	return interval_ns ? interval_ns / ((interval_ns + period_ns - 1) / period_ns) : period_ns;
}

/* epoll, libevent's first choice, refuses a standard input that is a file. */
static struct event_base *new_loop(void)
{
	struct event_config *config = event_config_new();
	struct event_base *loop;

	event_config_require_features(config, EV_FEATURE_FDS);
	loop = event_base_new_with_config(config);
	event_config_free(config);
	return loop;
}

static void put_settings_back(const struct root *root)
{
	struct setting_change *changes = settings_left_behind(root, true);

	array_each(change, changes) {
		if (change->failure)
			complain("cannot put %s back to %s, as it was before a run that was "
				 "killed: %s",
				 change->path, change->before, strerror(change->failure));
		else
			complain("put %s back to %s; a run that was killed had left it at %s",
				 change->path, change->before, change->now);
	}
	arrfree(changes);
}

static bool reads_applications(const struct measuring *measuring)
{
	array_each(term, measuring->selection.terms)
		if (strcasecmp(term->text, "emit") == 0)
			return true;
	return selection_is_default(&measuring->selection);
}

static void offer_tracer(struct measuring *measuring)
{
	const struct invocation *invocation = measuring->invocation;
	struct error error;

	if (measuring->no_gstreamer || !invocation->operands[0] || !reads_applications(measuring))
		return;
	if (tracer_offer(&measuring->tracer, &invocation->context.root, &error) < 0)
		complain("GStreamer will not be traced: %s", error.text);
	measuring->selection.traces_pipelines = measuring->tracer.folder;
}

int measuring_open(struct measuring *measuring, struct error *error)
{
	struct invocation *invocation = measuring->invocation;

	if (!measuring->selection.period_ns)
		measuring->selection.period_ns = fitting_period(measuring);
	measuring->loop = new_loop();
	if (!measuring->loop)
		return error_errno(error, "cannot set up an event loop");
	workload_catch_signals(&invocation->writer.fd);
	if (!measuring->changes_nothing)
		put_settings_back(&invocation->context.root);
	offer_tracer(measuring);
	measuring->sampler = sampler_open(&invocation->context, &measuring->selection, error);
	workload_watch(measuring->sampler);
	return measuring->sampler ? 0 : -1;
}

struct pipeline *measuring_pipeline(struct measuring *measuring)
{
	if (!measuring->pipeline) {
		measuring->pipeline = pipeline_new(&measuring->invocation->context, FILTER_NONE,
						   causes_new(&measuring->invocation->context));
		pipeline_add_input(measuring->pipeline, "live", "live");
	}
	return measuring->pipeline;
}

static int deliver(struct measuring *measuring, const struct queue_item *item, struct error *error)
{
	struct pipeline *pipeline = measuring->pipeline;

	switch (item->signal) {
	case QUEUE_PACKET:
		if (measuring->sink)
			measuring->sink->put(measuring->sink, &item->packet);
		return pipeline ? pipeline_push(pipeline, 0, &item->packet, error) : 0;
	case QUEUE_INTERVAL:
		if (pipeline)
			pipeline_flush(pipeline);
		return measuring->on_interval ? measuring->on_interval(measuring, error) : 0;
	default:
		if (pipeline)
			pipeline_finish(pipeline);
		event_base_loopbreak(measuring->loop);
		return 0;
	}
}

static void on_batch(evutil_socket_t fd, short what, void *argument)
{
	struct measuring *measuring = argument;
	struct writer *writer = &measuring->invocation->writer;
	struct text batch = sampler_take(measuring->sampler);
	struct queue_item item;

	while (measuring->result == 0 && queue_next(&batch, &item))
		measuring->result = deliver(measuring, &item, measuring->error);
	if (measuring->result < 0)
		event_base_loopbreak(measuring->loop);
	if (writer_flush(writer) < 0)
		measuring_stop(measuring);
}

static void announce(const struct measuring *measuring)
{
	const char *command = measuring->invocation->operands[0];

	if (measuring->duration_ns)
		complain("%s the whole system for %s", measuring->activity,
			 format_duration(measuring->duration_ns).text);
	else if (command)
		complain("%s the whole system while %s runs", measuring->activity, command);
	else
		complain("%s the whole system until Ctrl-C", measuring->activity);
}

int measuring_run(struct measuring *measuring, struct error *error)
{
	int64_t settle_ns = MIN(MAX_SETTLE_NS, measuring->interval_ns / 4);
	struct sampler_plan plan = { measuring->duration_ns, measuring->interval_ns,
				     measuring->buffer_size, measuring->patient ? settle_ns : 0,
				     measuring->unwatched };
	char **command = measuring->invocation->operands;
	struct libevent_event *batches;

	if (sampler_start(measuring->sampler, plan, error) < 0)
		return -1;
	if (measuring->activity)
		announce(measuring);
	if (*command && workload_start(command, measuring->owns_stdout, error) < 0)
		return -1;
	measuring->error = error;
	batches = event_new(measuring->loop, sampler_fd(measuring->sampler), EV_READ | EV_PERSIST,
			    on_batch, measuring);
	if (event_add(batches, NULL) < 0 || event_base_dispatch(measuring->loop) < 0)
		measuring->result = error_errno(error, "cannot wait for samples");
	event_free(batches);
	return measuring->result;
}

int measuring_close(struct measuring *measuring, int status)
{
	int command_status;

	workload_watch(NULL);
	pipeline_free(measuring->pipeline);
	sampler_close(measuring->sampler);
	if (measuring->loop)
		event_base_free(measuring->loop);
	selection_free(&measuring->selection);
	writer_flush(&measuring->invocation->writer);
	if (measuring->outlived && !measuring->duration_ns)
		workload_wait();
	command_status = workload_finish();
	tracer_withdraw(&measuring->tracer);
	return command_status ? command_status : status;
}

void measuring_stop(struct measuring *measuring)
{
	sampler_stop(measuring->sampler);
}

void measuring_set_interval(struct measuring *measuring, int64_t interval_ns)
{
	measuring->interval_ns = interval_ns;
	sampler_set_pace(measuring->sampler, interval_ns);
}
