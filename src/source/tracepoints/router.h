/*
 * Hands tracepoint hits to the interpreters that give them a meaning, in the same shape whether
 * they come from ring pages or from text. A new interpreter is a file and a line in router.c.
 */
#pragma once

#include "source/source.h"

enum { HIT_MAX_FIELDS = 16 };

struct wanted_field {
	const char *name;  /* in the event's format; NULL ends a list */
	const char *label; /* in its text, if that differs */
	bool bare_hex;	   /* the text is hexadecimal with no 0x, as pointers are */
};

struct hit {
	const char *system; /* NULL in text, which does not say */
	int64_t time_ns;
	struct owner owner;
	/* In the order asked for; FIELD_NULL if absent. Text may hold a name for a number. */
	struct field fields[HIT_MAX_FIELDS];
	struct text line; /* in text only: all that follows the event's name */
};

static inline bool hit_has_number(const struct hit *hit, size_t field)
{
	enum field_type type = hit->fields[field].type;

	return type == FIELD_UNSIGNED || type == FIELD_SIGNED || type == FIELD_HEX;
}

/* 0 if the field is no number. */
static inline uint64_t hit_number(const struct hit *hit, size_t field)
{
	return hit_has_number(hit, field) ? hit->fields[field].number : 0;
}

/* Empty if the field is no text. */
static inline struct text hit_text(const struct hit *hit, size_t field)
{
	return hit->fields[field].type == FIELD_TEXT ? hit->fields[field].bytes : text_of("");
}

struct subscription {
	const char *system; /* for switching the event on; hits are matched by name alone */
	const char *event;
	const struct wanted_field *fields;
	void (*handle)(void *state, const struct hit *hit);
	void *state;
	const bool *awake; /* if set, hits are skipped cheaply while it is false */
};

struct router;

/* Only `close` is needed. */
struct interpreter {
	/*
	 * Events between these times are missing; with TIME_UNKNOWN, nothing says where. This may
	 * be told late, but before they settle.
	 */
	void (*lose)(struct interpreter *interpreter, int64_t from_ns, int64_t to_ns);
	/* Every loss before this time has been told. TIME_LIMIT ends the trace. */
	void (*settle)(struct interpreter *interpreter, int64_t time_ns);
	void (*close)(struct interpreter *interpreter);
};

struct router {
	const struct context *context;
	const struct outlet *outlet; /* NULL for a router that only lists its subscriptions */
	struct text layout;	     /* the stream's, if it has one */
	struct threads *threads;
	struct subscription *subscriptions; /* stb_ds array, fixed once the router is made */
	struct interpreter **interpreters;
};

struct router *router_new(const struct context *context, const struct outlet *outlet,
			  struct text layout);
void router_free(struct router *router);
void router_subscribe(struct router *router, struct subscription subscription);
/* The subscriptions to an event, as an stb_ds array for the caller to free. */
const struct subscription **router_match(const struct router *router, const char *event);
void router_lose(struct router *router, int64_t from_ns, int64_t to_ns);
void router_settle(struct router *router, int64_t time_ns);

static inline bool subscription_is_awake(const struct subscription *subscription)
{
	return !subscription->awake || *subscription->awake;
}

/* Each subscribes to its events. */
struct interpreter *threads_open(struct router *router);
struct interpreter *fences_open(struct router *router);
struct interpreter *v4l2_open(struct router *router);
struct interpreter *roles_open(struct router *router);
struct interpreter *tegra_jobs_open(struct router *router);
struct interpreter *tegra_camera_open(struct router *router);
