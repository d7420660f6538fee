#include "output/encode/protobuf.h"
#include "base/varint.h"
#include "output/encode/writer.h"

void protobuf_varint(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_put_varint(out, field << 3 | WIRE_VARINT);
	buffer_put_varint(out, value);
}

void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value)
{
	buffer_put_varint(out, field << 3 | WIRE_FIXED64);
	buffer_put_u64(out, value);
}

void protobuf_double(struct buffer *out, unsigned field, double value)
{
	protobuf_fixed64(out, field, bits_of_real(value));
}

void protobuf_text(struct buffer *out, unsigned field, struct text text)
{
	size_t opened = protobuf_open(out, field);

	put_visible(out, text);
	protobuf_close(out, opened);
}

void protobuf_string(struct buffer *out, unsigned field, const char *text)
{
	if (text)
		protobuf_text(out, field, text_of(text));
}

/* Leaves one byte for the length, which is enough for most messages. */
size_t protobuf_open(struct buffer *out, unsigned field)
{
	buffer_put_varint(out, field << 3 | WIRE_SIZED);
	buffer_putc(out, 0);
	return out->size;
}

void protobuf_close(struct buffer *out, size_t opened)
{
	char length[VARINT_MAX_SIZE];
	size_t size = out->size - opened, extra = store_varint(length, size) - 1;

	if (extra) {
		buffer_fill(out, 0, extra);
		memmove(out->data + opened + extra, out->data + opened, size);
	}
	memcpy(out->data + opened - 1, length, extra + 1);
}
