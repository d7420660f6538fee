/* A report for people. */
#pragma once

#include "analysis/report.h"
#include "output/encode/writer.h"

void report_write_text(const struct report *report, struct writer *writer);
