/* A profile in pprof's format: profile.proto, packed with gzip. */
#pragma once

#include <zlib.h>

#include "output/encode/writer.h"
#include "output/profile/stack_counts.h"

struct pprof {
	struct stack_counts counts;
	const struct pipeline *pipeline;
	struct writer *writer;
	struct buffer message; /* not yet packed */
	z_stream packer;
	uint64_t string_count;
	/* What has been written, by address, with its number in the profile; stb_ds maps. */
	struct pprof_entry {
		const void *key;
		uint64_t value;
	} * strings, *mappings, *functions;
};

/* `event` is NULL for the main one. */
void pprof_begin(struct pprof *self, struct pipeline *pipeline, const char *event,
		 struct writer *writer);
/* Writes nothing if there was no sample. */
void pprof_end(struct pprof *self);
