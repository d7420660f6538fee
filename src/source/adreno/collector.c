#include <strings.h>

#include "source/adreno/collector.h"
#include "source/adreno/meter.h"
#include "source/adreno/passes.h"
#include "source/counting/rotation.h"

/*
 * A stream misses up to one sample each time the GPU wakes, and at each turn. Short samples keep
 * that loss small.
 */
#define LONGEST_SAMPLE_NS (10 * NS_PER_MS)
#define ROTATING_SAMPLE_NS (2 * NS_PER_MS)
#define TURN_NS (20 * NS_PER_MS)
#define RETRY_NS (200 * NS_PER_MS)

struct adreno_collector {
	struct collector collector;
	struct gpu *gpu;
	struct gpu_passes passes;
	struct stream stream;
	struct gpu_meter meter;
	int64_t sample_ns; /* between a stream's records */

	struct rotation *rotation; /* NULL with one pass */
	size_t pass;
	int64_t turn_end_ns;

	bool failed;
	struct error failure;
	int64_t retry_ns;
};

/* Puts the pass on the hardware, and takes its baseline unless a stream will. */
static int begin_turn(struct adreno_collector *self, size_t kept, struct error *error)
{
	const struct gpu_driver *driver = self->gpu->driver;
	struct turn turn = self->rotation ? rotation_next(self->rotation) : (struct turn){ 0 };
	const struct gpu_pass *pass = &self->passes.list[turn.pass];
	size_t count = arrlenu(pass->countables);

	self->pass = turn.pass;
	gpu_meter_begin_turn(&self->meter, pass->group, count, kept);
	if (driver->select(self->gpu, pass->countables, count, kept, self->sample_ns, error) < 0)
		return -1;
	self->collector.fd = self->gpu->stream_fd;
	self->turn_end_ns = monotonic_now() + turn.length_ns;
	return driver->read(self->gpu, &self->meter, error);
}

/* A turn is extended until it has a sample, so that no pass loses its turn while the GPU sleeps. */
static int rotate(struct adreno_collector *self, int64_t now_ns, struct error *error)
{
	struct gpu_meter *meter = &self->meter;

	if (meter->gap)
		gpu_meter_send(meter, now_ns);
	if (now_ns < self->turn_end_ns || !meter->unsent)
		return 0;
	gpu_meter_send(meter, now_ns);
	rotation_observe(self->rotation, self->pass, meter->turn_amount, meter->turn_ns);
	return begin_turn(self, self->gpu->driver->streams ? 0 : meter->steady_count, error);
}

static void fail(struct adreno_collector *self, int64_t now_ns, const struct error *error)
{
	if (!self->failed) {
		self->failure = *error;
		gpu_meter_lose(&self->meter, now_ns, 0, self->failure.text);
	}
	self->failed = true;
	self->retry_ns = now_ns + RETRY_NS;
	self->collector.fd = -1;
}

static int measure(struct adreno_collector *self, int64_t now_ns, struct error *error)
{
	if (self->failed) {
		if (now_ns < self->retry_ns)
			return 0;
		if (begin_turn(self, 0, error) < 0)
			return -1;
		self->failed = false;
		return 0;
	}
	if (self->gpu->driver->read(self->gpu, &self->meter, error) < 0)
		return -1;
	return self->rotation ? rotate(self, now_ns, error) : 0;
}

/* New records also cause a poll, so an overdue turn needs no early deadline. */
static void set_deadline(struct adreno_collector *self, int64_t now_ns)
{
	if (self->rotation)
		self->collector.deadline_ns =
			self->gpu->driver->streams || self->turn_end_ns <= now_ns
				? now_ns + TURN_NS
				: self->turn_end_ns;
}

static void poll_gpu(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct adreno_collector *self = container_of(collector, struct adreno_collector, collector);
	bool due = now_ns >= collector->deadline_ns;
	struct error error;

	if (measure(self, now_ns, &error) < 0)
		fail(self, now_ns, &error);
	if (due && (self->failed || !self->rotation))
		gpu_meter_send(&self->meter, now_ns);
	set_deadline(self, now_ns);
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct adreno_collector *self = container_of(collector, struct adreno_collector, collector);
	struct gpu_passes *passes = &self->passes;

	self->meter.sink = sink;
	/* An empty packet marks the start, in case the stream begins with a gap. */
	packet_put(sink, packet_data(&self->stream, now_ns, text_of("")));
	self->meter.sent_ns = now_ns;
	if (begin_turn(self, 0, error) < 0)
		return -1;
	packet_put(sink, packet_note(&self->stream, self->gpu->driver->remark));
	if (passes->unconfirmed)
		packet_put(sink, packet_note(&self->stream,
					     "the adreno.* metrics follow Mesa's formulas, whose "
					     "accuracy is unconfirmed"));
	if (passes->left_out.size)
		packet_put(sink, packet_note(&self->stream, buffer_string(&passes->left_out)));
	collector->deadline_ns += collector->period_ns;
	set_deadline(self, now_ns);
	return 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct adreno_collector *self = container_of(collector, struct adreno_collector, collector);
	struct gpu_meter *meter = &self->meter;
	struct error error;

	if (!self->failed && self->gpu->driver->read(self->gpu, meter, &error) < 0)
		fail(self, now_ns, &error);
	if (!meter->ever_counted && !meter->gap)
		gpu_meter_pause(meter, "the GPU gave no two samples in so short a time");
	gpu_meter_send(meter, now_ns);
}

static void close_collector(struct collector *collector)
{
	struct adreno_collector *self = container_of(collector, struct adreno_collector, collector);

	gpu_close(self->gpu);
	gpu_passes_free(&self->passes);
	rotation_free(self->rotation);
	free(self->meter.values);
	buffer_free(&self->meter.packet);
	free(self);
}

static void set_pace(struct adreno_collector *self, int64_t period_ns)
{
	size_t passes = arrlenu(self->passes.list);

	self->collector.period_ns = period_ns;
	self->sample_ns = period_ns / ((period_ns + LONGEST_SAMPLE_NS - 1) / LONGEST_SAMPLE_NS);
	if (passes > 1) {
		self->rotation = rotation_new(passes, TURN_NS, TURN_NS, false, monotonic_now());
		self->collector.period_ns = 0;
		self->sample_ns = ROTATING_SAMPLE_NS;
	} else if (self->gpu->driver->streams && self->sample_ns == period_ns) {
		/* The kernel takes the samples at this rate, so polling can be slower. */
		self->collector.period_ns = MAX(period_ns, 10 * LONGEST_SAMPLE_NS);
		self->meter.sends_all = true;
	}
}

/* Without the GPU its names are not in the catalog, so its terms are recognised by their form. */
static bool claim_unseen(struct selection *selection)
{
	bool claimed = false;

	array_each(term, selection->terms)
		if (!term->claimed &&
		    (strncasecmp(term->text, ADRENO_NAME, strlen(ADRENO_NAME)) == 0 ||
		     strstr(term->text, ".PERF_")))
			claimed = term->claimed = true;
	return claimed;
}

/* Leaves the passes empty if the selection has nothing for the GPU. */
static int make_passes(struct adreno_collector *self, const struct context *context,
		       struct selection *selection, struct error *error)
{
	struct gpu_requests requests = { self->gpu, context->catalog };
	struct probe probe = { 0 };
	int result = gpu_requests_select(&requests, selection, error);

	if (result == 0 && requests.list)
		result = self->gpu->driver->prepare(self->gpu, selection->enable, &probe)
				 ? gpu_passes_make(&self->passes, &requests, error)
				 : error_from_probe(error, &probe);
	gpu_requests_free(&requests);
	return result;
}

int adreno_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct probe probe = { 0 };
	struct adreno_collector *self;
	struct gpu *gpu;
	int result;

	if (selection_is_default(selection) && !selection->enable &&
	    kgsl_is_present(&context->root))
		return error_set(error,
				 "each reading of KGSL's counters wakes the GPU; ask for them "
				 "with --enable or -e " ADRENO_NAME);
	gpu = gpu_open(context, &probe);
	if (!gpu)
		return claim_unseen(selection) || probe.state != PROBE_ABSENT
			       ? error_from_probe(error, &probe)
			       : 0;
	self = xcalloc(1, sizeof(*self));
	self->gpu = gpu;
	self->collector = (struct collector){
		.fd = -1, .start = start, .poll = poll_gpu, .stop = stop, .close = close_collector
	};
	result = make_passes(self, context, selection, error);
	if (result < 0 || !self->passes.list) {
		close_collector(&self->collector);
		return result;
	}
	self->stream =
		(struct stream){ ADRENO_NAME, COUNTS_ENCODING, gpu->driver->name, CLOCK_NAME_MONO,
				 .layout = buffer_text(&self->passes.layout) };
	self->meter = (struct gpu_meter){
		&self->stream,
		.steady_count = self->passes.steady_count,
		.values = xcalloc(self->passes.most_countables, sizeof(uint64_t)),
	};
	set_pace(self, selection->period_ns);
	*collector = &self->collector;
	return 0;
}
