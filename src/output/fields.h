/*
 * The named fields of events. They are worked out here for every output and for the library, each
 * of which shows those that its documentation promises. Names are kept for good.
 */
#pragma once

#include "analysis/report.h"
#include "output/marks.h"

enum field_view {
	VIEW_DUMP = 1 << 0,    /* docs/json.md */
	VIEW_LIBRARY = 1 << 1, /* docs/library.md */
	/* Beside a mark on a timeline or in CSV: docs/timeline.md. Flat, and only what is known. */
	VIEW_DETAILS = 1 << 2,
};

struct field_writer {
	enum field_view view;
	void (*put)(struct field_writer *writer, const struct field *field);
	/* The fields from one to the other are a list's. Their names count only if it is `keyed`.
	 */
	void (*open)(struct field_writer *writer, const char *name, bool keyed);
	void (*close)(struct field_writer *writer);
};

/* What a record, engine, span, counter or stream is called; the text of a loss or note. */
const char *event_name(const struct event *event);
void event_write_fields(const struct event *event, struct field_writer *to);
/* For VIEW_DETAILS. */
void mark_write_fields(const struct event *event, const struct mark *mark, struct field_writer *to);
void counter_write_fields(const struct report_counter *counter, int64_t begin_ns,
			  struct field_writer *to);
