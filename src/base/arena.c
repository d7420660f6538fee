#include <stdalign.h>
#include <stdio.h>

#include "base/arena.h"

#define BLOCK_SIZE (16 * KIB)

void *arena_alloc(struct arena *arena, size_t size)
{
	void *memory;

	size = (MAX(size, 1) + alignof(max_align_t) - 1) & -alignof(max_align_t);
	if (size > arena->room) {
		arena->room = MAX(size, BLOCK_SIZE);
		arena->next = xcalloc(1, arena->room);
		arrput(arena->blocks, arena->next);
	}
	memory = arena->next;
	arena->next += size;
	arena->room -= size;
	return memory;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_text(struct arena *arena, struct text text)
{
	return text_copy(text, arena_alloc(arena, text.size + 1), text.size + 1);
}

char *arena_string(struct arena *arena, const char *string)
{
	return string ? arena_text(arena, text_of(string)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	va_list tried;
	char *string;
	size_t size;

	/* It nearly always fits in the block. If not, the rest of that is never used. */
	va_copy(tried, arguments);
	size = (size_t)vsnprintf(arena->next, arena->room, format, tried) + 1;
	va_end(tried);
	if (size <= arena->room)
		return arena_alloc(arena, size);
	string = arena_alloc(arena, size);
	vsnprintf(string, size, format, arguments);
	return string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *string;

	va_start(arguments, format);
	string = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return string;
}

void arena_free(struct arena *arena)
{
	array_each(block, arena->blocks)
		free(*block);
	arrfree(arena->blocks);
	*arena = (struct arena){ 0 };
}
