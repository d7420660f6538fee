/* The formats of `export` that hold events. The files are open. */
#pragma once

#include "cli/reading.h"

int export_perfetto(struct reading *reading, struct error *error);
int export_csv(struct reading *reading, struct error *error);
