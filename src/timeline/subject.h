/*
 * What events are about. A decoder fills in a template and gets the lasting copy from its outlet.
 * Each kind is numbered from 0, so analyses keep their state in arrays.
 */
#pragma once

#include "base/text.h"

struct timeline;

/* Filled in by the outlet. */
struct subject {
	uint32_t id;
	const char *source;
	const struct timeline *timeline;
};

/* Hardware that runs tasks. */
struct engine {
	struct subject subject;
	const char *name;
	const char *method; /* how its times were obtained, in a few words */
	bool estimated;	    /* begin and end are inferred, not reported by the engine */
	uint32_t capacity;  /* units that work side by side; 0 counts as 1, and it may be raised */
	/* The device that has its clock, as counters name it in `engine` or a label; or NULL. */
	const char *part_of;
	const char *device; /* the kernel's name for that, if it is known */
	bool exhaustive;    /* every job of the hardware is a task, so their time is its load */
};

/* Whether they are parts of the same device. */
static inline bool engines_are_one(const struct engine *a, const struct engine *b)
{
	return a->part_of && a->part_of == b->part_of && a->device == b->device;
}

/* A device's sequence of video frames. */
struct frame_stream {
	struct subject subject;
	const char *name;
	const char *kind;   /* "camera", "display" or "pipeline" */
	const char *driver; /* or NULL */
	uint32_t buffers;   /* in its pool; 0 while that is unknown */
	bool gaps_in_doubt; /* a loss was told only after gaps within it had been emitted */
	bool from_firmware; /* which shows no buffers */
	bool judged;	    /* its compositor says which frames were late */
	double refresh_ns;  /* between a display's vblanks; 0 while that is unknown */
};

static inline bool stream_is_camera(const struct frame_stream *stream)
{
	return same_string(stream->kind, "camera");
}

static inline bool stream_is_display(const struct frame_stream *stream)
{
	return same_string(stream->kind, "display");
}

static inline bool stream_is_pipeline(const struct frame_stream *stream)
{
	return same_string(stream->kind, "pipeline");
}

enum series_kind {
	SERIES_AMOUNT,	     /* how much happened in a stretch of time: bytes, cycles, frames */
	SERIES_LEVEL,	     /* how things stand: a clock, a load, a queue's depth */
	SERIES_DISTRIBUTION, /* summaries of many measurements */
};

static inline const char *series_kind_name(enum series_kind kind)
{
	return kind == SERIES_AMOUNT ? "amount" : kind == SERIES_LEVEL ? "level" : "distribution";
}

struct label {
	const char *key; /* NULL ends the list */
	const char *value;
};

enum { SERIES_MAX_LABELS = 5 };

/* How a description asks for a series to be drawn, in gator's words. NULL and 0 leave it open. */
struct chart_hints {
	const char *title;	 /* series with one title share a chart */
	const char *rendering;	 /* filled, line, bar */
	const char *composition; /* stacked, overlay, log10 */
	const char *display;	 /* accumulate, hertz, average, maximum, minimum */
	uint32_t colour;	 /* 0xRRGGBB */
};

/*
 * One counter or metric. The name and the labels together identify it.
 *
 * A transient one, such as a process's, may end. Its memory and its subject.id then go to another,
 * so whoever keeps it compares `serial`, or takes a copy: see series_copy.h.
 */
struct series {
	struct subject subject;
	uint64_t serial; /* filled in by the outlet: unique in the pipeline, and never 0 */
	const char *name;
	struct label labels[SERIES_MAX_LABELS];
	enum series_kind kind;
	const char *engine;   /* what it measures, as people call it; or NULL */
	const char *quantity; /* load, frequency, temperature, power, bandwidth...; or NULL */
	const char *unit;     /* a base unit (bytes, Hz, W, C, %, ns) or what is counted; or NULL */
	const char *method;
	const char *description;
	const char *engine_class; /* see catalog/engine_class.h; or NULL */
	double peak;	/* the highest possible level, or rate of an amount; 0 if unknown */
	bool held;	/* a level that is reported when it changes, and holds until then */
	bool aggregate; /* includes other series of its quantity, so must not be added to them */
	bool transient;
	struct chart_hints hints;
};

/* NULL if the series has no such label. */
static inline const char *series_label(const struct series *series, const char *key)
{
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		if (strcmp(series->labels[i].key, key) == 0)
			return series->labels[i].value;
	return NULL;
}

static inline bool series_measures(const struct series *series, const char *quantity)
{
	return same_string(series->quantity, quantity);
}
