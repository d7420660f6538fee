#include <math.h>

#include "source/mali_video/mali_video.h"
#include "source/mali_video/sessions.h"
#include "track/tasks.h"

/*
 * The driver's default clock rate, before frequency scaling changes it. The log does not give the
 * rate.
 */
#define ASSUMED_CLOCK_HZ 300000000

enum { CYCLES_PER_TICK = 16 };

struct mali_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct meters meters;
	struct sessions sessions;
	struct engine *engines[STAGE_COUNT];
	uint64_t clock_hz; /* 0 until one is given or assumed */
	bool begun;
	bool saw_empty_report;
	int64_t now_ns;
	int64_t sampled_ns;
};

static struct mali_decoder *self_of(struct decoder *decoder)
{
	return container_of(decoder, struct mali_decoder, decoder);
}

static void count(struct mali_decoder *self, enum mali_counter counter, double amount)
{
	meters_count(&self->meters, counter, amount, self->now_ns);
}

static void sample(struct mali_decoder *self, int64_t time_ns, bool final)
{
	meters_sample(&self->meters, time_ns, final);
	sessions_sample(&self->sessions, final);
	self->sampled_ns = time_ns;
}

/* A long silence becomes one empty sample, so that what came before is not spread over it. */
static void advance(struct mali_decoder *self, int64_t time_ns)
{
	self->now_ns = MAX(self->now_ns, time_ns);
	if (self->now_ns - self->sampled_ns >= 2 * SAMPLE_PERIOD_NS)
		sample(self, self->sampled_ns + SAMPLE_PERIOD_NS, false);
	if (self->now_ns - self->sampled_ns >= SAMPLE_PERIOD_NS)
		sample(self, self->now_ns, false);
}

static void step(struct backlog *backlog, bool answered)
{
	if (!answered)
		backlog->count++;
	else if (backlog->count)
		backlog->count--;
}

static void read_buffer(struct mali_decoder *self, struct session *session,
			const struct message *message)
{
	bool input = message->port == PORT_INPUT, frame = message->kind == MESSAGE_FRAME_BUFFER;

	session->encodes = frame == input;
	step(&session->buffers[message->port], message->from_firmware);
	if (message->has_depth)
		session->buffers[message->port] = (struct backlog){ message->depth };
	if (!message->from_firmware) {
		count(self, input ? CNT_INPUT_QUEUED : CNT_OUTPUT_QUEUED, 1);
		return;
	}
	count(self, input ? CNT_INPUT_RETURNED : CNT_OUTPUT_RETURNED, 1);
	count(self, input ? EVN_INPUT_RETURNED : EVN_OUTPUT_RETURNED, 1);
	session_count(session, SESSION_FRAME_BUFFERS, frame);
}

static void read_flush(struct mali_decoder *self, struct session *session,
		       const struct message *message)
{
	bool input = message->port == PORT_INPUT;

	step(&session->flushes[message->port], message->from_firmware);
	if (message->from_firmware)
		count(self, input ? CNT_INPUT_FLUSHES_DONE : CNT_OUTPUT_FLUSHES_DONE, 1);
	else
		count(self, input ? CNT_INPUT_FLUSHES_ASKED : CNT_OUTPUT_FLUSHES_ASKED, 1);
}

static double ticks_ns(struct mali_decoder *self, uint32_t ticks)
{
	if (!self->clock_hz) {
		self->clock_hz = ASSUMED_CLOCK_HZ;
		outlet_note(self->outlet,
			    "busy times assume that the video processor runs at %d MHz, since the "
			    "log does not say; --clock-rate gives its true clock",
			    ASSUMED_CLOCK_HZ / 1000000);
	}
	return (double)ticks * CYCLES_PER_TICK * NS_PER_S / self->clock_hz;
}

/* Limited to one day, so that an absurd clock rate cannot overflow the time. */
static int64_t before(int64_t time_ns, double by_ns)
{
	return time_ns - llround(fmin(by_ns, 86400.0 * NS_PER_S));
}

static void emit_task(struct mali_decoder *self, const struct session *session, enum stage stage,
		      uint32_t core, int64_t end_ns, double busy_ns)
{
	static const char *const names[] = { "Mali video parse", "Mali video pipe" };
	struct engine template = { .name = names[stage], .method = "firmware frame reports" };
	struct engine *engine = self->engines[stage];
	struct task *task;

	if (!engine && !(engine = self->engines[stage] = outlet_engine(self->outlet, template)))
		return;
	engine->capacity = MAX(engine->capacity, core + 1);
	task = task_open(self->outlet, engine, (struct task_key){ (uintptr_t)engine });
	task->unit = core;
	task->name = session->name;
	task->begin_ns = before(end_ns, busy_ns);
	task->end_ns = end_ns;
	task_close(task);
}

/* The ticks are tied to no other clock, so the pipe's end is taken to be when it was logged. */
static void read_times(struct mali_decoder *self, const struct session *session,
		       const struct frame_report *report)
{
	/* A frame that is only shown again has no times. */
	if (!report->stages[STAGE_PARSE].start)
		return;
	for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
		const struct stage_times *times = &report->stages[stage];
		int32_t ticks = times->end - times->start;
		int32_t lead = report->stages[STAGE_PIPE].end - times->end;

		if (times->core >= MAX_CORES || ticks < 0 ||
		    !self->meters.layout.counters[ACT_PARSE + stage].name)
			continue;
		self->meters.busy[stage][times->core].value += ticks_ns(self, ticks);
		if (outlet_wants(self->outlet, EVENT_TASK))
			emit_task(self, session, stage, times->core,
				  before(self->now_ns, ticks_ns(self, MAX(lead, 0))),
				  ticks_ns(self, ticks));
	}
}

/* Adds a note, once each, for what makes the firmware's reports uncertain. */
static void weigh_report(struct mali_decoder *self, const struct message *message)
{
	unsigned *signs = &self->meters.signs;
	bool was_mixed = self->saw_empty_report && *signs & SIGN_FULL_REPORT;

	if (message->has_report && message->protocol == 1 && !(*signs & SIGN_V1_REPORT)) {
		*signs |= SIGN_V1_REPORT;
		outlet_note(self->outlet, "bandwidth and busy times are unconfirmed: no source "
					  "gives the frame report's layout in firmware protocol 1");
	}
	*signs |= SIGN_REPORT | (message->has_report ? SIGN_FULL_REPORT : 0);
	self->saw_empty_report |= !message->has_report;
	if (!was_mixed && self->saw_empty_report && *signs & SIGN_FULL_REPORT)
		outlet_note(self->outlet, "some frame reports are empty, so bandwidth and busy "
					  "times leave those frames out");
}

static void read_report(struct mali_decoder *self, struct session *session,
			const struct message *message)
{
	const struct frame_report *report = &message->report;

	weigh_report(self, message);
	session->signs |= SIGN_REPORT;
	count(self, CNT_FRAMES, 1);
	count(self, EVN_FRAME, 1);
	session_count(session, SESSION_FRAMES, 1);
	if (!message->has_report)
		return;
	session->signs |= SIGN_FULL_REPORT;
	count(self, CNT_BITS_DECODED, session->encodes ? 0 : report->bitstream_bits);
	count(self, CNT_AFBC_BYTES, report->afbc_bytes);
	count(self, CNT_BYTES_READ, report->bytes_read);
	count(self, CNT_BYTES_WRITTEN, report->bytes_written);
	session_count(session, SESSION_BITS, report->bitstream_bits);
	session_count(session, SESSION_BYTES_READ, report->bytes_read);
	session_count(session, SESSION_BYTES_WRITTEN, report->bytes_written);
	read_times(self, session, report);
}

static void read_exchange(struct mali_decoder *self, const struct message *message)
{
	struct session *session = sessions_touch(&self->sessions, message->session, self->now_ns);

	switch (message->kind) {
	case MESSAGE_FRAME_BUFFER:
	case MESSAGE_BITSTREAM_BUFFER:
		read_buffer(self, session, message);
		break;
	case MESSAGE_FLUSH:
		read_flush(self, session, message);
		break;
	case MESSAGE_FRAME_REPORT:
		read_report(self, session, message);
		break;
	case MESSAGE_FATAL_ERROR:
	case MESSAGE_STREAM_ERROR:
		count(self, CNT_ERRORS, 1);
		break;
	default:
		break;
	}
}

static void read_record(struct mali_decoder *self, const struct log_record *record, int64_t time_ns)
{
	struct message message;

	message_parse(record, &message);
	if (outlet_wants(self->outlet, EVENT_RECORD))
		message_emit_record(self->outlet, time_ns, record, &message);
	if (!outlet_wants(self->outlet, EVENT_SAMPLE | EVENT_TASK | EVENT_INSTANT))
		return;
	advance(self, time_ns);
	if (message.kind >= MESSAGE_OTHER)
		read_exchange(self, &message);
	else if (message.kind == MESSAGE_MARKER || message.kind == MESSAGE_FIRMWARE)
		sessions_read_sign(&self->sessions, &message, self->now_ns);
	sessions_show_levels(&self->sessions, self->now_ns);
}

static void interrupt(struct decoder *decoder)
{
	sessions_doubt(&self_of(decoder)->sessions);
}

static void decode(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct mali_decoder *self = self_of(decoder);
	struct cursor cursor = { data };
	struct clock wall = { CLOCK_NAME_REAL };
	struct log_record record;

	if (!self->begun) {
		self->begun = true;
		self->now_ns = self->sampled_ns = time_ns;
		meters_begin(&self->meters, time_ns);
	}
	clock_link(&wall, cursor_u64(&cursor), time_ns);
	while (log_scan(&cursor.rest, &record) == SCAN_RECORD)
		read_record(self, &record, clock_time(&wall, record.wall_ns));
	if (cursor.overrun || cursor.rest.size) {
		outlet_loss(self->outlet, time_ns, 0, "stored records are damaged");
		interrupt(decoder);
	}
	advance(self, time_ns);
	sessions_show_levels(&self->sessions, self->now_ns);
}

/* Samples stop at the latest packet: a log that has failed says nothing about the time since. */
static void flush(struct decoder *decoder, int64_t time_ns)
{
	struct mali_decoder *self = self_of(decoder);

	sample(self, self->now_ns, true);
}

static void close_decoder(struct decoder *decoder)
{
	struct mali_decoder *self = self_of(decoder);

	sessions_free(&self->sessions);
	free(self);
}

struct decoder *mali_video_decode(const struct context *context, const struct stream *stream,
				  const struct outlet *outlet, struct error *error)
{
	struct mali_decoder *self;

	if (strcmp(stream->encoding, MALI_VIDEO_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){
		.decode = decode, .interrupt = interrupt, .flush = flush, .close = close_decoder
	};
	self->outlet = self->meters.outlet = outlet;
	if (!mali_layout_read(&self->meters.layout, stream->layout, outlet))
		outlet_loss(outlet, TIME_UNKNOWN, 0, "the stored counter definitions are damaged");
	self->clock_hz = context->clock_rate;
	self->sessions.meters = &self->meters;
	self->sessions.missed_some = self->meters.layout.joined_late;
	return &self->decoder;
}
