/*
 * Whole zstd frames; unpacker.h has streams. Frames in the formats before 1.0 are refused: no
 * writer makes them, and whether the library reads them depends on how it was built.
 */
#pragma once

#include <zstd.h>

#include "base/buffer.h"

/* Appends one frame, and returns its size. */
size_t zstd_pack(ZSTD_CCtx *compressor, struct text data, struct buffer *out);
/* For a trace, that takes a third less time and 60 % more room. */
size_t zstd_pack_in_haste(ZSTD_CCtx *compressor, struct text data, struct buffer *out);

bool zstd_starts_a_frame(struct text packed);
/* What the first frame unpacks to, ZSTD_CONTENTSIZE_UNKNOWN or ZSTD_CONTENTSIZE_ERROR. */
uint64_t zstd_stated_size(struct text packed);
/* Fails unless the frames unpack to exactly `size` bytes. */
bool zstd_unpack(ZSTD_DCtx *decompressor, struct text packed, char *out, size_t size);
