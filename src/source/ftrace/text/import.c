#include "source/ftrace/text/import.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/text/line.h"
#include "source/ftrace/text/systrace.h"
#include "source/tracepoints/tracepoints.h"

/* A replay advances by whole packets. */
#define PACKET_SPAN_NS (25 * NS_PER_MS)
#define PAGE_HEAD_SIZE (32 * MIB)

struct text_importer {
	struct importer importer;
	struct input *input;
	struct systrace page; /* its input is NULL unless the file is one */
	uint64_t given_rate;
	struct stream stream;
	struct buffer layout;
	struct text lines; /* read, and not yet in a packet */
	int64_t time_ns;
	bool is_trace;	   /* it has had an event, or a trace's header */
	bool rate_assumed; /* and that is yet to be said */
};

static bool take_event(struct text *lines, struct text_line *event)
{
	for (struct text line; text_take_line(lines, &line);)
		if (text_line_parse(line, event) && !text_line_is_dummy(event))
			return true;
	return false;
}

bool text_recognise(struct text head)
{
	struct text_line event;
	struct text lines = head, name;

	if (take_event(&lines, &event))
		return text_line_thread(&event, &name).tid != PID_UNKNOWN;
	/* A trace with no events has only its header. */
	return text_find(text_head(head, KIB), "# entries-in-buffer") &&
	       text_find(head, "TASK-PID");
}

static int64_t time_of(const struct text_importer *importer, const struct text_line *event)
{
	return time_clamp(ftrace_ns(&importer->stream, event->raw_time));
}

/* The whole lines among the first `size` bytes. */
static struct text whole_lines(struct text lines, size_t size)
{
	const char *end = size ? memrchr(lines.data, '\n', size) : NULL;

	return text_head(lines, end ? (size_t)(end + 1 - lines.data) : 0);
}

/* Halves the lines until the last one is near the packet's time, which spares parsing them all. */
static struct text lines_within_span(const struct text_importer *importer, struct text lines)
{
	for (; lines.size; lines = whole_lines(lines, lines.size / 2)) {
		struct text last = text_after(lines, whole_lines(lines, lines.size - 1).size);
		struct text_line event;

		if (take_event(&last, &event) &&
		    time_of(importer, &event) <= importer->time_ns + PACKET_SPAN_NS)
			break;
	}
	return lines;
}

/* atrace begins by writing the wall clock's time, in milliseconds. */
static int64_t epoch_of(const struct text_importer *importer, struct text lines)
{
	struct text_line event;
	uint64_t wall_ms;

	for (lines = text_head(lines, 64 * KIB); take_event(&lines, &event);)
		if (text_take_past(&event.body, "trace_event_clock_sync: realtime_ts=") &&
		    text_take_u64(&event.body, 10, &wall_ms) && wall_ms < TIME_LIMIT / NS_PER_MS)
			return (int64_t)wall_ms * NS_PER_MS - time_of(importer, &event);
	return 0;
}

static void begin_stream(struct text_importer *importer, const struct text_line *first,
			 struct text lines)
{
	struct text processes = buffer_text(&importer->page.processes);

	if (first->counts_ticks) {
		importer->stream.tick_rate = importer->given_rate;
		importer->rate_assumed = !importer->given_rate;
	}
	if (processes.size)
		layout_put(&importer->layout, LAYOUT_PROCESSES, text_of(""), processes);
	importer->stream.layout = buffer_text(&importer->layout);
	importer->importer.provenance.epoch_ns = epoch_of(importer, lines);
}

static int take_lines(struct text_importer *importer, struct error *error)
{
	if (importer->lines.size)
		return 1;
	if (importer->page.input)
		return systrace_take_lines(&importer->page, &importer->lines, error);
	return input_take_lines(importer->input, &importer->lines, error);
}

static int finish(struct text_importer *importer, struct packet *packet, struct error *error)
{
	struct systrace *page = &importer->page;

	if (!importer->is_trace)
		return error_set(error, "%s: %s", input_name(importer->input),
				 input_damage(importer->input)
					 ?: "holds no event of a kernel trace");
	if (page->cut) {
		page->cut = false;
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0,
				      "the page is cut short within its trace");
	} else if (page->skipped_json) {
		page->skipped_json = false;
		*packet = packet_note(NULL,
				      "the page also holds a trace in JSON, which was not read: "
				      "save that block as a file of its own");
	} else {
		return 0;
	}
	return 1;
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct text_importer *importer = container_of(base, struct text_importer, importer);
	struct text_line event;
	struct text lines, near;

	if (importer->rate_assumed) {
		importer->rate_assumed = false;
		*packet = packet_note(NULL, FTRACE_ASSUMED_RATE_NOTE);
		return 1;
	}
	/* What comes long before the first event is no part of the trace. */
	do {
		int result = take_lines(importer, error);

		if (result <= 0)
			return result ?: finish(importer, packet, error);
		lines = importer->lines;
		if (!take_event(&importer->lines, &event)) {
			importer->is_trace |= text_recognise(lines);
			continue;
		}
		importer->is_trace = true;
		if (importer->time_ns == TIME_UNKNOWN)
			begin_stream(importer, &event, lines);
		importer->time_ns = time_of(importer, &event);
	} while (importer->time_ns == TIME_UNKNOWN);
	near = lines_within_span(importer, importer->lines);
	importer->lines = text_after(importer->lines, near.size);
	lines.size -= importer->lines.size;
	*packet = packet_data(&importer->stream, importer->time_ns, lines);
	return 1;
}

static void close_importer(struct importer *base)
{
	struct text_importer *importer = container_of(base, struct text_importer, importer);

	systrace_free(&importer->page);
	buffer_free(&importer->layout);
	free(importer);
}

static bool is_systrace(struct input *input)
{
	return text_is_html(input_peek(input, KIB)) &&
	       (systrace_recognise(input_peek(input, MIB)) ||
		systrace_recognise(input_peek(input, PAGE_HEAD_SIZE)));
}

struct importer *text_import(const struct context *context, struct input *input)
{
	struct text_importer *importer = xcalloc(1, sizeof(*importer));

	importer->importer = (struct importer){ next, close_importer };
	importer->input = input;
	importer->page.input = is_systrace(input) ? input : NULL;
	importer->given_rate = context->clock_rate;
	tracepoints_store_devices(context, &importer->layout);
	/* The text does not say which of the trace clocks it used. */
	importer->stream = (struct stream){ "ftrace", FTRACE_TEXT, "trace", "trace" };
	importer->time_ns = TIME_UNKNOWN;
	return &importer->importer;
}
