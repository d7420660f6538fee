#pragma once

#include "base/buffer.h"

/*
 * Appends a C++ function's name as its source has it, without parameters, as perf shows it. Any
 * other name, and one that would grow beyond reason, is appended as it is.
 */
void demangle(const char *name, struct buffer *out);
