#include "source/ftrace/text/import.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/text/line.h"
#include "source/tracepoints/tracepoints.h"

/* A replay advances by whole packets. */
#define PACKET_SPAN_NS (25 * NS_PER_MS)

struct text_importer {
	struct importer importer;
	struct input *input;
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
		if (text_line_parse(line, event))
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
		int result = importer->lines.size
				     ? 1
				     : input_take_lines(importer->input, &importer->lines, error);

		if (result == 0 && !importer->is_trace && input_check(importer->input, error) == 0)
			return error_set(error, "%s: holds no event of a kernel trace",
					 input_name(importer->input));
		if (result <= 0)
			return result;
		lines = importer->lines;
		if (!take_event(&importer->lines, &event)) {
			importer->is_trace |= text_recognise(lines);
			continue;
		}
		importer->is_trace = true;
		if (importer->time_ns == TIME_UNKNOWN && event.counts_ticks) {
			importer->stream.tick_rate = importer->given_rate;
			importer->rate_assumed = !importer->given_rate;
		}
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

	buffer_free(&importer->layout);
	free(importer);
}

struct importer *text_import(const struct context *context, struct input *input)
{
	struct text_importer *importer = xcalloc(1, sizeof(*importer));

	importer->importer = (struct importer){ next, close_importer };
	importer->input = input;
	importer->given_rate = context->clock_rate;
	tracepoints_store_devices(context, &importer->layout);
	/* The text does not say which of the trace clocks it used. */
	importer->stream = (struct stream){ "ftrace", FTRACE_TEXT, "trace", "trace",
					    .layout = buffer_text(&importer->layout) };
	importer->time_ns = TIME_UNKNOWN;
	return &importer->importer;
}
