#pragma once

#include "cli/reading.h"

/* Reads the files a second time, for the timeline. They must have been opened as `repeatable`. */
int report_write_html(const struct report *report, struct reading *reading, struct error *error);
