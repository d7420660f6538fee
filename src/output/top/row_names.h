/* Tells apart the rows of one panel that have the same name. */
#pragma once

#include "output/top/dashboard.h"

/* Adds a label's value to each name that several rows have. `rows` is an stb_ds array. */
void make_row_names_distinct(struct row *rows, struct arena *arena);
