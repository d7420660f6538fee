/* What the objects of a Chrome JSON trace mean. Start from { translation }. */
#pragma once

#include "source/translated/translation.h"

enum object_key {
	KEY_PHASE,
	KEY_NAME,
	KEY_CATEGORY,
	KEY_TIME,
	KEY_DURATION,
	KEY_PID,
	KEY_TID,
	KEY_ID,
	KEY_SCOPE,
	KEY_INSTANT_SCOPE,
	KEY_CPU,
	KEY_STACK,
	KEY_PARENT,
	KEY_GIVEN_NAME, /* "name" among the arguments */
	OBJECT_KEYS,
};

enum { OBJECT_MAX_ARGUMENTS = 32 };

/* An event, a sample or a stack frame. Strings and numbers alike are text, empty if absent. */
struct object {
	struct text values[OBJECT_KEYS];
	bool has_global_id;    /* which pairs events across processes */
	size_t argument_count; /* of those that may be numbers; past the limit, they are left out */
	struct argument {
		struct text name, value;
	} arguments[OBJECT_MAX_ARGUMENTS];
};

struct objects {
	struct translation *translation;
	uint32_t phase_names[256];
	struct known_thread {
		int64_t pid, tid;
		uint32_t thread, process;
	} latest;
	struct open_track *open_tracks; /* stb_ds map of those that have had a begin */
	struct stack_frame *frames;	/* stb_ds map, by a hash of the id */
	struct waiting_sample *samples; /* that came before the frames */
	struct buffer name;
};

void objects_add_event(struct objects *objects, const struct object *object);
void objects_add_frame(struct objects *objects, const struct object *object);
void objects_add_sample(struct objects *objects, const struct object *object);
/* Begins or ends may be missing here. */
void objects_interrupt(struct objects *objects);
/* The file has ended. */
void objects_close(struct objects *objects);
