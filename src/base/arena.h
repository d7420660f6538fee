/* Many small allocations with one lifetime. Start from { 0 }. */
#pragma once

#include <stdarg.h>

#include "base/text.h"

struct arena {
	void **blocks;
	char *next;
	size_t room;
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_text(struct arena *arena, struct text text);
/* NULL stays NULL. */
char *arena_string(struct arena *arena, const char *string);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
void arena_free(struct arena *arena);
