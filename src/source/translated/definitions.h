/* What the layout of a translated stream defines, as its decoder needs it. Start from { 0 }. */
#pragma once

#include "source/translated/encoding.h"
#include "timeline/outlet.h"

struct defined_track {
	struct track_definition definition;
	struct owner owner;
	const char *row; /* as a marker's track: NULL for a thread's own */
	/* Its subject, from its first entry on. */
	bool has_subject;
	union {
		const struct series *series;
		struct engine *engine;
		struct frame_stream *stream;
	};
	bool has_last;
	double last_value;
	int64_t last_ns;
};

struct defined_kind {
	const char *name;
	const char *system;
	struct text format;
	size_t field_count;
	struct text fields[TRANSLATED_MAX_FIELDS];
};

struct definitions {
	/* stb_ds arrays, by number - 1 */
	struct text *names; /* interned */
	struct defined_track *tracks;
	struct defined_kind *kinds;
	const struct stack **stacks;
	struct event_tally *tallies;
	struct text devices;
	struct {
		int64_t key;
		struct owner value;
	} * threads; /* by tid */
};

/* Borrows the layout. Returns false if it is damaged; free the result even then. */
bool definitions_load(struct definitions *definitions, struct text layout,
		      const struct outlet *outlet);
void definitions_free(struct definitions *definitions);

static inline struct text defined_text(const struct definitions *definitions, uint64_t number)
{
	return number - 1 < arrlenu(definitions->names) ? definitions->names[number - 1]
							: text_of("");
}

/* Each of these is NULL for a number that stands for nothing. */
static inline const char *defined_name(const struct definitions *definitions, uint64_t number)
{
	return number - 1 < arrlenu(definitions->names) ? definitions->names[number - 1].data
							: NULL;
}

static inline struct defined_track *defined_track(const struct definitions *definitions,
						  uint64_t number)
{
	return number - 1 < arrlenu(definitions->tracks) ? &definitions->tracks[number - 1] : NULL;
}

static inline const struct stack *defined_stack(const struct definitions *definitions,
						uint64_t number)
{
	return number - 1 < arrlenu(definitions->stacks) ? definitions->stacks[number - 1] : NULL;
}

/* The track's owner, or none. */
struct owner defined_owner(const struct definitions *definitions, uint64_t track);
/* With its process and its name, if the file gives them. */
struct owner defined_thread(struct definitions *definitions, int64_t tid);
