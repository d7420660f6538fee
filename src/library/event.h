/* Events as the library hands them out: copies in one shape, which outlast their delivery. */
#pragma once

#include "output/fields.h"
#include "socscope/socscope.h"

struct socscope_field {
	const char *name;
	enum socscope_field_type type;
	size_t size; /* of text, bytes or a list */
	union {
		int64_t integer;
		double real;
		const char *bytes;
		const struct socscope_field *elements;
	};
};

struct socscope_event {
	enum socscope_event_kind kind;
	const char *source;
	const char *name;
	int64_t time_ns;
	unsigned timeline;
	struct socscope_field fields;
};

/* Events that wait for the caller. Start from { 0 }. */
struct backlog {
	struct socscope_event *events;
	struct socscope_field *open_fields; /* of the lists that are being built, innermost last */
	size_t *open_lists;		    /* where the fields of each begin */
	struct field_writer writer;
	struct arena arena;
};

/* The pipeline's kinds of event that stand behind these public ones. */
unsigned backlog_inner_kinds(unsigned public_kinds);
void backlog_add_event(struct backlog *backlog, const struct event *event);
void backlog_add_counter(struct backlog *backlog, const struct report_counter *counter,
			 int64_t begin_ns);
void backlog_clear(struct backlog *backlog);
void backlog_free(struct backlog *backlog);
