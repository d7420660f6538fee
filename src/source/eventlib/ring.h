/* NVIDIA's eventlib region: a header, then rings whose messages can only be walked backwards. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define REGION_MAGIC "ELWR"

enum { REGION_HEADER_SIZE = 24, REGION_MAX_RINGS = 12 };
/* Offsets in a ring's slice of the region. */
enum { RING_POSITION_OFFSET = 16, RING_DATA_OFFSET = 40 };

struct region {
	uint32_t ring_count;
	uint32_t first_offset;
	uint32_t slice_size;
};

struct ring {
	struct text data; /* shorter than `length` in an image that was cut */
	uint32_t length;
	uint32_t max_payload;
	uint64_t next_sequence;
	uint16_t wraps;
	uint32_t reserve; /* the end of what the writer may be changing */
	uint32_t valid;	  /* the end of the newest whole message */
};

struct message {
	uint64_t ticks;
	uint64_t sequence;
	uint32_t type;
	struct text payload;
};

int region_open(struct region *region, struct text image, struct error *error);
/* The bytes that the header says the region has. */
uint64_t region_size(const struct region *region);

int ring_open(struct ring *ring, const struct region *region, uint32_t index, struct text image,
	      struct error *error);
void ring_set_position(struct ring *ring, uint64_t position);
/*
 * Appends the messages numbered above `after` to an stb_ds array, oldest first. `floor` is the
 * ring's `reserve` or, with a live writer, what that has become by the time the data was copied.
 * Returns false if it had to search past damage.
 */
bool ring_read(const struct ring *ring, uint32_t floor, uint64_t after, struct message **messages);
