/* Hands one stream's tracepoint hits to the translators that give them a meaning. */
#pragma once

#include "source/source.h"
#include "source/tracepoints/hit.h"
#include "timeline/system_event.h"

/* Hits are matched by name alone, since text does not give an event's system. */
struct subscription {
	const char *event;
	const struct wanted_field *fields;
	void (*handle)(void *state, const struct hit *hit);
	void *state;
};

/* The state of a translator that has any. Only `close` is needed. */
struct translator {
	/* For one that feeds the task tracker itself: events are missing up to this time. */
	void (*lose)(struct translator *translator, int64_t until_ns);
	/* Every hit up to this time has been told. */
	void (*advance)(struct translator *translator, int64_t time_ns);
	void (*close)(struct translator *translator);
};

struct router {
	const struct context *context;
	const struct outlet *outlet;
	struct text layout; /* the stream's, if it has one */
	size_t sorter_stream;
	int64_t watermark_ns;
	struct subscription *subscriptions; /* stb_ds array, fixed before the first hit */
	struct translator **translators;
	struct {
		const char *key; /* an interned name */
		const struct camera_driver *value;
	} * camera_drivers;
};

/* For containers. tracepoints_open() makes a router that has every translator. */
struct router *router_new(const struct context *context, const struct outlet *outlet,
			  struct text layout);
void router_free(struct router *router);
/* The subscriptions to an event, as an stb_ds array for the caller to free. */
const struct subscription **router_match(const struct router *router, const char *event);
/*
 * Events of a CPU, or of EVERY_CPU, are missing between these times. With TIME_UNKNOWN for both,
 * nothing says where.
 */
void router_lose(struct router *router, int32_t cpu, int64_t from_ns, int64_t to_ns);
/* Every hit and loss up to this time has been told. */
void router_advance(struct router *router, int64_t watermark_ns);

/* For translators. */
void router_subscribe(struct router *router, struct subscription subscription);
void router_keep(struct router *router, struct translator *translator);
/* A system event at the hit's time and place, whose own part the caller fills in at once. */
struct system_event *router_push(const struct router *router, enum system_event_kind kind,
				 const struct hit *hit);
/* The hit lacks a field that is needed, so it counts as lost. */
void router_reject(struct router *router, const struct hit *hit, const char *what);
