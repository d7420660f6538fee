/* Owns the subjects and names that events point to. Start from { 0 }. */
#pragma once

#include "base/arena.h"
#include "timeline/stack.h"
#include "timeline/subject.h"

enum {
	REGISTRY_MAX_ENGINES = 1024,
	REGISTRY_MAX_SERIES = 16384,
	REGISTRY_MAX_FRAME_STREAMS = 256,
	REGISTRY_MAX_FUNCTIONS = 65536,
	REGISTRY_MAX_STACKS = 262144,
	REGISTRY_MAX_NAMES = 131072,
	REGISTRY_MAX_NAME_SIZE = 1024,
};

struct registry_entry {
	char *key;
	void *value;
};

struct registry {
	/* stb_ds arrays, indexed by subject.id */
	struct engine **engines;
	struct series_slot **series;
	struct frame_stream **frame_streams;
	uint32_t cpu_count;
	uint32_t thread_count; /* of ids that were ever given out */
	uint32_t *free_thread_ids;
	uint64_t last_thread_serial;
	uint64_t last_series_serial;
	size_t ended_series_count;
	size_t last_reused_series;
	uint64_t last_id;
	struct registry_entry *names;
	struct registry_entry *subjects;
	struct function_entry *functions;
	struct stack_entry *stacks;
	struct stack **recent_stacks; /* in front of that map, which is slower */
	struct arena arena;
};

void registry_free(struct registry *registry);
/* Cuts a name to the size limit. Once there are too many, a new one gives `registry_no_name`. */
extern const char registry_no_name[];
const char *registry_intern(struct registry *registry, struct text name);

/* These find or add by the template's timeline, name and labels. NULL if there are too many. */
struct engine *registry_engine(struct registry *registry, const struct engine *template);
struct series *registry_series(struct registry *registry, const struct series *template);
struct frame_stream *registry_frame_stream(struct registry *registry,
					   const struct frame_stream *template);

/* Likewise. The template's names must have been interned. */
struct function *registry_function(struct registry *registry, const struct function *template);
struct stack *registry_stack(struct registry *registry, const struct stack *caller,
			     const struct function *function);

/* A transient series lives on if it is asked for again before its room is needed. */
void registry_end_series(struct registry *registry, const struct series *series);

/* Threads come and go, so their ids are used again. */
uint32_t registry_take_thread_id(struct registry *registry);
void registry_return_thread_id(struct registry *registry, uint32_t id);
