/*
 * Events are all that analyses and outputs know. Each is delivered once it is complete, so they
 * come only roughly in order of time. Subjects and `const char *` names last as long as the
 * pipeline; everything else is valid only during delivery.
 */
#pragma once

#include "base/text.h"
#include "timeline/clock.h"
#include "timeline/fault.h"
#include "timeline/fence.h"
#include "timeline/frame.h"

enum event_kind {
	EVENT_RECORD = 1 << 0,
	EVENT_TASK = 1 << 1,
	EVENT_SPAN = 1 << 2,
	EVENT_INSTANT = 1 << 3,
	EVENT_SAMPLE = 1 << 4,
	EVENT_FRAME = 1 << 5,
	EVENT_LOSS = 1 << 6,
	EVENT_NOTE = 1 << 7,
	EVENT_THREAD = 1 << 8,
	EVENT_STALL = 1 << 9,
	EVENT_STACK = 1 << 10,
	EVENT_TRANSFER = 1 << 11,
	EVENT_TALLY = 1 << 12,
};

enum field_type {
	FIELD_NULL,
	FIELD_UNSIGNED,
	FIELD_HEX, /* unsigned, and read best in hexadecimal */
	FIELD_SIGNED,
	FIELD_REAL,
	FIELD_TEXT,
	FIELD_BYTES,
	FIELD_ARRAY, /* little-endian integers in `bytes`, each of `element_size` */
};

struct field {
	struct text name;
	enum field_type type;
	uint8_t element_size;
	bool element_signed;
	union {
		uint64_t number;
		int64_t signed_number;
		double real;
		struct text bytes;
	};
};

static inline struct field field_unsigned(const char *name, uint64_t number)
{
	return (struct field){ text_of(name), FIELD_UNSIGNED, .number = number };
}

static inline struct field field_text(const char *name, struct text text)
{
	return (struct field){ text_of(name), FIELD_TEXT, .bytes = text };
}

/* A vendor's or the kernel's record, decoded but not interpreted. */
struct record {
	const char *name;  /* NULL for a type that no description names */
	uint64_t raw_time; /* in the source's own ticks */
	int cpu;	   /* or -1 */
	const struct field *fields;
	size_t field_count;
};

enum task_state {
	TASK_COMPLETE,	  /* has a begin and an end */
	TASK_SUBMIT_ONLY, /* the engine logged nothing more */
	TASK_TRUNCATED,	  /* lacks its begin or its end */
};

static inline const char *task_state_name(enum task_state state)
{
	if (state == TASK_COMPLETE)
		return "complete";
	return state == TASK_SUBMIT_ONLY ? "submit_only" : "truncated";
}

struct task_phase {
	const char *name;
	int64_t begin_ns;
	int64_t end_ns;
};

struct task_wait {
	struct fence fence;
	/* The task that signals the fence; 0 and NULL if it was not seen. */
	uint64_t task_id;
	const struct engine *engine;
	int64_t signalled_ns;
};

enum { TASK_MAX_PHASES = 256, TASK_MAX_WAITS = 8 };

/* Work on an engine. Any of its times may be TIME_UNKNOWN. The event's time is the last known. */
struct task {
	uint64_t id; /* from 1, unique in the pipeline */
	const struct engine *engine;
	uint32_t unit;	  /* which of the engine's units ran it */
	const char *name; /* or NULL */
	struct owner owner;
	struct fence fence; /* the one that identifies it, if has_fence */
	bool has_fence;
	enum task_state state;
	int64_t submit_ns;
	int64_t begin_ns;
	int64_t end_ns;
	uint8_t wait_count;
	struct task_wait waits[TASK_MAX_WAITS];
	struct task_phase *phases; /* stb_ds array */
};

/* The earliest and the latest of a task's submit, begin and end. */
static inline int64_t task_first_ns(const struct task *task)
{
	const int64_t times[] = { task->submit_ns, task->begin_ns, task->end_ns };
	int64_t first = TIME_UNKNOWN;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (times[i] != TIME_UNKNOWN && (first == TIME_UNKNOWN || times[i] < first))
			first = times[i];
	return first;
}

static inline int64_t task_last_ns(const struct task *task)
{
	return MAX(task->submit_ns, MAX(task->begin_ns, task->end_ns));
}

/* When its fences let it run, from its submit to its begin; TIME_UNKNOWN if any of these is. */
static inline int64_t task_ready_ns(const struct task *task)
{
	int64_t ready_ns = task->submit_ns;

	if (time_between(task->submit_ns, task->begin_ns) == TIME_UNKNOWN)
		return TIME_UNKNOWN;
	for (size_t i = 0; i < task->wait_count; i++) {
		if (task->waits[i].signalled_ns == TIME_UNKNOWN)
			return TIME_UNKNOWN;
		ready_ns = MAX(ready_ns, task->waits[i].signalled_ns);
	}
	return MIN(ready_ns, task->begin_ns);
}

/* CPU-side activity from `begin_ns` to the event's time; never engine time. Also an instant. */
struct span {
	const char *name;
	int64_t begin_ns;
	bool truncated;		   /* one end was not seen, so the duration means nothing */
	const struct fault *fault; /* that an instant stands for, or NULL */
	/* An arrow runs from a span's `flow_out` to the span with that `flow_in`; 0 is none. */
	uint64_t flow_out;
	uint64_t flow_in;
	/* If it is an element of a pipeline at work: which, and how long it waited for others. */
	const char *element;
	int64_t nested_ns;
	const char *track; /* the one of its process that it lies on; NULL for its thread's */
	bool as_thread;	   /* that track stands for a thread whose id is no number, or is taken */
};

/* A reading that ends at the event's time. */
struct sample {
	const struct series *series;
	/* The stretch that an amount or a mean level covers; TIME_UNKNOWN for a single moment. */
	int64_t begin_ns;
	double value;	    /* the amount, the level or the mean; NAN if unknown */
	const char *reason; /* why it is unknown, with the remedy if there is one */
	bool impossible;    /* ... because the device gave nonsense, which `reason` quotes */
	/*
	 * Covers part of what a later sample sums up; outputs call it a "glimpse". Charts draw
	 * these, and they give a level its extremes, but totals and means ignore them.
	 */
	bool partial;
	double divisor; /* of a partial ratio: its weight in that later one, or NAN */
	/* An estimate from `observed_ns` of its stretch, within `ci95` (NAN if that is unknown). */
	bool estimated;
	int64_t observed_ns;
	double observed_share; /* in its place, if the stretch is unknown */
	double ci95;
	/*
	 * One of many short estimates of an amount, which add up. It may stand for any part of its
	 * stretch, and may be 0 or less. `bias95` is the part of `ci95` that all of them share.
	 */
	bool slice;
	double bias95;
	double excess; /* what sample_capped() took off: it counts in means, and nowhere else */
	/* Distributions only. */
	uint64_t count;
	double variance;
	double minimum;
	double maximum;
};

/* A slice, or a load that was observed throughout its stretch, may stand for any part of it. */
static inline bool sample_is_divisible(const struct sample *sample)
{
	return sample->slice || (sample->begin_ns != TIME_UNKNOWN && !sample->estimated &&
				 series_measures(sample->series, "load"));
}

/* A load passes 100 % only by work that was done before its stretch, and booked late. */
static inline struct sample sample_capped(struct sample load)
{
	if (load.value > 100) {
		load.excess += load.value - 100;
		load.value = 100;
	}
	return load;
}

/* Data that the event's owner asked a disk to move. */
struct transfer {
	enum transfer_kind {
		TRANSFER_READ,
		TRANSFER_WRITE,
		TRANSFER_TO_CACHE, /* an estimate of what the kernel is left to write back */
	} kind;
	const char *disk;
	uint64_t bytes;
};

struct loss {
	uint64_t records; /* 0 if the number is unknown */
	const char *reason;
};

/* How many events of one kind an input held, and whether any output makes use of them. */
struct event_tally {
	const char *name;
	uint64_t count;
	bool used;
};

struct event {
	enum event_kind kind;
	int64_t time_ns; /* TIME_UNKNOWN only for a loss, note or tally */
	const char *source;
	const char *input;
	const struct timeline *timeline;
	struct owner owner;
	union {
		struct record record;
		const struct task *task;
		struct span span;
		struct sample sample;
		struct {
			const struct frame *frame;
			const struct stall *stall;
			const struct explanation *explanation; /* of either */
		};
		const struct thread_interval *interval;
		struct stack_sample stack;
		struct transfer transfer;
		struct loss loss;
		const char *note;
		struct event_tally tally;
	};
};

/* Receives the kinds of event that it names; decoders skip the work for kinds nobody wants. */
struct consumer {
	unsigned kinds;
	void (*consume)(struct consumer *consumer, const struct event *event);
	bool needs_no_causes; /* of its frames, which saves following every thread */
};
