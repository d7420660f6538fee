#include <math.h>
#include <zlib.h>

#include "source/ftrace/dat/file.h"
#include "source/ftrace/encoding.h"
#include "source/tracepoints/page.h"

#define MAX_LAYOUT (64 * MIB)
#define MAX_PROCESSES_SIZE (4 * MIB)
#define MAX_WASTED (256 * MIB)

void dat_note_damage(struct dat_file *file, const char *damage)
{
	if (!file->damage)
		file->damage = damage;
}

static bool is_page_size(uint32_t size)
{
	return size >= 4 * KIB && size <= MIB && !(size & (size - 1));
}

bool dat_another_starts(struct dat_file *file, uint64_t offset)
{
	char magic[sizeof(DAT_MAGIC)] = "";

	input_read_at(file->input, offset, magic, strlen(DAT_MAGIC));
	if (strcmp(magic, DAT_MAGIC) != 0)
		return false;
	dat_note_damage(file, JOINED_FILES);
	return true;
}

void dat_add_instance(struct dat_file *file, struct dat_instance instance)
{
	if (arrlen(file->instances) < DAT_MAX_INSTANCES && is_page_size(instance.page_size)) {
		arrput(file->instances, instance);
		return;
	}
	dat_note_damage(file, "an instance has an impossible page size, or there are over 64");
	arrfree(instance.runs);
}

void dat_copy_clock(struct text list, char *clock, size_t size)
{
	struct text name = text_until_nul(list), before;

	if (text_find(name, "[")) {
		list = name;
		text_take_until(&list, '[', &before);
		text_take_until(&list, ']', &name);
	}
	text_copy(text_trim(name), clock, size);
}

static void add_to_layout(struct dat_file *file, enum layout_tag tag, struct text name,
			  struct text body)
{
	if (file->layout.size + name.size + body.size > MAX_LAYOUT)
		dat_note_damage(file, "the event formats are past the limit of 64 MiB");
	else if (body.size)
		layout_put(&file->layout, tag, name, body);
}

static void take_formats(struct dat_file *file, struct text system, struct cursor *cursor)
{
	for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
		add_to_layout(file, LAYOUT_FORMAT, system, cursor_sized_u64(cursor));
}

static void take_header_info(struct dat_file *file, struct cursor *cursor)
{
	struct text name = cursor_string(cursor), header_page = cursor_sized_u64(cursor);

	file->long_size = page_long_size(header_page);
	add_to_layout(file, LAYOUT_HEADER_PAGE, name, header_page);
	cursor_string(cursor);
	cursor_sized_u64(cursor);
}

void dat_take_part(struct dat_file *file, enum dat_id id, struct cursor *cursor)
{
	switch (id) {
	case DAT_HEADER_INFO:
		take_header_info(file, cursor);
		break;
	case DAT_FTRACE_EVENTS:
		take_formats(file, text_of("ftrace"), cursor);
		break;
	case DAT_EVENT_FORMATS:
		for (uint32_t count = cursor_u32(cursor); count && !cursor->overrun; count--)
			take_formats(file, text_head(cursor_string(cursor), 64), cursor);
		break;
	case DAT_KALLSYMS:
		cursor_sized(cursor);
		break;
	case DAT_PRINTK:
		add_to_layout(file, LAYOUT_PRINTK, text_of(""), cursor_sized(cursor));
		break;
	case DAT_THREADS:
		add_to_layout(file, LAYOUT_THREADS, text_of(""), cursor_sized_u64(cursor));
		break;
	default:
		break;
	}
	if (cursor->overrun)
		dat_note_damage(file, "the file is cut or damaged in its event formats");
}

/* The top instance's come first. */
static void use_cpu_stats(struct dat_file *file, struct text stats)
{
	uint64_t cpu, count;

	if (text_take(&stats, "CPU: ") && text_take_u64(&stats, 10, &cpu) &&
	    cpu == arrlenu(file->read_counts) && cpu < FTRACE_MAX_CPUS &&
	    text_take_past(&stats, "read events: ") && text_take_u64(&stats, 10, &count))
		arrput(file->read_counts, count);
}

void dat_use_option(struct dat_file *file, enum dat_id id, struct text data)
{
	struct cursor cursor = { data };
	struct text string = text_until_nul(data), system, host;
	uint64_t epoch_us;

	if (id == DAT_DATE) {
		if (text_to_u64(string, &epoch_us) && epoch_us < TIME_LIMIT / NS_PER_US)
			file->epoch_ns = epoch_us * NS_PER_US;
	} else if (id == DAT_CPU_STATS) {
		use_cpu_stats(file, string);
	} else if (id == DAT_UNAME) {
		if (text_take_word(&string, &system) && text_take_word(&string, &host))
			text_copy(host, file->host, sizeof(file->host));
	} else if (id == DAT_TRACE_CLOCK) {
		dat_copy_clock(data, file->clock, sizeof(file->clock));
	} else if (id == DAT_CPU_COUNT &&
		   (data.size != sizeof(uint32_t) || text_ends(data, "\n"))) {
		/* gpuvis's trace-cmd took this number first, for saved_tgids. */
		file->processes.size = 0;
		buffer_put_text(&file->processes, text_head(string, MAX_PROCESSES_SIZE));
	} else if (id == DAT_CPU_COUNT) {
		file->cpu_count = cursor_u32(&cursor);
	} else if (id == DAT_TSC_TO_NS) {
		uint32_t multiplier = cursor_u32(&cursor), shift = cursor_u32(&cursor) % 64;
		double hz = multiplier ? ldexp(NS_PER_S, shift) / multiplier : 0;

		file->tick_rate = hz <= 1e10 ? llround(hz) : 0;
	}
}

bool dat_file_unpack(struct dat_file *file, uint64_t *offset, size_t limit, struct buffer *block)
{
	char sizes[8] = { 0 }, *packed, *unpacked;
	uint32_t packed_size, size;
	uLongf zlib_size;

	input_read_at(file->input, *offset, sizes, sizeof(sizes));
	packed_size = load_u32(sizes);
	zlib_size = size = load_u32(sizes + 4);
	file->packed.size = block->size = 0;
	if (!packed_size || packed_size > 2 * limit || size > limit ||
	    file->wasted > MAX_WASTED + 100 * input_size(file->input))
		return false;
	file->wasted += packed_size + size;
	packed = buffer_reserve(&file->packed, packed_size);
	unpacked = buffer_reserve(block, size);
	if (input_read_at(file->input, *offset + sizeof(sizes), packed, packed_size) != packed_size)
		return false;
	if (file->compression == DAT_ZSTD
		    ? !zstd_unpack(file->zstd, (struct text){ packed, packed_size }, unpacked, size)
		    : uncompress((Bytef *)unpacked, &zlib_size, (Bytef *)packed, packed_size) !=
				      Z_OK ||
			      zlib_size != size)
		return false;
	file->wasted -= packed_size + size;
	block->size = size;
	*offset += sizeof(sizes) + packed_size;
	return true;
}

void dat_file_close(struct dat_file *file)
{
	array_each(instance, file->instances)
		arrfree(instance->runs);
	arrfree(file->instances);
	buffer_free(&file->layout);
	arrfree(file->read_counts);
	buffer_free(&file->processes);
	buffer_free(&file->packed);
	ZSTD_freeDCtx(file->zstd);
}
