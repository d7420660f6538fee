/* What `gen` writes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "catalog/catalog.h"

/* Packed structs and ids. Fails, having written nothing, if a name would not compile. */
int write_provider_header(struct buffer *out, const struct provider *provider, struct error *error);
/* The catalog's Adreno groups, slots and countables, which must be one chip's. */
int write_adreno_header(struct buffer *out, const struct catalog *catalog, struct error *error);

/* Text from an input, as a string literal or a one-line comment that it cannot break out of. */
void put_c_string(struct buffer *out, const char *text);
void put_c_comment(struct buffer *out, const char *text);
void put_upper_case(struct buffer *out, const char *text);
