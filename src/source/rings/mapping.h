/* An eventlib region whose writer is running, and whose file may shrink or vanish at any time. */
#pragma once

#include "base/buffer.h"
#include "source/rings/ring.h"
#include "timeline/packet.h"

struct live_ring {
	struct ring ring; /* its fixed facts; `data` is not set */
	uint32_t offset;  /* of its slice */
	/* Where the last reading ended. */
	uint16_t lap;
	uint32_t end;
	uint64_t sequence;
};

/* Start from { 0 }. */
struct mapping {
	const char *base;
	size_t size;
	struct live_ring *rings; /* stb_ds array */
};

/* Where a mapping's messages go. */
struct destination {
	const struct stream *stream;
	const char *writer;   /* its name, for losses */
	const char *overflow; /* why overwritten messages are lost, and the remedy */
	/* If not empty, starts each packet, followed by the u64 number of its first message. */
	struct text heading;
};

/* Serves any number of mappings, and finds the pace at which none overflows. Start from { 0 }. */
struct drain {
	struct buffer copy;
	struct message *messages;
	struct buffer packet;
	double fullest; /* the largest share of a ring that was new in this round */
	int64_t round_ns;
	int64_t pause_ns;
};

int mapping_open(struct mapping *mapping, int fd, uint64_t size, struct drain *drain,
		 struct error *error);
void mapping_close(struct mapping *mapping);

/* These three return false if the file has shrunk. */
bool mapping_load(const struct mapping *mapping, size_t offset, uint64_t *word);
/* What the rings hold by now will be neither delivered nor counted as lost. */
bool mapping_skip_history(struct mapping *mapping);
/* Sends the new messages, and the exact number of those that it came too late for. */
bool mapping_drain(struct mapping *mapping, struct drain *drain,
		   const struct destination *destination, struct packet_sink *sink);

void destination_lose(const struct destination *destination, struct packet_sink *sink,
		      uint64_t records, const char *reason);

/* For writers that may burst at any time. */
#define DRAIN_ALERT_PAUSE_NS (20 * NS_PER_MS)

/* Ends the round that began at `now_ns`, and returns when the next is due. */
int64_t drain_next_round(struct drain *drain, int64_t now_ns, int64_t longest_pause_ns);
/* For a new ring, whose rate is not known yet. */
void drain_hurry(struct drain *drain);
void drain_free(struct drain *drain);
