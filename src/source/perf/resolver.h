/* perf's PMUs, as `plan` sees them. */
#pragma once

#include "source/resolver.h"
#include "source/source.h"

struct resolver *perf_resolver_new(const struct context *context, struct error *error);
