/* What a provider's records say about engines. Their meaning is taken from their names. */
#pragma once

#include "catalog/provider.h"
#include "source/source.h"

struct tasks;

struct tasks *tasks_new(const struct context *context, const struct provider *provider,
			const struct outlet *outlet);
void tasks_free(struct tasks *tasks);
/* The payload is at least as long as the type's fields. */
void tasks_add(struct tasks *tasks, uint32_t type, const char *payload, int64_t time_ns);
