/* What the commands that read files share: their options, their inputs, and a pass over them. */
#pragma once

#include "analysis/report.h"
#include "cli/command.h"
#include "pipeline/merge.h"
#include "pipeline/pipeline.h"

struct reading {
	struct invocation *invocation;
	struct filter filter;
	const struct source *forced_source;
	bool strict;
	bool whole;
	struct excerpt *excerpt; /* of a long capture, for --time; or NULL */
	/* Set before reading_open() to allow more than one pass, even over a pipe. */
	bool repeatable;
	/* If set, is called after each packet, and ends the pass by returning false. */
	bool (*after_packet)(struct reading *reading, const struct packet *packet);
	void *user; /* for after_packet */

	struct reading_file {
		struct input *input;
		const struct source *source;
	} * files;
	struct reading_pass {
		struct merge *merge;
		struct pipeline *pipeline;
	} * passes;
};

/* Before invocation_parse(). */
void reading_init(struct reading *reading, struct invocation *invocation);
/* Opens and recognises the files. Exits if there are none. */
int reading_open(struct reading *reading, char **paths, size_t count, struct error *error);
/* Also frees every pass's pipeline. */
void reading_close(struct reading *reading);

/* Begins a pass from the start of the files. Subscribe to its pipeline, then run it. */
struct pipeline *reading_begin(struct reading *reading, struct error *error);
int reading_run(struct reading *reading, struct error *error);
/* A whole pass through the analyses. The report must be freed before reading_close(). */
struct report *reading_report(struct reading *reading, int64_t deadline_ns, struct error *error);
/* STATUS_FAILED, with a message, if data was lost under --strict. */
int reading_status(const struct reading *reading);
