/* One line of a trace as tracefs or trace-cmd prints it. */
#pragma once

#include "timeline/event.h"

enum { LINE_MAX_FIELDS = 64 };

/* NAME-TID (TGID) [CPU] FLAGS TIME: EVENT: BODY, where TGID and FLAGS may be absent. */
struct text_line {
	struct text before_cpu;
	uint32_t cpu;
	enum irq_context context;
	uint64_t raw_time; /* ns, or ticks if `counts_ticks` */
	bool counts_ticks;
	struct text event; /* empty for a line with none, such as the function tracer's */
	struct text body;
};

/* Whatever stands before the thread's name, such as a logger's prefix, is passed over. */
bool text_line_parse(struct text text, struct text_line *line);
/* Converters add a line at time 0 for their viewer's sake. It is no event. */
static inline bool text_line_is_dummy(const struct text_line *line)
{
	return !line->raw_time && text_find(line->body, "trace_event_clock_sync");
}

/* The thread's name goes to `name`, which is empty if the trace does not know it. */
struct owner text_line_thread(const struct text_line *line, struct text *name);
/* Splits the body into at most LINE_MAX_FIELDS. What has no label is the field "text". */
size_t text_line_fields(const struct text_line *line, struct field *fields);
/* The two halves of that: every value as FIELD_TEXT, and one of them as the number that it is. */
size_t text_line_split(const struct text_line *line, struct field *fields);
void text_field_parse(struct field *field);
