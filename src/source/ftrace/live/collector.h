/* Live kernel events: the ring pages of a private instance, moved as they are. */
#pragma once

#include "source/source.h"

int ftrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error);
