/* Turns items, in the order in which they were written, into spans, instants and samples. */
#pragma once

#include "source/ttrace/names.h"
#include "source/ttrace/order.h"

struct activity;

struct activity *activity_new(const struct outlet *outlet, struct names *names);
void activity_free(struct activity *activity);

/* Takes the latest dump's entries, repeats included, and then the time of its newest. */
void activity_add(struct activity *activity, const struct entry *entry);
void activity_end_dump(struct activity *activity, int64_t time_ns);
/* Nothing that follows continues what came before: ends the open spans as truncated. */
void activity_break(struct activity *activity);

struct owner owner_of_ring(int64_t pid);
