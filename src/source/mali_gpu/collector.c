/* Reads the meter on a thread of its own, since a sample waits for the GPU: a second, if it hangs.
 */
#include <poll.h>

#include "source/counting/counts.h"
#include "source/mali_gpu/collector.h"
#include "source/mali_gpu/gpu.h"
#include "source/mali_gpu/items.h"
#include "source/mali_gpu/meter.h"
#include "source/mali_gpu/request.h"
#include "source/readers.h"

/* A word has 32 bits and stops at its maximum, which some could reach in two seconds. */
#define LONGEST_PERIOD_NS NS_PER_S
#define RETRY_NS (50 * NS_PER_MS)
#define LAST_WAIT_MS 1500

#define NO_ANSWER "the GPU's driver did not answer a request for its counters"

struct mali_collector {
	struct collector collector;
	struct stream stream;
	struct buffer layout;
	const char *remark;
	struct settings settings;
	struct mali_meter *meter; /* the readers own it, and use it while `reading` */
	struct readers *readers;
	bool reading;
	struct packet_sink *sink;
	struct buffer packet;
	bool failed;
	struct error failure; /* the first of those since the last reading */
	int64_t retry_ns;
};

static struct mali_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct mali_collector, collector);
}

/* Gives a reading, or else why there is none. */
static int read_meter(void *meter, size_t job, struct buffer *contents)
{
	struct error error;

	if (mali_meter_read(meter, contents, &error) == 0)
		return 0;
	buffer_puts(contents, error.text);
	return EIO;
}

static void release_meter(void *meter)
{
	mali_meter_free(meter);
}

static void send_gap(struct mali_collector *self, int64_t time_ns)
{
	struct buffer gap = { 0 };

	counts_put_gap(&gap, self->failure.text);
	packet_put(self->sink, packet_data(&self->stream, time_ns, buffer_text(&gap)));
	buffer_free(&gap);
}

static void fail(struct mali_collector *self, int64_t time_ns, struct text cause)
{
	if (!self->failed) {
		error_format(&self->failure, "%.*s", TEXT_ARGS(cause));
		packet_put(self->sink, packet_loss(NULL, time_ns, 0, self->failure.text));
	}
	self->failed = true;
	self->retry_ns = time_ns + RETRY_NS;
	send_gap(self, time_ns);
}

static void handle(void *context, const struct read_result *result)
{
	struct mali_collector *self = context;

	self->reading = result->error == ETIME;
	if (result->error) {
		fail(self, result->time_ns, self->reading ? text_of(NO_ANSWER) : result->contents);
		return;
	}
	if (self->failed)
		send_gap(self, result->time_ns);
	self->failed = false;
	packet_put(self->sink, packet_data(&self->stream, result->time_ns, result->contents));
}

/* The first and the last reading are waited for, so that they enclose the workload. */
static int read_now(struct mali_collector *self, struct error *error)
{
	self->packet.size = 0;
	if (mali_meter_read(self->meter, &self->packet, error) < 0)
		return -1;
	handle(self, &(struct read_result){ 0, 0, monotonic_now(), buffer_text(&self->packet) });
	return 0;
}

/* `top` may also change the period while it runs. */
static void limit_period(struct collector *collector)
{
	collector->period_ns /= (collector->period_ns + LONGEST_PERIOD_NS - 1) / LONGEST_PERIOD_NS;
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct mali_collector *self = self_of(collector);

	self->sink = sink;
	if (read_now(self, error) < 0)
		return -1;
	packet_put(sink, packet_note(&self->stream, self->remark));
	limit_period(collector);
	collector->deadline_ns += collector->period_ns;
	return 0;
}

static void poll_gpu(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct mali_collector *self = self_of(collector);

	readers_gather(self->readers, handle, self);
	if (now_ns < collector->deadline_ns || now_ns < self->retry_ns)
		return;
	limit_period(collector);
	self->reading = true;
	readers_sample(self->readers, handle, self);
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct mali_collector *self = self_of(collector);
	struct pollfd ended = { collector->fd, POLLIN };
	struct error error;

	readers_gather(self->readers, handle, self);
	while (self->reading && poll(&ended, 1, LAST_WAIT_MS) > 0)
		readers_gather(self->readers, handle, self);
	if (self->reading || self->failed)
		fail(self, monotonic_now(), text_of(NO_ANSWER));
	else if (read_now(self, &error) < 0)
		fail(self, monotonic_now(), text_of(error.text));
}

static void close_collector(struct collector *collector)
{
	struct mali_collector *self = self_of(collector);

	readers_free(self->readers);
	settings_restore(&self->settings);
	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

/* Takes the device over if it succeeds. */
static struct collector *new_collector(const struct context *context, struct mali_device *device,
				       const struct mali_request *request,
				       const struct selection *selection, struct error *error)
{
	struct mali_collector *self = xcalloc(1, sizeof(*self));
	struct probe probe = { 0 };
	int result = counts_layout_write(&request->layout, &self->layout, error);

	if (result == 0 &&
	    !mali_prepare(device, &context->root, &self->settings, selection->enable, &probe))
		result = error_from_probe(error, &probe);
	if (result < 0) {
		close_collector(&self->collector);
		return NULL;
	}
	self->stream = (struct stream){ MALI_SOURCE, COUNTS_ENCODING, device->driver->name,
					CLOCK_NAME_MONO, .layout = buffer_text(&self->layout) };
	self->remark = device->driver->remark;
	self->meter = mali_meter_new(device, request->words);
	self->readers =
		readers_new((struct read_jobs){ 1, read_meter, release_meter, self->meter });
	self->collector = (struct collector){
		.period_ns = selection->period_ns,
		.fd = readers_fd(self->readers),
		.start = start,
		.poll = poll_gpu,
		.stop = stop,
		.close = close_collector,
	};
	return &self->collector;
}

static int open_collector(const struct context *context, struct selection *selection,
			  struct collector **collector, struct error *error)
{
	struct probe probe = { 0 };
	struct mali_device *device = mali_open(context, &probe);
	struct mali_request request;
	int result;

	if (!device)
		return error_from_probe(error, &probe);
	request = (struct mali_request){ context->catalog, &device->config, device->driver->name };
	mali_mark_items(context->catalog, &device->config);
	result = mali_request_select(&request, selection, error);
	if (result == 0 && request.selected &&
	    !(*collector = new_collector(context, device, &request, selection, error)))
		result = -1;
	if (!*collector)
		mali_close(device);
	mali_request_free(&request);
	return result;
}

/* The built-in names are loaded only where they may be needed, since that takes time. */
static bool is_for_mali(const struct context *context, bool present,
			const struct selection_term *term)
{
	struct error ignored; /* opening the GPU will say it */

	if (present || (!term->claimed && text_starts_any_case(text_of(term->text), "mali")))
		mali_load_builtins(context->catalog, &ignored);
	return mali_is_meant(context->catalog, term);
}

/* Any other term may also match what other sources can measure, so our failure must not end it. */
static bool is_ours_alone(const struct context *context, bool present,
			  const struct selection_term *term)
{
	return (present ? !strchr("*?[", *term->text) : !has_wildcards(term->text)) &&
	       mali_is_meant(context->catalog, term);
}

int mali_collect(const struct context *context, struct selection *selection,
		 struct collector **collector, struct error *error)
{
	bool present = mali_is_present(&context->root);
	bool wanted = present && selection_is_default(selection);
	struct selection_term *before;
	int result;

	if (wanted && !selection->enable)
		return error_set(error,
				 "--enable reads the GPU's counters, which tell what bounds it; "
				 "that may keep it awake, and under panfrost taints the kernel");
	array_each(term, selection->terms)
		wanted |= is_for_mali(context, present, term);
	if (!wanted)
		return 0;
	before = array_copy(selection->terms);
	result = open_collector(context, selection, collector, error);
	for (size_t i = 0; result < 0 && i < arrlenu(before); i++)
		selection->terms[i].claimed =
			before[i].claimed || is_ours_alone(context, present, &before[i]);
	arrfree(before);
	return result;
}
