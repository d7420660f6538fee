/* trace.dat version 6: one part after another, then a table of each CPU's pages. */
#include <sys/mman.h>

#include "source/ftrace/dat/versions.h"
#include "source/ftrace/encoding.h"

#define MAX_HEADER (256 * MIB)
/* A label, a table of all CPUs, and a clock. */
#define MAX_TABLE (KIB + FTRACE_MAX_CPUS * 2 * sizeof(uint64_t))

static bool take_label(struct cursor *cursor, const char *label)
{
	if (!text_is(text_head(cursor->rest, strlen(label)), label))
		return false;
	cursor_string(cursor);
	return true;
}

static void read_instance(struct dat_file *file, uint64_t offset, struct text name)
{
	struct dat_instance instance = { offset, .page_size = file->page_size };
	char *table = xcalloc(1, MAX_TABLE);
	struct cursor cursor = { { table, input_read_at(file->input, offset, table, MAX_TABLE) } };

	if (take_label(&cursor, "latency"))
		dat_note_damage(file, "the text of a latency tracer is not read");
	else if (!take_label(&cursor, "flyrecord") || file->cpu_count > FTRACE_MAX_CPUS ||
		 cursor.rest.size < file->cpu_count * 2 * sizeof(uint64_t))
		dat_note_damage(file, "the file is cut or damaged in its table of CPUs");
	else
		for (uint32_t cpu = 0; cpu < file->cpu_count; cpu++) {
			uint64_t start = cursor_u64(&cursor), size = cursor_u64(&cursor);

			if (size)
				arrput(instance.runs,
				       ((struct dat_run){ cpu, start,
							  add_saturating(start, size) }));
		}
	text_copy(name, instance.name, sizeof(instance.name));
	name = cursor_bytes(&cursor, cursor_u64(&cursor));
	if (text_find(name, "["))
		dat_copy_clock(name, instance.clock, sizeof(instance.clock));
	dat_add_instance(file, instance);
	free(table);
}

static void take_options(struct dat_file *file, struct cursor *cursor)
{
	size_t buffers = 0;

	for (uint16_t id; (id = cursor_u16(cursor));) {
		struct cursor data = { cursor_sized(cursor) };

		if (id == DAT_BUFFER && buffers++ <= DAT_MAX_INSTANCES) {
			uint64_t offset = cursor_u64(&data);

			read_instance(file, offset, cursor_string(&data));
		} else {
			dat_use_option(file, id, data.rest);
		}
	}
}

static uint64_t end_of_pages(const struct dat_file *file)
{
	uint64_t end = strlen(DAT_MAGIC); /* with no pages, past the file's own magic */

	array_each(instance, file->instances)
		array_each(run, instance->runs)
			end = MAX(end, run->end);
	return end;
}

int dat_read_v6(struct dat_file *file, uint64_t offset, struct error *error)
{
	/* Mapped, so that the megabytes of kernel symbols in it are read only if needed. */
	size_t size = MIN(input_size(file->input), MAX_HEADER);
	char *header = mmap(NULL, size, PROT_READ, MAP_PRIVATE, input_fd(file->input), 0);
	struct cursor cursor;

	if (header == MAP_FAILED)
		return error_errno(error, "cannot map it");
	cursor = (struct cursor){ text_after((struct text){ header, size }, offset) };
	for (enum dat_id id = DAT_HEADER_INFO; id <= DAT_THREADS; id++) {
		if (id == DAT_KALLSYMS)
			file->kallsyms.offset = size - cursor.rest.size;
		dat_take_part(file, id, &cursor);
	}
	file->cpu_count = cursor_u32(&cursor);
	if (take_label(&cursor, "options"))
		take_options(file, &cursor);
	read_instance(file, size - cursor.rest.size, text_of(""));
	munmap(header, size);
	dat_another_starts(file, end_of_pages(file));
	return 0;
}
