/* Has the GStreamer of the programs that socscope starts load the tracer. */
#pragma once

#include "base/error.h"
#include "base/root.h"

/* Start from { 0 }. */
struct tracer {
	char *folder; /* NULL unless it is offered */
	char *link;
};

/* Adds it to this process's environment, if it is installed. Call it before any thread starts. */
int tracer_offer(struct tracer *tracer, const struct root *root, struct error *error);
void tracer_withdraw(struct tracer *tracer);
