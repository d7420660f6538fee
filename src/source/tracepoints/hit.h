/* One occurrence of a tracepoint, in the same shape whichever container it came in. */
#pragma once

#include "timeline/event.h"

enum { HIT_MAX_FIELDS = 16 };

struct wanted_field {
	const char *name;  /* in the event's format; NULL ends a list */
	const char *label; /* in its text, if that differs */
	bool bare_hex;	   /* the text is hexadecimal with no 0x, as pointers are */
};

struct hit {
	const char *system; /* NULL in text, which does not say */
	int64_t time_ns;
	uint32_t cpu;
	enum irq_context context;
	struct owner current; /* its pid is PID_UNKNOWN unless the trace names processes */
	/* In the order asked for; FIELD_NULL if absent. Text may hold a name for a number. */
	struct field fields[HIT_MAX_FIELDS];
	struct text line;   /* in text only: all that follows the event's name */
	struct text format; /* in binary only: the kernel's description of the event */
};

/* From the kernel's common_flags. */
static inline enum irq_context irq_context_of_flags(uint64_t flags)
{
	enum { HARD_IRQ = 0x08, SOFT_IRQ = 0x10, NMI = 0x40 };

	if (flags & (HARD_IRQ | NMI))
		return IRQ_CONTEXT_HARD;
	return flags & SOFT_IRQ ? IRQ_CONTEXT_SOFT : IRQ_CONTEXT_NONE;
}

static inline bool hit_has_number(const struct hit *hit, size_t field)
{
	enum field_type type = hit->fields[field].type;

	return type == FIELD_UNSIGNED || type == FIELD_SIGNED || type == FIELD_HEX;
}

/* 0 if the field is no number. */
static inline uint64_t hit_number(const struct hit *hit, size_t field)
{
	return hit_has_number(hit, field) ? hit->fields[field].number : 0;
}

/* Empty if the field is no text. */
static inline struct text hit_text(const struct hit *hit, size_t field)
{
	return hit->fields[field].type == FIELD_TEXT ? hit->fields[field].bytes : text_of("");
}
