#include "source/ftrace/pages/callers.h"

size_t callers_read(const struct formats *formats, const struct format *format, struct text event,
		    uint64_t addresses[KERNEL_STACK_MAX_DEPTH])
{
	const struct format_field *size = format_field_named(format, "size");
	const struct format_field *caller = format_field_named(format, "caller");
	uint64_t end_mark = formats->long_size == 4 ? UINT32_MAX : UINT64_MAX;
	struct field depth = { 0 };
	struct cursor cursor;
	size_t count = 0;

	if (size)
		format_field_read(size, event, &depth);
	if (!caller || depth.type != FIELD_SIGNED)
		return 0;
	/* The format declares eight callers, however many follow. */
	cursor = (struct cursor){ text_after(event, caller->offset) };
	for (; count < MIN(depth.number, KERNEL_STACK_MAX_DEPTH); count++) {
		addresses[count] = cursor_unsigned(&cursor, formats->long_size);
		if (!addresses[count] || addresses[count] == end_mark)
			break;
	}
	return count;
}

void caller_names_add(struct caller_names *names, const struct outlet *outlet, struct text lines)
{
	uint64_t address;

	recent_stacks_forget(&names->interned);
	for (struct text line; text_take_line(&lines, &line);)
		if (text_take_u64(&line, 16, &address) && hmlen(names->by_address) < MAX_CALLERS)
			hmput(names->by_address, address, kernel_function(outlet, line));
}

void caller_names_free(struct caller_names *names)
{
	hmfree(names->by_address);
	recent_stacks_free(&names->interned);
}

const struct function *caller_names_find(struct caller_names *names, const struct outlet *outlet,
					 uint64_t address)
{
	return hmget(names->by_address, address) ?: kernel_function(outlet, text_of(""));
}
