/* NVIDIA's eventlib region: a header, then rings whose messages can only be walked backwards. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#define REGION_MAGIC "ELWR"

enum { REGION_HEADER_SIZE = 24, REGION_MAX_RINGS = 12 };
/* Offsets in a ring's slice of the region. */
enum { RING_POSITION_OFFSET = 16, RING_SEQUENCE_OFFSET = 24, RING_DATA_OFFSET = 40 };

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
bool ring_position_is_sound(const struct ring *ring);

/*
 * Appends the messages of a ring at rest to an stb_ds array, oldest first. Returns false if it had
 * to search past damage.
 */
bool ring_read(const struct ring *ring, struct message **messages);
/*
 * The same for the messages between `floor` and `valid`, and those of the lap before that lie above
 * `older_floor`. It looks at no other data. The position must be sound.
 */
bool ring_read_laps(const struct ring *ring, uint32_t floor, uint32_t older_floor,
		    struct message **messages);
