#include <inttypes.h>

#include "source/ftrace/dat/symbols.h"
#include "source/ftrace/pages/callers.h"
#include "source/tracepoints/page.h"

struct told_caller {
	struct told_key {
		uint64_t instance;
		uint64_t address;
	} key;
};

void dat_symbols_open(struct dat_symbols *symbols, struct dat_file *file)
{
	struct formats *formats = &symbols->formats;

	symbols->file = file;
	if (!file->kallsyms.offset || !formats_load(formats, buffer_text(&file->layout)))
		return;
	array_each(format, formats->by_id) {
		if (*format && strcmp((*format)->name, KERNEL_STACK_EVENT) == 0 &&
		    format_parse(formats, *format)) {
			symbols->stack_format = *format;
			symbols->stack_id = format - formats->by_id;
		}
	}
}

void dat_symbols_close(struct dat_symbols *symbols)
{
	formats_free(&symbols->formats);
	kallsyms_free(&symbols->kallsyms);
	hmfree(symbols->told);
	recent_stacks_free(&symbols->named);
}

/* The part is a u32 size and then the text, whether it is packed or not. */
static bool read_part(struct dat_file *file, struct buffer *part)
{
	uint64_t offset = file->kallsyms.offset, size;
	char head[sizeof(uint32_t)] = { 0 };

	if (file->kallsyms.compressed)
		return dat_file_unpack(file, &offset, KALLSYMS_MAX_SIZE, part);
	input_read_at(file->input, offset, head, sizeof(head));
	size = sizeof(head) + (uint64_t)load_u32(head);
	if (size > KALLSYMS_MAX_SIZE)
		return false;
	part->size = input_read_at(file->input, offset, buffer_reserve(part, size), size);
	return part->size == size;
}

static void load(struct dat_symbols *symbols)
{
	struct buffer part = { 0 };

	symbols->loaded = true;
	if (read_part(symbols->file, &part))
		kallsyms_add(&symbols->kallsyms,
			     cursor_sized(&(struct cursor){ buffer_text(&part) }));
	else
		dat_note_damage(symbols->file,
				"the kernel's symbols are damaged, or past the limit of 64 MiB");
	kallsyms_sort(&symbols->kallsyms);
	buffer_free(&part);
}

static void name_caller(struct dat_symbols *symbols, struct told_key key, struct buffer *lines)
{
	const char *label;

	if (hmgeti(symbols->told, key) >= 0)
		return;
	if (hmlen(symbols->told) == MAX_CALLERS) {
		dat_note_damage(symbols->file, "names of callers past the limit of 262144");
		symbols->stack_format = NULL;
		return;
	}
	hmputs(symbols->told, (struct told_caller){ key });
	if (!symbols->loaded)
		load(symbols);
	/* A call that never returns may be a function's last instruction. */
	label = kallsyms_find(&symbols->kallsyms, key.address - 1);
	if (label)
		buffer_printf(lines, "%" PRIx64 " %.512s\n", key.address, label);
}

void dat_symbols_name(struct dat_symbols *symbols, const struct dat_instance *instance,
		      struct text bytes, struct buffer *lines)
{
	uint64_t addresses[KERNEL_STACK_MAX_DEPTH];
	struct page page;

	if (!symbols->stack_format || !page_open(&page, bytes, symbols->file->long_size))
		return;
	for (struct text event; symbols->stack_format && page_next(&page, &event);) {
		const void **named_for;
		size_t depth;

		if (event.size < sizeof(uint16_t) || load_u16(event.data) != symbols->stack_id)
			continue;
		named_for = recent_stacks_find(&symbols->named, event);
		if (*named_for == instance)
			continue;
		*named_for = instance;
		depth = callers_read(&symbols->formats, symbols->stack_format, event, addresses);
		for (size_t i = 0; i < depth; i++)
			name_caller(symbols, (struct told_key){ instance->offset, addresses[i] },
				    lines);
	}
}
