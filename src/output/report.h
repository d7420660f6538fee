/* A report for people, and for programs. */
#pragma once

#include "analysis/report.h"
#include "output/json.h"
#include "output/writer.h"

void report_write_text(const struct report *report, struct writer *writer);
/* One object, with no newline after it. */
void report_write_json(const struct report *report, struct json_out *json, const char *key);
