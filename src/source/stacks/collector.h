#pragma once

#include "source/source.h"

int stacks_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error);
