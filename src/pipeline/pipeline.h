/* Takes packets, from files or devices alike, and delivers their events to consumers. */
#pragma once

#include "pipeline/filter.h"
#include "source/source.h"

#define PIPELINE_MAX_LAYOUTS_SIZE (128 * MIB)
#define PIPELINE_MAX_MEMORY (1024 * MIB)

enum { PIPELINE_MAX_STREAMS = 1024, PIPELINE_MAX_TIMELINES = 256 };

struct pipeline;

/* One source's share of an input. */
struct pipeline_input {
	const char *name;
	const char *source;
	const struct timeline *timeline; /* NULL if the input held nothing */
};

/*
 * Adds to events on their way to the consumers. It comes before the filter, since what explains an
 * event may lie outside the part that is shown.
 */
struct annotator {
	unsigned kinds; /* that it adds to */
	unsigned needs; /* other kinds that it must observe for that */
	void (*observe)(struct annotator *annotator, const struct event *event);
	/* Returns the event, or a fuller copy that is valid until the next call. */
	const struct event *(*annotate)(struct annotator *annotator, const struct event *event);
	void (*close)(struct annotator *annotator);
};

/* Takes the annotator over. */
struct pipeline *pipeline_new(const struct context *context, struct filter filter,
			      struct annotator *annotator);
/* Frees what only further events would need. The subjects and names stay. */
void pipeline_retire(struct pipeline *pipeline);
/* Frees the subjects and names of its events too. Its streams must still be valid. */
void pipeline_free(struct pipeline *pipeline);

/* Before the first packet. The consumer stays the caller's. */
void pipeline_subscribe(struct pipeline *pipeline, struct consumer *consumer);
/* Inputs are numbered from 0. `source` is the one that reads it, or "live". */
void pipeline_add_input(struct pipeline *pipeline, const char *name, const char *source);

/* Fails only if the packet's stream cannot be decoded at all. */
int pipeline_push(struct pipeline *pipeline, size_t input, const struct packet *packet,
		  struct error *error);
/* Ends a period at the latest time seen, so that its estimates are delivered. */
void pipeline_flush(struct pipeline *pipeline);
/* After the last packet: delivers all that was held back. */
void pipeline_finish(struct pipeline *pipeline);

/* An stb_ds array, for the caller to free. */
struct pipeline_input *pipeline_inputs(const struct pipeline *pipeline);
/* The first timeline that has started, or NULL. */
const struct timeline *pipeline_timeline(const struct pipeline *pipeline);
const struct filter *pipeline_filter(const struct pipeline *pipeline);
struct catalog *pipeline_catalog(const struct pipeline *pipeline);
uint64_t pipeline_loss_count(const struct pipeline *pipeline);
