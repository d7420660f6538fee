/* Reads trace-cmd's files. */
#pragma once

#include "source/source.h"

bool dat_recognise(struct text head);
struct importer *dat_import(const struct context *context, struct input *input,
			    struct error *error);
