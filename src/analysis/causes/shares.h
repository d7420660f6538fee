/* A thread's time, summed up by what it went to. Start from { 0 }. */
#pragma once

#include "analysis/causes/lookback.h"

struct stretch {
	struct range time;
	int64_t tid; /* of the link's thread just then */
};

struct share {
	/* In a wait, its thread is the one that was waited for. */
	struct link link;
	struct stretch *stretches; /* stb_ds array */
	int64_t burst_ns; /* of a usual share: how much more it has taken in a frame, twice */
};

struct shares {
	struct share *list; /* stb_ds array */
	int64_t idle_ns;    /* waiting for the stream's own next frame, which is never a fault */
};

/* Adds `ns` of the time within `range`. */
void shares_add(struct shares *shares, const struct link *link, struct range range, int64_t ns);
/* NULL if there is none of its sort. */
const struct share *shares_find(const struct shares *shares, const struct link *link);
int64_t shares_total(const struct shares *shares, enum link_kind kind);
void shares_free(struct shares *shares);

/* Whether two links of one kind lay the time at the same door, if in different places. */
bool same_party(const struct link *a, const struct link *b);
/* Whether two threads' names differ at most in a number at the end, as a pool's do. */
bool same_stem(const char *a, const char *b);
/*
 * Whether the waiter's waits for the thread count with those for others of its stem. Threads that
 * merely inherit the waiter's name have different jobs, unless they are made for one each.
 */
bool is_pooled(const struct past *thread, struct owner waiter);
