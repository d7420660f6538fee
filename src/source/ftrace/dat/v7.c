/*
 * trace.dat version 7: sections, each with its size. They are read in order, not through the
 * options that point to them, since the last options are the first thing that a cut file loses.
 */
#include "source/ftrace/dat/versions.h"
#include "source/ftrace/encoding.h"

#define MAX_CONTENTS (64 * MIB) /* of all sections but those of pages and kernel symbols */

enum { SECTION_HEADER_SIZE = 16, SECTION_COMPRESSED = 1, MAX_SECTIONS = 1024, LAST_KNOWN_ID = 63 };

struct section {
	uint64_t offset;
	uint16_t id;
	bool compressed;
	uint64_t data;
	uint64_t end;
};

struct walk {
	struct dat_file *file;
	uint64_t next_options; /* where the last options said that more follow */
	struct section *buffers;
	struct buffer contents;
	size_t room;
};

static bool read_section_header(struct dat_file *file, uint64_t offset, struct section *section)
{
	char header[SECTION_HEADER_SIZE];

	if (input_read_at(file->input, offset, header, sizeof(header)) != sizeof(header))
		return false;
	*section = (struct section){ offset, load_u16(header), load_u16(header + 2),
				     offset + sizeof(header) };
	section->end = add_saturating(section->data, load_u64(header + 8));
	return section->id <= LAST_KNOWN_ID && load_u16(header + 2) <= SECTION_COMPRESSED;
}

/* Past the end of the file, every number reads as the largest. */
static uint64_t number_at(struct dat_file *file, uint64_t offset, size_t size)
{
	char bytes[sizeof(uint64_t)];

	return input_read_at(file->input, offset, bytes, size) == size ? load_unsigned(bytes, size)
								       : UINT32_MAX;
}

static struct cursor read_contents(struct walk *walk, const struct section *section)
{
	uint64_t offset = section->data;
	uint64_t size = section->compressed
				? number_at(walk->file, offset + sizeof(uint32_t), sizeof(uint32_t))
				: MIN(section->end, input_size(walk->file->input)) - offset;
	struct buffer *contents = &walk->contents;

	contents->size = 0;
	if (size > walk->room)
		dat_note_damage(walk->file, "the file is cut or damaged, or its formats and "
					    "options are past the limit of 64 MiB");
	else if (section->compressed)
		dat_file_unpack(walk->file, &offset, walk->room, contents);
	else
		contents->size = input_read_at(walk->file->input, offset,
					       buffer_reserve(contents, size), size);
	walk->room -= contents->size;
	return (struct cursor){ buffer_text(contents) };
}

static void use_buffer_option(struct dat_file *file, struct cursor cursor)
{
	struct dat_instance instance = { cursor_u64(&cursor) };
	struct section section;

	text_copy(cursor_string(&cursor), instance.name, sizeof(instance.name));
	dat_copy_clock(cursor_string(&cursor), instance.clock, sizeof(instance.clock));
	instance.page_size = cursor_u32(&cursor);
	instance.compressed = read_section_header(file, instance.offset, &section)
				      ? section.compressed
				      : file->compression != DAT_PLAIN;
	for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
		uint32_t cpu = cursor_u32(&cursor);
		uint64_t start = cursor_u64(&cursor), size = cursor_u64(&cursor);

		/* The size leaves out the count of blocks that compressed data starts with. */
		start = add_saturating(start, instance.compressed ? sizeof(uint32_t) : 0);
		if (size && arrlen(instance.runs) < FTRACE_MAX_CPUS)
			arrput(instance.runs,
			       ((struct dat_run){ cpu, start, add_saturating(start, size) }));
	}
	if (cursor.overrun)
		arrfree(instance.runs);
	else
		dat_add_instance(file, instance);
}

static void read_options(struct walk *walk, struct cursor cursor)
{
	while (cursor.rest.size) {
		uint16_t id = cursor_u16(&cursor);
		struct cursor data = { cursor_sized(&cursor) };

		if (id == DAT_OPTIONS && !cursor.overrun)
			walk->next_options = cursor_u64(&data);
		else if (id == DAT_BUFFER)
			use_buffer_option(walk->file, data);
		else
			dat_use_option(walk->file, id, data.rest);
	}
}

static void read_section(struct walk *walk, const struct section *section)
{
	if (section->id == DAT_OPTIONS) {
		read_options(walk, read_contents(walk, section));
	} else if (section->id == DAT_BUFFER) {
		arrput(walk->buffers, *section);
	} else if (section->id == DAT_LATENCY) {
		dat_note_damage(walk->file, "the text of a latency tracer is not read");
	} else if (section->id == DAT_KALLSYMS) {
		walk->file->kallsyms = (struct dat_place){ section->data, section->compressed };
	} else if (section->id >= DAT_HEADER_INFO && section->id <= DAT_THREADS) {
		struct cursor cursor = read_contents(walk, section);

		dat_take_part(walk->file, section->id, &cursor);
	}
}

static uint64_t end_of_blocks(struct dat_file *file, uint64_t offset, uint64_t end)
{
	uint64_t count = number_at(file, offset, sizeof(uint32_t));

	for (offset += sizeof(uint32_t); count && offset < end; count--)
		offset += 2 * sizeof(uint32_t) + number_at(file, offset, sizeof(uint32_t));
	return offset;
}

/* The next CPU's pages begin where time steps back. */
static uint64_t end_of_pages(struct dat_file *file, uint64_t offset, uint64_t end)
{
	for (uint64_t time = 0, next; offset < end;
	     offset += MAX(file->page_size, 4 * KIB), time = next) {
		if (offset + sizeof(time) > input_size(file->input))
			return end;
		next = number_at(file, offset, sizeof(time));
		if (next < time)
			break;
	}
	return offset;
}

/* Finds each CPU's data in a section whose table is lost. */
static void salvage(struct dat_file *file, const struct section *section)
{
	struct dat_instance instance = { section->offset, .page_size = file->page_size,
					 .compressed = section->compressed };
	uint64_t size = input_size(file->input), page = MAX(file->page_size, 4 * KIB);
	uint64_t offset = section->data, end = MIN(section->end, size + page);
	uint32_t cpu = 0;

	dat_note_damage(file, "the table of CPUs is lost, so their numbers are guessed");
	for (;
	     (offset = (offset + page - 1) / page * page) < MIN(end, size) && cpu < FTRACE_MAX_CPUS;
	     cpu++) {
		struct dat_run run = { cpu, offset + (section->compressed ? sizeof(uint32_t) : 0) };

		offset = run.end =
			(section->compressed ? end_of_blocks : end_of_pages)(file, offset, end);
		arrput(instance.runs, run);
	}
	/* A CPU that is missing altogether hides events at any time. */
	if (section->end > size && (cpu < file->cpu_count || !file->cpu_count))
		arrput(instance.runs, ((struct dat_run){ cpu, size, size + page }));
	dat_add_instance(file, instance);
}

static bool has_table(const struct dat_file *file, const struct section *section)
{
	array_each(instance, file->instances)
		if (instance->offset == section->offset)
			return true;
	return false;
}

void dat_read_v7(struct dat_file *file, uint64_t offset)
{
	uint64_t size = input_size(file->input);
	struct walk walk = { file, .room = MAX_CONTENTS };
	bool complete = false;

	for (int count = 0;
	     offset < size && count < MAX_SECTIONS && !dat_another_starts(file, offset); count++) {
		struct section section;
		bool readable = read_section_header(file, offset, &section);

		if (readable)
			read_section(&walk, &section);
		complete = readable && section.end <= size;
		if (!complete)
			dat_note_damage(file, "the file is cut or damaged");
		offset = complete		      ? section.end
			 : walk.next_options > offset ? walk.next_options
						      : size;
	}
	if (!complete || walk.next_options || !file->instances)
		dat_note_damage(file, "the file is cut or damaged");
	array_each(section, walk.buffers)
		if (!has_table(file, section))
			salvage(file, section);
	arrfree(walk.buffers);
	buffer_free(&walk.contents);
}
