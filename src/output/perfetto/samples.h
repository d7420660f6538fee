/* Stack samples, as those of Perfetto's own profiler. Start from { file }. */
#pragma once

#include "output/perfetto/packets.h"

struct perfetto_samples {
	struct perfetto_file *file;
	const struct sampled_event *event; /* Perfetto would add up those of several */
	bool left_out;
	uint64_t *counts; /* of that event so far, by CPU */

	/* What has been written. */
	bool *functions; /* by id */
	bool *stacks;
	struct {
		const char *key;
		uint64_t value;
	} * objects;
	struct owner *threads; /* some of them, by a hash of their id */
	struct buffer interned;
	struct buffer message;
};

void perfetto_samples_add(struct perfetto_samples *self, const struct event *event);
void perfetto_samples_free(struct perfetto_samples *samples);
