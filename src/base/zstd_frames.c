#include "base/zstd_frames.h"

enum { LEVEL = 1, HASTY_LEVEL = -5, HASTY_SHORTEST_MATCH = 7 };

static size_t pack(ZSTD_CCtx *compressor, struct text data, int level, int shortest_match,
		   struct buffer *out)
{
	size_t room = ZSTD_compressBound(data.size), size;

	ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, shortest_match);
	size = ZSTD_compress2(compressor, buffer_reserve(out, room), room, data.data, data.size);
	if (ZSTD_isError(size))
		out_of_memory(); /* with this much room, nothing else can fail */
	out->size += size;
	return size;
}

size_t zstd_pack(ZSTD_CCtx *compressor, struct text data, struct buffer *out)
{
	return pack(compressor, data, LEVEL, 0, out);
}

size_t zstd_pack_in_haste(ZSTD_CCtx *compressor, struct text data, struct buffer *out)
{
	return pack(compressor, data, HASTY_LEVEL, HASTY_SHORTEST_MATCH, out);
}

bool zstd_starts_a_frame(struct text packed)
{
	uint32_t magic = cursor_u32(&(struct cursor){ packed });

	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

uint64_t zstd_stated_size(struct text packed)
{
	return zstd_starts_a_frame(packed) ? ZSTD_getFrameContentSize(packed.data, packed.size)
					   : ZSTD_CONTENTSIZE_ERROR;
}

bool zstd_unpack(ZSTD_DCtx *decompressor, struct text packed, char *out, size_t size)
{
	for (struct text rest = packed; rest.size;) {
		size_t frame;

		if (!zstd_starts_a_frame(rest))
			return false;
		frame = ZSTD_findFrameCompressedSize(rest.data, rest.size);
		if (ZSTD_isError(frame))
			return false;
		rest = text_after(rest, frame);
	}
	return ZSTD_decompressDCtx(decompressor, out, size, packed.data, packed.size) == size;
}
