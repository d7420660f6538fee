/*
 * Finds the stock latency tracer's records in a log of GST_DEBUG. A line of that has the time since
 * gst_init(), the pid, the thread's address, the level, the category, a place, and the message.
 */
#include <inttypes.h>

#include "base/buffer.h"
#include "source/gstreamer/gstreamer.h"
#include "source/gstreamer/latency_record.h"

#define CATEGORY " GST_TRACER "

static const struct stream log_stream = { "gstreamer", GSTREAMER_LATENCY, "log", "log" };

struct log_importer {
	struct importer importer;
	struct input *input;
	struct stream stream;
	struct text lines;   /* that have been read, but not looked at */
	struct buffer plain; /* even a file is coloured, unless GST_DEBUG_NO_COLOR is set */
	struct buffer packet;
	int64_t time_ns;
};

/* H:MM:SS.NNNNNNNNN */
static bool parse_stamp(struct text word, int64_t *time_ns)
{
	uint64_t hours, minutes, seconds, ns;

	if (!text_take_u64(&word, 10, &hours) || !text_take(&word, ":") ||
	    !text_take_u64(&word, 10, &minutes) || !text_take(&word, ":") ||
	    !text_take_u64(&word, 10, &seconds) || !text_take(&word, ".") || word.size != 9 ||
	    !text_to_u64(word, &ns) || hours > 100000 || minutes > 59 || seconds > 59)
		return false;
	*time_ns = ((hours * 60 + minutes) * 60 + seconds) * NS_PER_S + ns;
	return true;
}

/* Whatever a journal or a container put in front comes before the last stamp. */
static bool parse_heading(struct text heading, int64_t *time_ns, uint64_t *pid)
{
	bool found = false;

	for (struct text word; text_take_word(&heading, &word);)
		if (parse_stamp(word, time_ns))
			found = text_take_word(&heading, &word) && text_to_u64(word, pid);
	return found && *pid <= INT32_MAX;
}

/* Whether the line is one of the tracers'. */
static bool split(struct text line, struct text *heading, struct text *message)
{
	const char *category = text_find(line, CATEGORY);
	struct text place;

	if (!category)
		return false;
	*heading = text_between(line.data, category);
	*message = text_between(category + strlen(CATEGORY), text_end(line));
	text_take_word(message, &place);
	*message = text_trim(*message);
	return true;
}

bool latency_log_recognise(struct text head, bool whole)
{
	struct text line, heading, message;
	struct buffer plain = { 0 };
	bool found = false;
	int64_t time_ns;
	uint64_t pid;

	while (!found && text_take_line(&head, &line))
		found = text_find(line, "GST_TRACER") &&
			split(plain_line(line, &plain), &heading, &message) &&
			parse_heading(heading, &time_ns, &pid);
	buffer_free(&plain);
	return found;
}

/* Returns 1, 0 at the end, or -1. */
static int next_record(struct log_importer *importer, struct text *heading, struct text *message,
		       struct error *error)
{
	struct text line;
	int result = 1;

	while (result > 0) {
		if (!text_take_line(&importer->lines, &line))
			result = input_take_lines(importer->input, &importer->lines, error);
		else if (split(plain_line(line, &importer->plain), heading, message) &&
			 latency_record_starts(*message))
			break;
	}
	return result;
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);
	struct latency_record record;
	struct text heading, message;
	int64_t time_ns;
	uint64_t pid;
	int result;

	/* The log's times count from gst_init(). */
	if (importer->time_ns == TIME_UNKNOWN) {
		*packet = packet_data(&importer->stream, importer->time_ns = 0, text_of(""));
		return 1;
	}
	result = next_record(importer, &heading, &message, error);
	if (result == 0 && !importer->packet.size)
		return error_set(error,
				 "%s: holds no record of GStreamer's latency tracer; run with "
				 "GST_TRACERS='latency(flags=pipeline+element)' "
				 "GST_DEBUG=GST_TRACER:7",
				 input_name(importer->input));
	if (result <= 0)
		return result;
	if (!parse_heading(heading, &time_ns, &pid) || !latency_record_parse(message, &record)) {
		*packet = packet_loss(&importer->stream, TIME_UNKNOWN, 1,
				      "lines that are cut or damaged");
		return 1;
	}
	importer->packet.size = 0;
	buffer_printf(&importer->packet, "%" PRIu64 " %.*s", pid, TEXT_ARGS(message));
	/* Threads write their lines a little out of order. */
	importer->time_ns = MAX(importer->time_ns, time_ns);
	*packet = packet_data(&importer->stream, importer->time_ns, buffer_text(&importer->packet));
	return 1;
}

static void close_importer(struct importer *base)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);

	buffer_free(&importer->plain);
	buffer_free(&importer->packet);
	free(importer);
}

struct importer *latency_log_import(const struct context *context, struct input *input,
				    struct error *error)
{
	struct log_importer *importer = xcalloc(1, sizeof(*importer));

	*importer = (struct log_importer){
		{ next, close_importer }, input, log_stream, .time_ns = TIME_UNKNOWN
	};
	return &importer->importer;
}
