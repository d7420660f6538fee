/* The table that `perf stat` prints by default. Its rows become those of `perf stat -j`. */
#pragma once

#include "source/source.h"

bool perf_table_recognise(struct text head);
struct importer *perf_table_import(struct input *input, const struct stream *stream);
