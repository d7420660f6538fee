/*
 * Decides which inputs are of one run, and so share a timeline. One of them is the host, whose
 * clock the timeline has. The others are guests, whose times are moved by an offset.
 */
#pragma once

#include "base/arena.h"
#include "source/source.h"

struct aligned_input {
	/* Filled in by the caller. The stream is NULL for an input that has no time at all. */
	const char *name;
	const struct source *source;
	const struct provenance *provenance;
	size_t file; /* its number; an enclosure has that of the file that it lies in */
	struct packet first;

	enum { ROLE_APART, ROLE_HOST, ROLE_GUEST } role;
	bool for_certain; /* the user says so, or it is one file with the host */
	int64_t offset_ns;
	const char *note;   /* for the user, or NULL */
	const char *doubt;  /* the note, if it proves not to overlap after all */
	struct stream like; /* has the timebase and the clock to join */
	struct stand_in {
		const struct stream *key;
		struct stream *value;
	} * streams;
};

/* `inputs` is an stb_ds array. Notes and streams are made in the arena. */
int alignment_plan(struct aligned_input **inputs, const struct context *context,
		   struct arena *arena, struct error *error);
/* Gives the packet a stream that says where it belongs. */
void alignment_apply(struct aligned_input *input, struct packet *packet, struct arena *arena);
void aligned_input_free(struct aligned_input *input);

/* Whether a clock is near enough to the kernel log's for a companion to join it. */
bool clock_counts_from_boot(const char *clock);
