/* gator's ftrace_* counters: a tracepoint's hits, one of its fields, or a number in its text. */
#pragma once

#include "source/tracepoints/router.h"

struct gator_counter;

void gator_counters_store(const struct catalog *catalog, struct buffer *layout);
/* Subscribes the catalog's and the layout's counters, and returns them as an stb_ds array. */
struct gator_counter **gator_counters_open(struct router *router);
void gator_counters_close(struct gator_counter **counters);
