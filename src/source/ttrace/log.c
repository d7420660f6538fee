#include <math.h>

#include "source/ttrace/log.h"

#define TITLE_TAG "TTB for PID "
#define DATA_TAG "(TTB-"
#define PREAMBLE_TAG "SGX debug ("

/* The lines of one dump follow each other closely, even on a slow console. */
#define DUMP_MAX_PAUSE_S 1.0

enum { LINE_MAX_BYTES = 16 };

enum damage { DAMAGE_TITLE, DAMAGE_LINES, DAMAGE_END, DAMAGE_IMAGE, DAMAGE_IMAGE_CUT };

static const char *const damage_reasons[] = {
	[DAMAGE_TITLE] = ("the log lacks the start of a ring's dump, so its process is unknown; "
			  "a larger log_buf_len keeps more"),
	[DAMAGE_LINES] = "lines of a ring's dump are missing or damaged; the whole items were kept",
	[DAMAGE_END] = "the log lacks the end of a ring's dump, which holds its newest items",
	[DAMAGE_IMAGE] = "the ring is damaged; the items after the damage were kept",
	[DAMAGE_IMAGE_CUT] = "the ring image is cut short; the whole items in it were kept",
};

void dump_log_free(struct dump_log *log)
{
	ring_block_free(&log->block);
	buffer_free(&log->growing.runs);
	buffer_free(&log->finished.runs);
}

/* The kernel's own time, from /dev/kmsg's "6,708,300108696,-;" or dmesg's "[  300.108696]". */
static bool logged_at(struct text line, double *seconds)
{
	struct text rest = line;
	uint64_t number;

	if (text_take_u64(&rest, 10, &number) && text_take(&rest, ",") &&
	    text_take_u64(&rest, 10, &number) && text_take(&rest, ",") &&
	    text_take_u64(&rest, 10, &number) && text_take(&rest, ",") && text_find(rest, ";")) {
		*seconds = number / 1e6;
		return true;
	}
	if (!text_take_past(&line, "["))
		return false;
	line = text_trim(line);
	return text_take_real(&line, seconds) && text_take(&line, "]");
}

static void end_block(struct dump_log *log)
{
	struct ring_block *block = &log->block;
	unsigned damage = 0;

	if (!log->in_block)
		return;
	log->in_block = false;
	block->cut = log->bytes_due > 0;
	if (ring_block_put_runs(block, &log->growing.runs))
		return;
	damage |= block->headless << DAMAGE_TITLE;
	damage |= block->cut << DAMAGE_END;
	if (!damage || arrlen(block->gaps))
		damage |= 1 << DAMAGE_LINES;
	log->growing.damage |= damage;
}

void dump_log_end_dump(struct dump_log *log)
{
	struct ring_dump spare = log->finished;

	end_block(log);
	if (!log->growing.runs.size && !log->growing.damage)
		return;
	log->finished = log->growing;
	log->growing = spare;
}

void dump_log_add_image(struct dump_log *log, const struct ring_block *block, bool cut)
{
	if (!ring_block_put_runs(block, &log->growing.runs) || cut)
		log->growing.damage |= 1 << (cut ? DAMAGE_IMAGE_CUT : DAMAGE_IMAGE);
	dump_log_end_dump(log);
}

/* A dump has no end marker, and a repeated PID does not prove that another has begun. */
static void begin_block(struct dump_log *log, struct text line, int64_t pid)
{
	double seconds;

	end_block(log);
	if (log->growing.runs.size >= DUMP_MAX_SIZE ||
	    (log->dated && logged_at(line, &seconds) &&
	     fabs(seconds - log->dated_s) > DUMP_MAX_PAUSE_S))
		dump_log_end_dump(log);
	log->block.pid = pid;
	log->block.headless = pid == PID_UNKNOWN;
	log->block.bytes.size = 0;
	arrfree(log->block.gaps);
	log->bytes_due = 0;
	log->in_block = true;
}

static bool read_title(struct dump_log *log, struct text line)
{
	struct text rest = line;
	uint64_t pid;

	if (!text_take_past(&rest, TITLE_TAG) || !text_take_u64(&rest, 10, &pid) ||
	    pid > UINT32_MAX || !text_take(&rest, ":"))
		return false;
	begin_block(log, line, pid);
	return true;
}

/* A word that was cut short ends the line, and the next line's count then shows the gap. */
static size_t parse_words(struct text rest, char bytes[LINE_MAX_BYTES])
{
	size_t size = 0;

	while (size < LINE_MAX_BYTES) {
		struct text digits = rest = text_trim(rest);
		uint64_t word;

		if (!text_take_u64(&rest, 16, &word) || digits.size - rest.size != 8)
			break;
		store_u32(bytes + size, word);
		size += 4;
	}
	return size;
}

static bool read_data(struct dump_log *log, struct text line)
{
	struct ring_block *block = &log->block;
	struct text rest = line;
	char bytes[LINE_MAX_BYTES];
	uint64_t to_come;
	size_t size;

	if (!text_take_past(&rest, DATA_TAG))
		return false;
	if (!text_take_u64(&rest, 16, &to_come) || !text_take(&rest, ")") || to_come % 4 ||
	    to_come > RING_MAX_SIZE || !(size = parse_words(rest, bytes)) || size > to_come) {
		log->growing.damage |= 1 << DAMAGE_LINES;
		return true;
	}
	if (!log->in_block || (block->bytes.size && to_come > log->bytes_due))
		begin_block(log, line, PID_UNKNOWN);
	else if (to_come < log->bytes_due)
		arrput(block->gaps, block->bytes.size);
	buffer_put(&block->bytes, bytes, size);
	log->bytes_due = to_come - size;
	return true;
}

void dump_log_read(struct dump_log *log, struct text line)
{
	/* A logger that drops newlines leaves a title and data on one line. */
	bool title = read_title(log, line), data = read_data(log, line);

	if (title || data) {
		log->found = true;
		log->dated = logged_at(line, &log->dated_s);
	} else if (text_find(line, PREAMBLE_TAG)) {
		dump_log_end_dump(log);
	}
}

bool dump_log_take(struct dump_log *log, const struct stream *stream, struct packet *packet)
{
	struct ring_dump *dump = &log->finished;

	if (dump->runs.size) {
		*packet = packet_data(stream, TIME_UNKNOWN, buffer_text(&dump->runs));
		dump->runs.size = 0;
		return true;
	}
	if (!dump->damage)
		return false;
	*packet = packet_loss(stream, TIME_UNKNOWN, 0, damage_reasons[__builtin_ctz(dump->damage)]);
	dump->damage &= dump->damage - 1;
	return true;
}

bool log_shows_dump(struct text text)
{
	return text_find(text, TITLE_TAG) || text_find(text, DATA_TAG);
}
