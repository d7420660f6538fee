/* What a provider's records say about engines. Their meaning is taken from their names. */
#pragma once

#include "source/rings/records.h"
#include "source/source.h"

struct tasks;

enum tasks_origin { TASKS_OF_TEGRA, TASKS_OF_APPLICATIONS };

/* The thread that wrote an application's message. */
struct author {
	struct owner owner;
	uint32_t space; /* of its process's task keys and fences; Tegra's is 0 */
};

struct tasks *tasks_new(const struct context *context, const struct records *records,
			enum tasks_origin origin);
void tasks_free(struct tasks *tasks);
/* Whether messages of the type say anything about engines. */
bool tasks_use(const struct tasks *tasks, uint32_t type);
/* The message has all its type's fields. `author` is NULL for Tegra's. */
void tasks_add(struct tasks *tasks, const struct message *message, int64_t time_ns,
	       const struct author *author);
