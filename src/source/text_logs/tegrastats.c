/* Finds the samples in a log of NVIDIA's tegrastats, and gives each a time. */
#include <ctype.h>
#include <time.h>

#include "source/text_logs/log_lines.h"
#include "source/text_logs/tegrastats.h"

#define STAMP_SHAPE "MM-DD-YYYY HH:MM:SS"
#define STRAY_BYTES "lines that hold colour codes, no-break spaces or other stray bytes"
/* A second's worth at tegrastats's fastest, which is a line each millisecond. */
#define LOOKAHEAD MIB
/* A busy board delays a line by a few seconds at most. */
#define LONGEST_DELAY_NS (5 * NS_PER_S)

enum { FIRST_YEAR = 1970, LAST_YEAR = 2100 };

struct log_importer {
	struct importer importer;
	struct log_lines lines;
	struct stream stream;
	int64_t interval_ns; /* for lines with no stamp */
	bool interval_assumed;
	struct packet remark; /* to send next, if it has text */
	const char *loss;     /* likewise */
	int64_t time_ns;
	int64_t stamp_ns;
	int64_t step_ns;   /* among the lines that share that stamp */
	int64_t pace_ns;   /* between the last two stamps that had no jump between them, or 0 */
	int64_t offset_ns; /* makes up for the jumps */
};

/* The line from its last "RAM 1210/3964MB" on; empty if it is no sample. */
static struct text sample_in(struct text line)
{
	const char *sample = text_find(line, "RAM\xc2\xa0"), *start;
	uint64_t number;

	for (struct text rest = line; (start = text_find(rest, "RAM "));) {
		rest = text_trim(text_between(start + strlen("RAM"), text_end(rest)));
		if (text_take_u64(&rest, 10, &number) && text_take(&rest, "/") &&
		    text_take_u64(&rest, 10, &number) && text_take(&rest, "MB"))
			sample = start;
	}
	return sample ? text_between(sample, text_end(line)) : text_of("");
}

static int64_t stamp_before(struct text line, struct text sample)
{
	struct text before = text_trim(text_between(line.data, sample.data));
	char stamp[sizeof(STAMP_SHAPE)];
	struct tm time = { 0 };

	text_copy(text_after(before, before.size - MIN(before.size, strlen(STAMP_SHAPE))), stamp,
		  sizeof(stamp));
	if (!strptime(stamp, "%m-%d-%Y %H:%M:%S", &time) || time.tm_year + 1900 < FIRST_YEAR ||
	    time.tm_year + 1900 > LAST_YEAR)
		return TIME_UNKNOWN;
	return timegm(&time) * NS_PER_S;
}

/* Stamps are whole seconds, so the lines that share one are spread over it. */
static int64_t lines_stamped(struct text block, int64_t stamp_ns)
{
	int64_t count = 0;

	for (struct text line; text_take_line(&block, &line);) {
		struct text sample = sample_in(line);

		if (sample.size && stamp_before(line, sample) != stamp_ns)
			break;
		count += sample.size != 0;
	}
	return count;
}

/* How far the next different stamp lies ahead; 0 if there is none, or it goes back. */
static int64_t next_step(struct text block, int64_t stamp_ns)
{
	for (struct text line; text_take_line(&block, &line);) {
		struct text sample = sample_in(line);
		int64_t next_ns = sample.size ? stamp_before(line, sample) : stamp_ns;

		if (next_ns != stamp_ns)
			return next_ns > stamp_ns ? next_ns - stamp_ns : 0;
	}
	return 0;
}

/* Closes up a jump in the stamps, so that no length or rate includes it. */
static void follow_stamp(struct log_importer *importer, int64_t stamp_ns)
{
	int64_t step_ns = importer->stamp_ns == TIME_UNKNOWN ? 0 : stamp_ns - importer->stamp_ns;
	int64_t pace_ns = importer->pace_ns;
	const char *remark;

	if (!pace_ns && step_ns > LONGEST_DELAY_NS)
		pace_ns = next_step(importer->lines.block, stamp_ns);
	if (stamp_ns + importer->offset_ns <= importer->time_ns) {
		remark = "the log's time steps back; later lines were moved to follow on";
	} else if (step_ns > (pace_ns ? 2 * pace_ns + LONGEST_DELAY_NS : LONG_SILENCE_NS)) {
		remark = JUMP_AHEAD_NOTE;
	} else {
		importer->pace_ns = step_ns;
		return;
	}
	/* Lines that come several to a second go on at their own pace. */
	pace_ns = pace_ns > NS_PER_S ? pace_ns : importer->step_ns ? importer->step_ns : NS_PER_S;
	importer->offset_ns = MIN(importer->time_ns + pace_ns, TIME_LIMIT) - stamp_ns;
	importer->remark = packet_note(&importer->stream, remark);
}

static void advance_time(struct log_importer *importer, int64_t stamp_ns)
{
	if (importer->time_ns == TIME_UNKNOWN && stamp_ns == TIME_UNKNOWN) {
		importer->stream.clock = "log";
		importer->time_ns = 0;
		if (importer->interval_assumed)
			importer->remark = packet_note(
				&importer->stream,
				"the tegrastats log has no times, so its lines were "
				"taken to be 1 s apart; --log-interval gives another interval");
	} else if (stamp_ns == TIME_UNKNOWN) {
		importer->time_ns = MIN(importer->time_ns + importer->interval_ns, TIME_LIMIT);
	} else if (stamp_ns == importer->stamp_ns) {
		importer->time_ns += importer->step_ns;
	} else {
		follow_stamp(importer, stamp_ns);
		importer->stamp_ns = stamp_ns;
		importer->step_ns = NS_PER_S / (1 + lines_stamped(importer->lines.block, stamp_ns));
		importer->time_ns = time_clamp(stamp_ns + importer->offset_ns);
	}
}

/*
 * Whether a field is visibly complete. One that ends in a clock rate may have lost digits. In a
 * rail's "3480/2797", only the first number is used.
 */
static bool shows_its_end(struct text field)
{
	static const char *const ends[] = { "MB", "kB", ")", "]", "%", "mW", "off" };

	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		if (text_ends(field, ends[i]))
			return true;
	return text_find(field, "@") ? text_ends(field, "C")
				     : text_find(field, "/") && is_digit(text_end(field)[-1]);
}

static struct text without_cut_field(struct log_importer *importer, struct text sample)
{
	const char *blank = memrchr(sample.data, ' ', sample.size);
	struct text last = text_between(blank ? blank : sample.data, text_end(sample));

	if (!blank || shows_its_end(last))
		return sample;
	importer->loss = "the last line is cut short";
	return text_between(sample.data, blank);
}

/* The fields before the first byte that tegrastats cannot have written. */
static struct text without_strays(struct log_importer *importer, struct text sample)
{
	size_t whole = 0;

	for (size_t at = 0; at < sample.size; at++) {
		uint8_t byte = sample.data[at];

		if (isspace(byte)) {
			whole = at;
		} else if (byte < ' ' || byte > '~') {
			importer->loss = STRAY_BYTES;
			return text_head(sample, whole);
		}
	}
	return sample;
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);
	struct text line, sample;

	if (importer->remark.data.size) {
		*packet = importer->remark;
		importer->remark.data.size = 0;
		return 1;
	}
	if (importer->loss) {
		*packet = packet_loss(&importer->stream, TIME_UNKNOWN, 1, importer->loss);
		importer->loss = NULL;
		return 1;
	}
	do {
		int result = log_lines_next(&importer->lines, &line, error);

		if (result == 0 && importer->time_ns == TIME_UNKNOWN &&
		    input_check(importer->lines.input, error) == 0)
			return error_set(error, "%s: holds no line of tegrastats",
					 input_name(importer->lines.input));
		if (result <= 0)
			return result;
		sample = sample_in(line);
		if (!sample.size && (text_find(line, "_FREQ ") || text_find(line, " GR3D ") ||
				     text_find(line, "mW/"))) {
			*packet = packet_loss(&importer->stream, TIME_UNKNOWN, 1,
					      "lines whose start is missing");
			return 1;
		}
	} while (!sample.size);
	if (text_find(text_between(line.data, sample.data), "RAM "))
		importer->loss = "lines that are cut, and run into the next";
	advance_time(importer, stamp_before(line, sample));
	if (importer->lines.unterminated)
		sample = without_cut_field(importer, text_trim(sample));
	*packet =
		packet_data(&importer->stream, importer->time_ns, without_strays(importer, sample));
	return 1;
}

static void close_importer(struct importer *base)
{
	struct log_importer *importer = container_of(base, struct log_importer, importer);

	log_lines_free(&importer->lines);
	free(importer);
}

static bool recognise(struct text head, bool whole)
{
	for (struct text line; text_take_line(&head, &line);)
		if (text_find(sample_in(line), "CPU [") || text_find(sample_in(line), "cpu ["))
			return true;
	return false;
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct log_importer *importer = xcalloc(1, sizeof(*importer));

	importer->importer = (struct importer){ next, close_importer };
	importer->lines = (struct log_lines){ input, LOOKAHEAD };
	importer->stream = (struct stream){ "tegrastats", TEGRASTATS_LINES, "log", "local time" };
	importer->interval_assumed = !context->log_interval_ns;
	importer->interval_ns = importer->interval_assumed ? NS_PER_S : context->log_interval_ns;
	importer->time_ns = importer->stamp_ns = TIME_UNKNOWN;
	return &importer->importer;
}

const struct source tegrastats_source = {
	.name = "tegrastats",
	.summary = "logs of NVIDIA's tegrastats, JetPack 3 to 6",
	.validation = "made-up logs that follow the layouts in users' reports",
	.file_kinds = "tegrastats logs",
	.recognise = recognise,
	.import = import,
	.decode = tegrastats_decoder_new,
};
