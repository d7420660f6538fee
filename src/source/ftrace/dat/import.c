/* Streams the pages of a trace.dat, always from the CPU that is furthest behind. */
#include <stdio.h>

#include "source/ftrace/dat/import.h"
#include "source/ftrace/dat/open.h"
#include "source/ftrace/dat/symbols.h"
#include "source/ftrace/encoding.h"
#include "source/tracepoints/page.h"
#include "source/tracepoints/tracepoints.h"

#define MAX_BLOCK (16 * MIB)
#define MAX_BLOCKS_IN_ALL (256 * MIB)
#define PLAIN_BLOCK (64 * KIB)
/* About 39 hours: a page that far from the one before is damaged. */
#define MAX_TIME_STEP (UINT64_C(1) << 47)

enum { MAX_PASSES = 4, MIN_EVENT_SIZE = 12 };

struct reader {
	const struct dat_instance *instance;
	const struct stream *stream;
	struct dat_run run; /* what is left of it */
	struct buffer block;
	struct text block_rest;
	struct text page; /* the next to send; empty at the end */
	uint64_t page_time;
	/* When to send it. News of a loss goes as early as it can, so that no gap is inferred. */
	uint64_t due_time;
	bool after_damage;
	bool after_unmarked_loss;
	bool damage_told;
	bool callers_told;
};

struct dat_importer {
	struct importer importer;
	struct dat_file file;
	struct dat_symbols symbols;
	struct stream *streams;
	struct reader *readers;
	bool processes_told[DAT_MAX_INSTANCES];
	uint64_t claimed; /* the sizes of their runs */
	size_t block_limit;
	const char *note;
	char late_start_note[256];
	bool late_start_told;
	struct buffer packet;
};

/* Moves on to the next zstd frame, whose sizes stand just before it. */
static void skip_damaged_block(struct dat_file *file, struct reader *reader)
{
	const size_t sizes = 2 * sizeof(uint32_t), magic = sizeof(uint32_t);
	char window[4 * KIB];

	for (uint64_t at = reader->run.offset + sizes + 1; at < reader->run.end;
	     at += sizeof(window) - magic) {
		size_t got = input_read_at(file->input, at, window, sizeof(window));
		const char *frame = text_find((struct text){ window, got }, "\x28\xb5\x2f\xfd");

		if (frame) {
			reader->run.offset = at + (frame - window) - sizes;
			return;
		}
		if (got < sizeof(window))
			break;
	}
	reader->run.offset = reader->run.end;
}

static bool read_block(struct dat_importer *importer, struct reader *reader)
{
	struct dat_file *file = &importer->file;
	struct dat_run *run = &reader->run;
	struct buffer *block = &reader->block;

	if (run->offset >= run->end)
		return false;
	block->size = 0;
	if (!reader->instance->compressed) {
		size_t size =
			MIN(run->end - run->offset, MAX(PLAIN_BLOCK, reader->instance->page_size));

		block->size =
			input_read_at(file->input, run->offset, buffer_reserve(block, size), size);
		reader->after_damage |= !block->size;
		run->offset = block->size ? run->offset + block->size : run->end;
	} else if (!dat_file_unpack(file, &run->offset, importer->block_limit, block)) {
		reader->after_damage = true;
		skip_damaged_block(file, reader);
	}
	reader->block_rest = buffer_text(block);
	return true;
}

static bool is_plausible(const struct reader *reader, const struct page *page)
{
	uint64_t step = MAX(page->time, reader->page_time) - MIN(page->time, reader->page_time);

	return page->time && page->time < TIME_LIMIT &&
	       (!reader->page_time || step < MAX_TIME_STEP);
}

static void read_page(struct dat_importer *importer, struct reader *reader)
{
	reader->after_damage = reader->damage_told = reader->callers_told = false;
	reader->due_time = MAX(reader->due_time, reader->page_time);
	while (reader->block_rest.size || read_block(importer, reader)) {
		struct page page;

		reader->page = text_head(reader->block_rest, reader->instance->page_size);
		reader->block_rest = text_after(reader->block_rest, reader->page.size);
		if (!page_open(&page, reader->page, importer->file.long_size) ||
		    !is_plausible(reader, &page)) {
			reader->after_damage |= reader->page.size != 0;
			continue;
		}
		reader->page_time = page.time;
		if (!reader->after_damage && !page.after_loss)
			reader->due_time = MAX(reader->due_time, page.time);
		return;
	}
	reader->page.size = 0;
}

static struct reader *most_due(const struct dat_importer *importer)
{
	struct reader *best = NULL;

	array_each(reader, importer->readers)
		if ((reader->page.size || reader->after_damage) &&
		    (!best || reader->due_time < best->due_time))
			best = reader;
	return best;
}

/* No page that is still to come on this stream starts earlier. */
static int64_t watermark(const struct dat_importer *importer, const struct reader *sender)
{
	uint64_t time = UINT64_MAX;

	array_each(reader, importer->readers)
		if (reader->page.size && strcmp(reader->stream->clock, sender->stream->clock) == 0)
			time = MIN(time, reader->page_time);
	return time_clamp(ftrace_ns(sender->stream, time == UINT64_MAX ? sender->page_time : time));
}

static bool take_remark(struct dat_importer *importer, struct packet *packet)
{
	if (importer->file.damage) {
		*packet = packet_loss(NULL, TIME_UNKNOWN, 0, importer->file.damage);
		importer->file.damage = NULL;
	} else if (importer->note) {
		*packet = packet_note(NULL, importer->note);
		importer->note = NULL;
	} else if (*importer->late_start_note && !importer->late_start_told) {
		*packet = packet_note(NULL, importer->late_start_note);
		importer->late_start_told = true;
	} else {
		return false;
	}
	return true;
}

static bool take_processes(struct dat_importer *importer, const struct reader *reader)
{
	bool *told = &importer->processes_told[reader->stream - importer->streams];

	if (*told || !importer->file.processes.size)
		return false;
	*told = true;
	page_packet_begin(&importer->packet, reader->run.cpu, PAGE_PROCESSES);
	buffer_put_text(&importer->packet, buffer_text(&importer->file.processes));
	return true;
}

/* The names that a page needs go ahead of it. */
static bool take_callers(struct dat_importer *importer, struct reader *reader)
{
	size_t heading_size;

	if (reader->callers_told)
		return false;
	reader->callers_told = true;
	page_packet_begin(&importer->packet, reader->run.cpu, PAGE_CALLERS);
	heading_size = importer->packet.size;
	dat_symbols_name(&importer->symbols, reader->instance, reader->page, &importer->packet);
	return importer->packet.size > heading_size;
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct dat_importer *importer = container_of(base, struct dat_importer, importer);
	struct buffer *data = &importer->packet;
	struct reader *reader;

	if (take_remark(importer, packet))
		return 1;
	reader = most_due(importer);
	if (!reader)
		return 0;
	if (reader->after_damage && !reader->damage_told) {
		reader->damage_told = true;
		data->size = 0;
		buffer_printf(data, "CPU %u: the file is cut or damaged in its pages",
			      reader->run.cpu);
		*packet = packet_loss(reader->stream, TIME_UNKNOWN, 0, buffer_string(data));
		return 1;
	}
	if (take_processes(importer, reader) || take_callers(importer, reader)) {
		*packet =
			packet_data(reader->stream, watermark(importer, reader), buffer_text(data));
		return 1;
	}
	page_packet_begin(data, reader->run.cpu,
			  reader->after_damage || reader->after_unmarked_loss ? PAGE_AFTER_LOSS
									      : 0);
	reader->after_unmarked_loss = false;
	buffer_put_text(data, reader->page);
	*packet = packet_data(reader->stream, watermark(importer, reader), buffer_text(data));
	read_page(importer, reader);
	return 1;
}

static void close_importer(struct importer *base)
{
	struct dat_importer *importer = container_of(base, struct dat_importer, importer);

	array_each(reader, importer->readers)
		buffer_free(&reader->block);
	arrfree(importer->readers);
	free(importer->streams);
	buffer_free(&importer->packet);
	dat_symbols_close(&importer->symbols);
	dat_file_close(&importer->file);
	free(importer);
}

static bool counts_ticks(const char *clock)
{
	return strcmp(clock, "counter") == 0 || strcmp(clock, "uptime") == 0 ||
	       text_ends(text_of(clock), "-tsc") || text_ends(text_of(clock), "-tb") ||
	       strcmp(clock, "tsc2nsec") == 0;
}

static struct stream stream_of(struct dat_importer *importer, const struct context *context,
			       const struct dat_instance *instance)
{
	const struct dat_file *file = &importer->file;
	struct stream stream = {
		.source = "ftrace",
		.encoding = FTRACE_PAGES,
		.name = *instance->name ? instance->name : "trace",
		.clock = *instance->clock ? instance->clock
			 : *file->clock	  ? file->clock
					  : "local",
		.layout = buffer_text(&file->layout),
	};

	if (counts_ticks(stream.clock)) {
		stream.tick_rate = context->clock_rate ? context->clock_rate : file->tick_rate;
		if (!stream.tick_rate && instance->runs)
			importer->note = FTRACE_ASSUMED_RATE_NOTE;
	}
	return stream;
}

/* Runs overlap only in a damaged table, which could have the file read thousands of times. */
static void add_reader(struct dat_importer *importer, struct reader reader)
{
	uint64_t size = input_size(importer->file.input);
	uint64_t end = MIN(reader.run.end, size);

	importer->claimed += end - MIN(reader.run.offset, end);
	if (arrlen(importer->readers) == FTRACE_MAX_CPUS)
		dat_note_damage(&importer->file, "CPUs past the limit of 4096 in all instances");
	else if (importer->claimed > MAX_PASSES * size)
		dat_note_damage(&importer->file, "the file is damaged in its table of CPUs");
	else
		arrput(importer->readers, reader);
}

/* A snapshot of a full ring has no mark of loss, but the kernel counted more than its pages hold.
 */
static bool has_lost_its_start(const struct dat_file *file, const struct reader *reader)
{
	const struct dat_instance *instance = reader->instance;

	if (*instance->name || instance->compressed ||
	    reader->run.cpu >= arrlenu(file->read_counts))
		return false;
	return file->read_counts[reader->run.cpu] >
	       (reader->run.end - reader->run.offset) / MIN_EVENT_SIZE;
}

static void read_first_pages(struct dat_importer *importer)
{
	int64_t first_ns = TIME_LIMIT, whole_ns = 0;

	array_each(reader, importer->readers) {
		bool late = has_lost_its_start(&importer->file, reader);
		int64_t time_ns;

		read_page(importer, reader);
		if (!reader->page.size)
			continue;
		time_ns = time_clamp(ftrace_ns(reader->stream, reader->page_time));
		first_ns = MIN(first_ns, time_ns);
		if (late) {
			reader->after_unmarked_loss = true;
			reader->due_time = 0;
			whole_ns = MAX(whole_ns, time_ns);
		}
	}
	if (whole_ns > first_ns)
		snprintf(importer->late_start_note, sizeof(importer->late_start_note),
			 "the kernel's buffer had wrapped, so some CPUs' events start late; "
			 "--time %.3f, keeps to the time that has them all",
			 (double)(whole_ns - first_ns) / NS_PER_S + 0.0005);
}

bool dat_recognise(struct text head)
{
	return text_starts(head, DAT_MAGIC);
}

struct importer *dat_import(const struct context *context, struct input *input, struct error *error)
{
	struct dat_importer *importer = xcalloc(1, sizeof(*importer));
	struct dat_file *file = &importer->file;

	importer->importer = (struct importer){ next, close_importer };
	file->input = input;
	if (dat_file_open(file, error) < 0) {
		close_importer(&importer->importer);
		return NULL;
	}
	importer->importer.provenance =
		(struct provenance){ *file->host ? file->host : NULL, file->epoch_ns };
	tracepoints_store_devices(context, &file->layout);
	dat_symbols_open(&importer->symbols, file);
	importer->streams = xcalloc(arrlenu(file->instances), sizeof(*importer->streams));
	for (size_t i = 0; file->long_size && i < arrlenu(file->instances); i++) {
		importer->streams[i] = stream_of(importer, context, &file->instances[i]);
		array_each(run, file->instances[i].runs)
			add_reader(importer, (struct reader){ &file->instances[i],
							      &importer->streams[i], *run });
	}
	importer->block_limit =
		MIN(MAX_BLOCK, MAX_BLOCKS_IN_ALL / MAX(arrlenu(importer->readers), 1));
	read_first_pages(importer);
	return &importer->importer;
}
