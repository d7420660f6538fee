/* A report's profiles, as text and as JSON. */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"
#include "output/encode/writer.h"

/* One sentence, which the caller frees. */
char *profile_verdict(const struct report_profile *profile);
void profiles_write_tables(const struct report *report, struct writer *writer);
void profiles_put_json(struct json_out *json, const struct report *report);
