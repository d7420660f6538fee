/* A report for programs; docs/json.md explains its members. */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"

/* One object, with no newline after it. */
void report_write_json(const struct report *report, struct json_out *json, const char *key);
/* The member "labels". */
void put_series_labels(struct json_out *json, const struct series *series);
