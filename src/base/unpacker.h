/* Streams of gzip, zstd and zlib data, a piece at a time. base/input.c puts files through it. */
#pragma once

#include "base/buffer.h"

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD, PACKING_ZLIB };

/* How many bytes tell a packing, and the start of each member or frame. */
enum { PACKING_MAGIC_SIZE = 4 };

bool packing_starts(enum packing packing, struct text data);
const char *packing_name(enum packing packing);

/* How packed data lies in a file. */
struct wrapping {
	enum packing packing;
	size_t preamble;  /* bytes before the packed data */
	size_t added_crs; /* that a terminal put before each LF of it */
};

struct wrapping wrapping_of(struct text head);

/* Against bombs. */
#define UNPACKS_TOO_FAR "it unpacks past the limit of 256 MiB plus 500 times its size"

static inline bool unpacks_too_far(uint64_t packed_size, uint64_t unpacked_size)
{
	return unpacked_size > 256 * MIB + 500 * packed_size;
}

struct unpacker;

struct unpacker *unpacker_new(enum packing packing);
void unpacker_free(struct unpacker *unpacker);

/*
 * Takes from the front of `packed`, and returns how much it wrote to `out`. Sets `damage`, after
 * which it must not be called again, to the library's reason.
 */
size_t unpacker_run(struct unpacker *unpacker, struct text *packed, char *out, size_t room,
		    const char **damage);
/* Whether a member or frame is open. If not, the data may end here, or another may start. */
bool unpacker_is_within(const struct unpacker *unpacker);

/* Appends all that the data unpacks to. Fails if it is damaged, or if `out` passes `limit`. */
bool unpack_whole(enum packing packing, struct text packed, size_t limit, struct buffer *out);
