#define ZLIB_CONST
#include <ctype.h>
#include <zlib.h>

#include "base/unpacker.h"
#include "base/zstd_frames.h"

enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };

struct unpacker {
	ZSTD_DCtx *zstd; /* NULL for the other two */
	z_stream zlib;
	bool within;
};

bool packing_starts(enum packing packing, struct text data)
{
	switch (packing) {
	case PACKING_GZIP:
		return text_starts(data, "\x1f\x8b\x08");
	case PACKING_ZSTD:
		return zstd_starts_a_frame(data);
	case PACKING_ZLIB:
		/* Deflate with a full window, and the header's own check. */
		return data.size >= 2 && data.data[0] == 0x78 &&
		       (0x7800 | (uint8_t)data.data[1]) % 31 == 0;
	default:
		return false;
	}
}

const char *packing_name(enum packing packing)
{
	return packing == PACKING_GZIP ? "gzip" : packing == PACKING_ZSTD ? "zstd" : "zlib";
}

/* atrace -z prints some text, then "TRACE:" to end a line, then a zlib stream. */
static struct wrapping atrace_wrapping(struct text head)
{
	struct text rest = head;
	size_t crs = 0;

	if (!text_take_past(&rest, "TRACE:"))
		return (struct wrapping){ PACKING_NONE };
	while (crs < 2 && text_take(&rest, "\r"))
		crs++;
	if (!text_take(&rest, "\n") || !packing_starts(PACKING_ZLIB, rest))
		return (struct wrapping){ PACKING_NONE };
	return (struct wrapping){ PACKING_ZLIB, head.size - rest.size, crs };
}

struct wrapping wrapping_of(struct text head)
{
	if (packing_starts(PACKING_GZIP, head))
		return (struct wrapping){ PACKING_GZIP };
	if (packing_starts(PACKING_ZSTD, head))
		return (struct wrapping){ PACKING_ZSTD };
	return head.size && isascii(*head.data) ? atrace_wrapping(head)
						: (struct wrapping){ PACKING_NONE };
}

struct unpacker *unpacker_new(enum packing packing)
{
	struct unpacker *unpacker = xcalloc(1, sizeof(*unpacker));
	int bits = packing == PACKING_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS;

	if (packing == PACKING_ZSTD ? !(unpacker->zstd = ZSTD_createDCtx())
				    : inflateInit2(&unpacker->zlib, bits) != Z_OK)
		out_of_memory();
	return unpacker;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (!unpacker)
		return;
	if (unpacker->zstd)
		ZSTD_freeDCtx(unpacker->zstd);
	else
		inflateEnd(&unpacker->zlib);
	free(unpacker);
}

static size_t run_zstd(struct unpacker *unpacker, struct text *packed, ZSTD_outBuffer out,
		       const char **damage)
{
	ZSTD_inBuffer in = { packed->data, packed->size };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);

	if (ZSTD_isError(result))
		*damage = ZSTD_getErrorName(result);
	unpacker->within = result != 0;
	*packed = text_after(*packed, in.pos);
	return out.pos;
}

size_t unpacker_run(struct unpacker *unpacker, struct text *packed, char *out, size_t room,
		    const char **damage)
{
	z_stream *zlib = &unpacker->zlib;
	int result;

	if (unpacker->zstd)
		return run_zstd(unpacker, packed, (ZSTD_outBuffer){ out, room }, damage);
	zlib->next_in = (const Bytef *)packed->data;
	zlib->avail_in = packed->size;
	zlib->next_out = (Bytef *)out;
	zlib->avail_out = room;
	result = inflate(zlib, Z_SYNC_FLUSH);
	if (result == Z_STREAM_END)
		inflateReset(zlib);
	else if (result != Z_OK && result != Z_BUF_ERROR)
		*damage = zlib->msg ? zlib->msg : zError(result);
	unpacker->within = result != Z_STREAM_END;
	*packed = text_after(*packed, packed->size - zlib->avail_in);
	return room - zlib->avail_out;
}

bool unpacker_is_within(const struct unpacker *unpacker)
{
	return unpacker->within;
}

bool unpack_whole(enum packing packing, struct text packed, size_t limit, struct buffer *out)
{
	struct unpacker *unpacker = unpacker_new(packing);
	const char *damage = NULL;
	bool progress, whole;

	do {
		size_t left = packed.size, room = MAX(out->size, 64 * KIB);
		size_t size =
			unpacker_run(unpacker, &packed, buffer_reserve(out, room), room, &damage);

		out->size += size;
		progress = size || packed.size < left;
	} while (progress && !damage && out->size <= limit && unpacker_is_within(unpacker));
	whole = !damage && out->size <= limit && !unpacker_is_within(unpacker) && !packed.size;
	unpacker_free(unpacker);
	return whole;
}
