/* The pipeline pushes events and the caller pulls them, so one packet's events wait in between. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "analysis/causes/causes.h"
#include "analysis/counters.h"
#include "library/context.h"
#include "library/event.h"
#include "pipeline/merge.h"
#include "pipeline/pipeline.h"
#include "pipeline/sampler.h"
#include "pipeline/sources.h"
#include "source/selection.h"
#include "timeline/timeline.h"

#define MIN_INTERVAL_NS (100 * NS_PER_US)
#define DEFAULT_PERIOD_NS (100 * NS_PER_MS)
#define QUEUE_SIZE (16 * MIB)

/* NOLINTNEXTLINE(misc-redundant-expression) */
_Static_assert(SOCSCOPE_UNKNOWN == TIME_UNKNOWN, "times pass to callers as they are");

struct socscope_reader {
	struct consumer consumer;
	struct socscope_context *context;
	unsigned kinds; /* of the pipeline, that the caller asked for */
	bool sums_counters;
	struct pipeline *pipeline;
	struct backlog backlog;
	size_t handed_out; /* of the backlog's events */
	int state;	   /* what is returned once they run out; 1 while more may come */
	struct counters counters;
	struct period period;

	/* Files */
	struct input **inputs;
	struct merge *merge;

	/* The running system */
	struct selection selection;
	struct sampler *sampler;
	struct text batch;
};

static void consume(struct consumer *consumer, const struct event *event)
{
	struct socscope_reader *reader = container_of(consumer, struct socscope_reader, consumer);

	if (event->kind == EVENT_SAMPLE && reader->sums_counters)
		counters_add(&reader->counters, event, &reader->period);
	if (event->kind & reader->kinds)
		backlog_add_event(&reader->backlog, event);
}

static struct socscope_reader *reader_new(struct socscope_context *context, unsigned kinds)
{
	struct socscope_reader *reader = xcalloc(1, sizeof(*reader));

	reader->kinds = backlog_inner_kinds(kinds);
	reader->sums_counters = kinds & SOCSCOPE_EVENT_COUNTER;
	reader->consumer =
		(struct consumer){ reader->kinds | (reader->sums_counters ? EVENT_SAMPLE : 0),
				   consume };
	reader->context = context;
	reader->state = 1;
	reader->period.filter = FILTER_NONE;
	reader->pipeline = pipeline_new(&context->inner, FILTER_NONE, causes_new(&context->inner));
	pipeline_subscribe(reader->pipeline, &reader->consumer);
	return reader;
}

void socscope_reader_close(struct socscope_reader *reader)
{
	if (!reader)
		return;
	counters_free(&reader->counters);
	pipeline_free(reader->pipeline);
	backlog_free(&reader->backlog);
	merge_free(reader->merge);
	array_each(input, reader->inputs)
		input_close(*input);
	arrfree(reader->inputs);
	sampler_close(reader->sampler);
	selection_free(&reader->selection);
	free(reader);
}

static struct socscope_reader *close_if_failed(struct socscope_reader *reader, int result)
{
	if (result == 0)
		return reader;
	socscope_reader_close(reader);
	return NULL;
}

static int add_file(struct socscope_reader *reader, const char *path, struct error *error)
{
	struct input *input = input_open(path, error);
	const struct source *source;

	if (!input)
		return -1;
	arrput(reader->inputs, input);
	source = source_for_input(input, error);
	if (!source)
		return -1;
	pipeline_add_input(reader->pipeline, input_name(input), source->name);
	return merge_add(reader->merge, input, source, error);
}

struct socscope_reader *socscope_reader_open_files(struct socscope_context *context,
						   const char *const *paths, size_t count,
						   unsigned kinds)
{
	struct socscope_reader *reader = reader_new(context, kinds);
	locale_t callers = uselocale(context->locale);
	int result = 0;

	reader->merge = merge_new(&context->inner);
	for (size_t i = 0; i < count && result == 0; i++)
		result = add_file(reader, paths[i], &context->error);
	uselocale(callers);
	return close_if_failed(reader, result);
}

static int start_sampler(struct socscope_reader *reader, const char *events, const char *metrics,
			 int64_t interval_ns, struct error *error)
{
	struct selection *selection = &reader->selection;

	if (interval_ns && (interval_ns < MIN_INTERVAL_NS || interval_ns > TIME_LIMIT))
		return error_set(error, "the interval must be 0, or from 100 us to 146 years");
	if ((events && selection_add(selection, events, false, error) < 0) ||
	    (metrics && selection_add(selection, metrics, true, error) < 0))
		return -1;
	selection->period_ns = interval_ns ? interval_ns : DEFAULT_PERIOD_NS;
	reader->sampler = sampler_open(&reader->context->inner, selection, error);
	if (!reader->sampler)
		return -1;
	pipeline_add_input(reader->pipeline, "live", "live");
	return sampler_start(reader->sampler, (struct sampler_plan){ 0, interval_ns, QUEUE_SIZE },
			     error);
}

struct socscope_reader *socscope_reader_open_live(struct socscope_context *context,
						  const char *events, const char *metrics,
						  int64_t interval_ns, unsigned kinds)
{
	struct socscope_reader *reader = reader_new(context, kinds);
	locale_t callers = uselocale(context->locale);
	int result = start_sampler(reader, events, metrics, interval_ns, &context->error);

	uselocale(callers);
	return close_if_failed(reader, result);
}

void socscope_reader_stop(struct socscope_reader *reader)
{
	int callers_errno = errno;

	if (reader->sampler)
		sampler_stop(reader->sampler);
	errno = callers_errno;
}

static void sum_up_counters(struct socscope_reader *reader)
{
	const struct timeline *timeline = pipeline_timeline(reader->pipeline);
	struct report *report = xcalloc(1, sizeof(*report));

	counters_report(&reader->counters, &reader->period, report);
	array_each(counter, report->counters)
		backlog_add_counter(&reader->backlog, counter, period_begin(&reader->period));
	report_free(report);
	counters_restart(&reader->counters);
	reader->period.restart_ns = timeline ? timeline->end_ns : 0;
}

/* These three return 1 if more may come, 0 at the end, or -1. */
static int advance_files(struct socscope_reader *reader, struct error *error)
{
	struct packet packet;
	size_t input;
	int result = merge_next(reader->merge, &packet, &input, error);

	if (result <= 0)
		return result;
	return pipeline_push(reader->pipeline, input, &packet, error) < 0 ? -1 : 1;
}

static int advance_live(struct socscope_reader *reader, struct error *error)
{
	struct pollfd ready = { sampler_fd(reader->sampler), POLLIN };
	struct queue_item item;

	while (!queue_next(&reader->batch, &item)) {
		if (TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) < 0)
			return error_errno(error, "cannot wait for samples");
		reader->batch = sampler_take(reader->sampler);
	}
	if (item.signal == QUEUE_END)
		return 0;
	if (item.signal == QUEUE_PACKET)
		return pipeline_push(reader->pipeline, 0, &item.packet, error) < 0 ? -1 : 1;
	pipeline_flush(reader->pipeline);
	sum_up_counters(reader);
	return 1;
}

static int advance(struct socscope_reader *reader)
{
	struct error *error = &reader->context->error;
	locale_t callers = uselocale(reader->context->locale);
	int result = reader->sampler ? advance_live(reader, error) : advance_files(reader, error);

	if (result == 0) {
		pipeline_finish(reader->pipeline);
		sum_up_counters(reader);
	}
	uselocale(callers);
	return result;
}

int socscope_reader_next(struct socscope_reader *reader, const struct socscope_event **event)
{
	while (reader->handed_out == arrlenu(reader->backlog.events)) {
		if (reader->state <= 0)
			return reader->state;
		backlog_clear(&reader->backlog);
		reader->handed_out = 0;
		reader->state = advance(reader);
	}
	*event = &reader->backlog.events[reader->handed_out++];
	return 1;
}
