/* The sources that this program has. */
#pragma once

#include "source/source.h"

/* In the order in which they are asked to recognise a file. NULL past the last. */
const struct source *source_at(size_t index);
const struct source *source_named(const char *name);
/* The source whose files look like this input. The error lists what can be read. */
const struct source *source_for_input(struct input *input, struct error *error);
