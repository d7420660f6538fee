/* Gathers the dumps in a kernel log's lines, and makes a packet of each. Start from { 0 }. */
#pragma once

#include "source/ttrace/ring.h"
#include "timeline/packet.h"

/* A dump is sorted whole, so one that is larger than this is taken in parts. */
#define DUMP_MAX_SIZE (2 * MIB)

struct ring_dump {
	struct buffer runs;
	unsigned damage; /* a bit for each kind */
};

struct dump_log {
	struct ring_block block;
	bool in_block;
	size_t bytes_due; /* what the block's next line should announce; unknown after a title */
	bool dated;
	double dated_s; /* the logger's time on the latest line of a dump */
	bool found;	/* there has been such a line */
	struct ring_dump growing;
	struct ring_dump finished;
};

void dump_log_free(struct dump_log *log);

/* Either may finish a dump, whose packets must be taken before the next call. */
void dump_log_read(struct dump_log *log, struct text line);
void dump_log_end_dump(struct dump_log *log);
/* Finishes a dump of one ring that was read from memory. */
void dump_log_add_image(struct dump_log *log, const struct ring_block *block, bool cut);

/* The finished dump's data, then its losses. The caller fills in the data's time. */
bool dump_log_take(struct dump_log *log, const struct stream *stream, struct packet *packet);

/* Whether the text holds a ring's title or data. */
bool log_shows_dump(struct text text);
