/* Protocol Buffers fields, appended to a buffer. */
#pragma once

#include "base/buffer.h"

/* Also for int64, whose negative values are written in two's complement. */
void protobuf_varint(struct buffer *out, unsigned field, uint64_t value);
void protobuf_fixed64(struct buffer *out, unsigned field, uint64_t value);
void protobuf_double(struct buffer *out, unsigned field, double value);
/* Text from anywhere, made valid UTF-8. */
void protobuf_text(struct buffer *out, unsigned field, struct text text);
/* NULL writes no field. */
void protobuf_string(struct buffer *out, unsigned field, const char *text);

/* Begins a nested message, and returns what protobuf_close() needs to end it. */
size_t protobuf_open(struct buffer *out, unsigned field);
void protobuf_close(struct buffer *out, size_t opened);
