#include "base/zstd_frames.h"

enum { LEVEL = 1 };

size_t zstd_pack(ZSTD_CCtx *compressor, struct text data, struct buffer *out)
{
	size_t room = ZSTD_compressBound(data.size);
	size_t size = ZSTD_compressCCtx(compressor, buffer_reserve(out, room), room, data.data,
					data.size, LEVEL);

	if (ZSTD_isError(size))
		out_of_memory(); /* with this much room, nothing else can fail */
	out->size += size;
	return size;
}

static bool starts_a_frame(struct text packed)
{
	uint32_t magic = cursor_u32(&(struct cursor){ packed });

	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

uint64_t zstd_stated_size(struct text packed)
{
	return starts_a_frame(packed) ? ZSTD_getFrameContentSize(packed.data, packed.size)
				      : ZSTD_CONTENTSIZE_ERROR;
}

bool zstd_unpack(ZSTD_DCtx *decompressor, struct text packed, char *out, size_t size)
{
	for (struct text rest = packed; rest.size;) {
		size_t frame;

		if (!starts_a_frame(rest))
			return false;
		frame = ZSTD_findFrameCompressedSize(rest.data, rest.size);
		if (ZSTD_isError(frame))
			return false;
		rest = text_after(rest, frame);
	}
	return ZSTD_decompressDCtx(decompressor, out, size, packed.data, packed.size) == size;
}
