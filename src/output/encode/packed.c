#include <zlib.h>

#include "output/encode/packed.h"

static void put_base64(struct buffer *out, const uint8_t *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < count; i++)
			group |= (uint32_t)data[at + i] << (16 - 8 * i);
		for (size_t i = 0; i < 4; i++)
			buffer_putc(out, i <= count ? digits[group >> (18 - 6 * i) & 63] : '=');
	}
}

void put_packed(struct json_out *json, const char *key, struct text data)
{
	uLongf size = compressBound(data.size);
	uint8_t *packed = xcalloc(size, 1);

	if (compress(packed, &size, (const uint8_t *)data.data, data.size) != Z_OK)
		out_of_memory();
	/* Base64 needs no escapes, so it goes straight between the quotes. */
	put_string(json, key, "");
	json->buffer->size--;
	put_base64(json->buffer, packed, size);
	buffer_putc(json->buffer, '"');
	free(packed);
}
