/* Each finds the parts of a file of its version, from just after the header. */
#pragma once

#include "source/ftrace/dat/file.h"

int dat_read_v6(struct dat_file *file, uint64_t offset, struct error *error);
void dat_read_v7(struct dat_file *file, uint64_t offset);
