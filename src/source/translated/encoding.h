/*
 * How the traces of other viewers travel as packets, once an importer has put them in order.
 *
 * An entry is a type byte, a count byte, that many varints, and then bytes. Varints that are left
 * out are 0. The layout is a run of entries, each after its varint size; it defines the names,
 * tracks, kinds and stacks that others refer to, and each of these is numbered from 1, with 0 for
 * none. In a packet, each entry comes after two varints: its time less the packet's, and its size.
 */
#pragma once

#include "base/varint.h"
#include "timeline/clock.h"

#define TRANSLATED_ENCODING "translated/1"

enum {
	TRANSLATED_MAX_NAMES = 65536,
	TRANSLATED_MAX_TRACKS = 131072,
	TRANSLATED_MAX_KINDS = 1024,
	TRANSLATED_MAX_FIELDS = 32,
	TRANSLATED_MAX_STACKS = 262144,
};

enum entry_type {
	/* In the layout. */
	ENTRY_NAME,    /* the bytes */
	ENTRY_TRACK,   /* the members of struct track_definition */
	ENTRY_KIND,    /* of tracepoint: name, system, format; then its fields' names as varints */
	ENTRY_STACK,   /* caller, function, object, whether in the kernel */
	ENTRY_TALLY,   /* name, count, whether used */
	ENTRY_DEVICES, /* a layout of source/tracepoints/ */

	/* In packets. Whatever lasts for a time lies at its end. */
	ENTRY_MARKER, /* track, enum marker_kind, name, cookie */
	ENTRY_SPAN,   /* track, name, duration, time in nested spans, whether truncated */
	ENTRY_VALUE,  /* track, a double */
	ENTRY_SAMPLE, /* track, stack, CPU + 1, the name of the event that was sampled */
	ENTRY_FRAME, /* track, the owner's track, sequence, duration, enum frame_outcome, the number
			of the display's frame */
	ENTRY_TASK,  /* track, id, name, the owner's track, unit; how long before it was submitted,
			began and ended, each + 1; the fence's context + 1 and value; then as
			varints, twice the id of each arrow, + 1 if it starts here */
	ENTRY_PHASE, /* track, the task's id, name, duration, whether truncated */
	ENTRY_HIT,   /* kind, CPU, thread + 1, flags + 1; then for each field an enum field_type
			byte and, unless that is null, a varint or delimited text */
	/* These two leave out the current thread, which is the one that last switched in. */
	ENTRY_SWITCH, /* kind, CPU, the next thread's id, priority and name, the state left */
	ENTRY_WAKING, /* kind, CPU, the woken thread's id, priority and name, its CPU, flags + 1 */
	ENTRY_LOST,   /* CPU, for how long its events are missing from here on */
	ENTRY_STATE,  /* a thread's track, the enum thread_state that it enters off any CPU */
	ENTRY_MOMENT, /* nothing: the trace covers this time */
};

enum { ENTRY_MAX_NUMBERS = 12 };

struct entry {
	enum entry_type type;
	uint64_t numbers[ENTRY_MAX_NUMBERS];
	struct text bytes;
};

/* The `numbers, count` arguments of the functions that write an entry. */
#define NUMBERS(...)                                                                               \
	(const uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t)

static inline void entry_put(struct buffer *out, enum entry_type type, const uint64_t *numbers,
			     size_t count, struct text bytes)
{
	char *start = buffer_reserve(out, 2 + count * VARINT_MAX_SIZE), *at = start;

	*at++ = type;
	*at++ = (char)count;
	for (size_t i = 0; i < count; i++)
		at += store_varint(at, numbers[i]);
	out->size += at - start;
	buffer_put_text(out, bytes);
}

/* Takes an entry that comes after its size. Returns false if it is damaged. */
static inline bool entry_take(struct cursor *entries, struct entry *entry)
{
	struct cursor body = { cursor_delimited(entries) };
	size_t count;

	entry->type = cursor_u8(&body);
#pragma GCC unroll 16
	for (size_t i = 0; i < ENTRY_MAX_NUMBERS; i++)
		entry->numbers[i] = 0; /* several times faster than the compiler's memset() */
	count = cursor_u8(&body);
	for (size_t i = 0; i < MIN(count, ENTRY_MAX_NUMBERS); i++)
		entry->numbers[i] = cursor_varint(&body);
	entry->bytes = body.rest;
	return !body.overrun && count <= ENTRY_MAX_NUMBERS;
}

/* A number as a length of time that can be added to any time. */
static inline int64_t entry_length(uint64_t number)
{
	return MIN(time_clamp(number), TIME_LIMIT / 2);
}

enum track_type {
	TRACK_OF_SLICES, /* of no one thread; with no name, each slice names its own */
	TRACK_OF_THREAD,
	TRACK_OF_PROCESS,
	TRACK_OF_LEVELS, /* each value holds until the next */
	TRACK_OF_STEPS,	 /* each is a change of such a level */
	TRACK_OF_TOTALS, /* each is a running total, whose rate is the level */
	TRACK_OF_TASKS,
	TRACK_OF_FRAMES,
	TRACK_OF_MEANS, /* each value is the level since the one before */
};

/* A row of the trace, as the viewer that it was made for would show it. */
struct track_definition {
	/* These tell it from others, but for the name of a thread or a process. */
	struct track_identity {
		uint32_t type;
		uint32_t parent; /* which has its process, if `pid` is PID_UNKNOWN */
		int64_t pid;
		int64_t tid;
		uint32_t name;
		uint32_t lane; /* keeps namesakes apart */
	} identity;
	/* Names, as in struct series and struct engine. */
	uint32_t unit, quantity, engine, method;
	bool estimated;
	double scale; /* of its values; 0 counts as 1 */
};
