#include "source/ftrace/text/import.h"
#include "source/ftrace/encoding.h"
#include "source/ftrace/text/line.h"
#include "source/tracepoints/video_nodes.h"

struct text_importer {
	struct importer importer;
	struct input *input;
	uint64_t given_rate;
	struct stream stream;
	struct buffer layout;
	int64_t time_ns;
	bool rate_assumed; /* and that is yet to be said */
};

static bool first_event(struct text lines, struct text_line *event)
{
	for (struct text line; text_take_line(&lines, &line);)
		if (text_line_parse(line, event))
			return true;
	return false;
}

bool text_recognise(struct text head)
{
	struct text_line event;
	struct text name;

	if (first_event(head, &event))
		return text_line_thread(&event, &name).tid != PID_UNKNOWN;
	/* A trace with no events has only its header. */
	return text_find(text_head(head, KIB), "# entries-in-buffer") &&
	       text_find(head, "TASK-PID");
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct text_importer *importer = container_of(base, struct text_importer, importer);
	struct text_line event;
	struct text lines;

	if (importer->rate_assumed) {
		importer->rate_assumed = false;
		*packet = packet_note(NULL, FTRACE_ASSUMED_RATE_NOTE);
		return 1;
	}
	/* What comes long before the first event is no part of the trace. */
	do {
		int result = input_take_lines(importer->input, &lines, error);

		if (result <= 0)
			return result;
		if (!first_event(lines, &event))
			continue;
		if (importer->time_ns == TIME_UNKNOWN && event.counts_ticks) {
			importer->stream.tick_rate = importer->given_rate;
			importer->rate_assumed = !importer->given_rate;
		}
		importer->time_ns = time_clamp(ftrace_ns(&importer->stream, event.raw_time));
	} while (importer->time_ns == TIME_UNKNOWN);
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
	video_nodes_store(context, &importer->layout);
	/* The text does not say which of the trace clocks it used. */
	importer->stream = (struct stream){ "ftrace", FTRACE_TEXT, "trace", "trace",
					    .layout = buffer_text(&importer->layout) };
	importer->time_ns = TIME_UNKNOWN;
	return &importer->importer;
}
