/* The findings of a report, as text and as JSON; and what bounds its engines, as JSON. */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"
#include "output/encode/writer.h"

void findings_write_text(const struct report *report, struct writer *writer);
void findings_put_json(struct json_out *json, const struct report *report);
void bounds_put_json(struct json_out *json, const struct report *report);
/* Its first sentence and its remarks, for the caller to free. */
char *finding_whole_text(const struct finding *finding);
/* Who is answerable at a link; and its place in the code, as "in main > write". */
void put_link_subject(struct buffer *text, const struct link *link);
void put_calls(struct buffer *text, const struct code_place *place);

/* A process or thread id: null where it is unknown. */
void put_id(struct json_out *json, const char *key, int64_t id);
