#pragma once

#include "base/buffer.h"
#include "timeline/stack.h"

/* Appends the function's name; for code that has none, its file's in brackets. Takes NULL. */
void put_function_name(struct buffer *out, const struct function *function);
