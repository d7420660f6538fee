/* What the tracer keeps about one element, for as long as that lives. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

#include "socscope/tracer_messages.h"

enum { ELEMENT_MAX_ORIGINS = 256 };

enum role { ROLE_FILTER, ROLE_QUEUE, ROLE_SINK };

/* A buffer or a list of them, as it is pushed. */
struct parcel {
	uint32_t count; /* 0 for a pull */
	uint64_t key;	/* by which it is known again when it leaves an element */
	uint64_t pushed_ns;
	uint64_t origin_ns;
	uint64_t stamp_ns;
	uint64_t duration_ns;
};

struct queue_state {
	bool leaky;
	guint max_buffers;
	guint max_bytes;
	guint64 max_time;
	int64_t expected; /* the buffers that it would hold, had it dropped none */
	bool balanced;	  /* `expected` can be relied on */
	bool was_full;	  /* since it was last found to have dropped none */
	bool receiving;
	bool pushing;
	bool refused; /* its last push failed, so it may be throwing everything away */
	guint told_level;
	gint emptied; /* atomic */
};

/* These belong to the thread that pushes into the sink. */
struct sink_state {
	bool examined;
	bool polls_stats;   /* it drops late buffers, but posts no message */
	bool polls_dropped; /* it is an appsink that counts what its application missed */
	guint64 rendered;
	guint64 late;
	guint64 missed;
};

struct element {
	GstElement *object;
	enum role role;
	uint32_t id;
	uint32_t name_size;
	char name[TRACER_MAX_NAME];

	/* Atomic, because events and changes of state come with all sorts of locks held. */
	gint starts;	/* rises whenever its stream starts afresh */
	gint gets_qos;	/* a sink has told it how late its buffers are */
	gint throttled; /* ... or has asked it for fewer */
	gint counted;	/* its buffers are a frame stream */
	gint fed;	/* something pushes into it, so it is no source */
	gint passed;
	gint dropped;
	gint discarded; /* those, and the ones that it dropped on purpose */

	/* These belong to the thread that passes its buffers. */
	gint told_starts;
	bool untold;

	/* For the rest. No lock is taken under it but a queue's own, to read its properties. */
	GMutex lock;
	uint64_t examined_ns;
	uint32_t origin_count;
	struct origin {
		uint64_t key;
		uint64_t time_ns;
	} origins[ELEMENT_MAX_ORIGINS];
	struct queue_state queue;
	struct sink_state sink;
};

/* NULL for a bin, which only lends its pads. These hold it until element_release(). */
struct element *element_of_pad(GstPad *pad);
struct element *element_of_peer(GstPad *pad);
void element_release(struct element *element);
/* NULL unless buffers have come by. */
struct element *element_find(GstElement *object);

/* Whether it has such a property, and from the class of that name if one is given. */
bool element_has(const struct element *element, const char *property, GType type,
		 const char *class_name);
/* Properties may change at any time, and are too slow to read for each buffer. */
bool element_is_due_for_examination(struct element *element, uint64_t now_ns);

void element_remember(struct element *element, const struct parcel *parcel);
/* The origin of the latest parcel with that key, or TRACER_NO_TIME. */
uint64_t element_recall(struct element *element, uint64_t key);

/* Emits `fields`, and the element's name after them. */
void element_emit(const struct element *element, enum tracer_message type, const void *fields,
		  size_t size);
void element_pass(struct element *element, const struct parcel *parcel);
void element_drop(struct element *element, uint32_t count);
void element_stop(struct element *element);
