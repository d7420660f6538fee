/* The part of a provider's header for applications: engine numbers, and a function per event. */
#pragma once

#include "output/codegen/c_header.h"

int check_emitter_names(const struct provider *provider, struct error *error);
/* It follows the provider's structs. */
void put_emitter(struct buffer *out, const struct provider *provider);
