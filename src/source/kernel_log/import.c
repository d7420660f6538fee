/* A saved log. It is read whole before any packet, since only its end says which boot counts. */
#include <inttypes.h>

#include "dialect/board_faults.h"
#include "source/kernel_log/kernel_log.h"
#include "source/kernel_log/line.h"

/* CPUs may log a little out of order. A longer step back is another boot. */
#define MAX_DISORDER_NS NS_PER_S

enum { MAX_KEPT_LINES = 65536 };

struct kept_line {
	int64_t time_ns;
	size_t offset; /* in `messages` */
	size_t size;
};

struct log_importer {
	struct importer importer;
	struct stream stream;
	enum stamp_kind stamps; /* the best that a line has had */
	int64_t first_ns;
	int64_t time_ns;
	struct kept_line *lines; /* stb_ds array */
	struct buffer messages;
	uint64_t of_earlier_boots;
	uint64_t past_limit;
	struct packet *packets; /* stb_ds array */
	size_t sent;
	char *boots_note;
};

/* After its date, logcat has a pid, which is 0 for the kernel, then a tid and a level. */
static bool is_of_an_app(struct text message)
{
	struct text pid, tid, level;
	uint64_t number;

	return text_take_word(&message, &pid) && text_take_word(&message, &tid) &&
	       text_take_word(&message, &level) && level.size == 1 && text_to_u64(tid, &number) &&
	       text_to_u64(pid, &number) && number;
}

bool kernel_log_recognise(struct text head, bool whole)
{
	struct buffer scratch = { 0 };
	size_t stamped = 0, lines = 0;
	bool banner = false;

	for (struct text text; text_take_line(&head, &text);) {
		struct log_line line = log_line_parse(text, &scratch);

		stamped += line.stamp != STAMP_NONE && !is_of_an_app(line.message);
		lines += line.message.size != 0;
		banner |= text_starts(line.message, "Linux version ");
	}
	buffer_free(&scratch);
	/* A console's log has other lines among the kernel's, and JSON has five to each. */
	return banner || (stamped && 8 * stamped >= lines);
}

static void forget_lines(struct log_importer *importer)
{
	importer->of_earlier_boots += arrlenu(importer->lines) + importer->past_limit;
	importer->past_limit = importer->messages.size = 0;
	arrsetlen(importer->lines, 0);
}

/* A line with no stamp, or with a poorer one than others have, takes the time of the one before. */
static void follow_stamp(struct log_importer *importer, const struct log_line *line)
{
	enum stamp_kind kind = line->stamp == STAMP_DELTA ? STAMP_WALL : line->stamp;

	if (kind == STAMP_NONE || kind < importer->stamps)
		return;
	if (kind > importer->stamps) {
		importer->stamps = kind;
		importer->first_ns = importer->time_ns =
			line->stamp == STAMP_WALL ? line->time_ns : 0;
		array_each(kept, importer->lines)
			kept->time_ns = line->stamp == STAMP_DELTA ? 0 : line->time_ns;
	}
	if (line->stamp == STAMP_DELTA) {
		importer->time_ns = time_clamp(importer->time_ns + line->time_ns);
	} else if (kind == STAMP_BOOT && line->time_ns < importer->time_ns - MAX_DISORDER_NS) {
		forget_lines(importer);
		importer->time_ns = line->time_ns;
	} else {
		importer->time_ns = MAX(importer->time_ns, line->time_ns);
	}
}

static void keep(struct log_importer *importer, struct text message)
{
	struct kept_line kept = { importer->time_ns, importer->messages.size,
				  MIN(message.size, FAULT_MAX_MESSAGE) };

	if (arrlen(importer->lines) == MAX_KEPT_LINES) {
		importer->past_limit++;
		return;
	}
	buffer_put(&importer->messages, message.data, kept.size);
	arrput(importer->lines, kept);
}

static int read_log(struct log_importer *importer, const struct catalog *catalog,
		    struct input *input, struct error *error)
{
	struct buffer scratch = { 0 };
	struct text lines, text;
	int result;

	while ((result = input_take_lines(input, &lines, error)) > 0) {
		if (text_has_cr_lines(lines)) {
			result = error_set(error, "%s: " CR_LINES_ADVICE, input_name(input));
			break;
		}
		while (text_take_line(&lines, &text)) {
			struct log_line line = log_line_parse(text, &scratch);

			follow_stamp(importer, &line);
			if (catalog_logged_fault(catalog, line.message))
				keep(importer, line.message);
		}
	}
	buffer_free(&scratch);
	return result;
}

static void add_remarks(struct log_importer *importer)
{
	static const char *const untimed[] = {
		[STAMP_NONE] = "the kernel log has no times, so its faults cannot be placed; "
			       "save it with plain dmesg",
		[STAMP_WALL] = "the kernel log's times are dates, which no trace shares, and count "
			       "from its first line; save it with plain dmesg to place them",
	};

	if (importer->stamps != STAMP_BOOT)
		arrput(importer->packets, packet_note(NULL, untimed[importer->stamps]));
	if (importer->of_earlier_boots) {
		importer->boots_note = xasprintf(
			"the kernel log covers several boots, and only the last was read; earlier "
			"ones tell of faults in %" PRIu64 " lines",
			importer->of_earlier_boots);
		arrput(importer->packets, packet_note(NULL, importer->boots_note));
	}
	if (importer->past_limit)
		arrput(importer->packets,
		       packet_loss(NULL, TIME_UNKNOWN, importer->past_limit,
				   "faults in the kernel log past the limit of 65536 lines"));
}

static void make_packets(struct log_importer *importer)
{
	struct stream *stream = &importer->stream;

	*stream = (struct stream){ KERNEL_LOG_NAME, KERNEL_LOG_LINES, "log", "local time" };
	if (importer->stamps != STAMP_WALL)
		stream->clock = "log";
	if (importer->stamps == STAMP_BOOT)
		stream->timebase = TIMEBASE_OF_COMPANION;
	add_remarks(importer);
	arrput(importer->packets, packet_data(stream, importer->first_ns, text_of("")));
	array_each(kept, importer->lines)
		arrput(importer->packets,
		       packet_data(stream, kept->time_ns,
				   (struct text){ importer->messages.data + kept->offset,
						  kept->size }));
	arrput(importer->packets, packet_data(stream, importer->time_ns, text_of("")));
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);

	if (importer->sent == arrlenu(importer->packets))
		return 0;
	*packet = importer->packets[importer->sent++];
	return 1;
}

static void close_importer(struct importer *base)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);

	arrfree(importer->lines);
	arrfree(importer->packets);
	buffer_free(&importer->messages);
	free(importer->boots_note);
	free(importer);
}

struct importer *kernel_log_import(const struct context *context, struct input *input,
				   struct error *error)
{
	struct log_importer *importer = xcalloc(1, sizeof(*importer));

	importer->importer = (struct importer){ next, close_importer };
	if (catalog_load_faults(context->catalog, error) < 0 ||
	    read_log(importer, context->catalog, input, error) < 0) {
		close_importer(&importer->importer);
		return NULL;
	}
	make_packets(importer);
	return &importer->importer;
}
