/*
 * Streams JSON, keeping 64-bit integers exact. `key` is NULL inside an array and at the top. Text
 * may hold any bytes, and the result is safe inside an HTML script element.
 */
#pragma once

#include "base/buffer.h"

struct json_out {
	struct buffer *buffer;
	/* Members down to this depth get a line each; 0 keeps the whole value on one line. */
	unsigned spread_depth;
	unsigned depth;
	bool needs_comma;
	bool after_key;
};

void put_object(struct json_out *json, const char *key);
void end_object(struct json_out *json);
void put_array(struct json_out *json, const char *key);
void end_array(struct json_out *json);

/* For a key from an input; give the value that follows a NULL key. */
void put_key(struct json_out *json, struct text key);

void put_null(struct json_out *json, const char *key);
void put_bool(struct json_out *json, const char *key, bool value);
void put_unsigned(struct json_out *json, const char *key, uint64_t value);
/* INT64_MIN, which is TIME_UNKNOWN, is null. */
void put_time(struct json_out *json, const char *key, int64_t value);
void put_signed(struct json_out *json, const char *key, int64_t value);
/* What is not finite is null. */
void put_real(struct json_out *json, const char *key, double value);
/* NULL is null. */
void put_string(struct json_out *json, const char *key, const char *value);
void put_text(struct json_out *json, const char *key, struct text value);
