/* Reads a trace.dat's header, and has the reader of its version find the parts. */
#pragma once

#include "source/ftrace/dat/file.h"

/* Start from { input }. Damage is no error. Close it in any case. */
int dat_file_open(struct dat_file *file, struct error *error);
