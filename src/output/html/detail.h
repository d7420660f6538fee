/*
 * Chooses which marks a page holds in full. It keeps all that lie within one radius of the places
 * of interest, and shrinks that radius whenever they outgrow the budget.
 */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"

struct html_detail {
	int64_t *places; /* in order */
	int64_t radius_ns;
	struct buffer text; /* JSON values, each followed by a comma */
	struct kept_mark {
		int64_t distance_ns;
		size_t size;
	} * kept;
};

void html_detail_init(struct html_detail *detail, const struct report *report);
void html_detail_free(struct html_detail *detail);

/* Returns false for a mark that is too far away. Otherwise write it to `json`, and then close. */
bool html_detail_open(struct html_detail *detail, int64_t begin_ns, int64_t end_ns,
		      struct json_out *json);
void html_detail_close(struct html_detail *detail);

/* Whether no mark was left out. */
bool html_detail_is_whole(const struct html_detail *detail);
/* "marks", and "windows": the stretches in which none is missing, or null if none is anywhere. */
void html_detail_write(const struct html_detail *detail, struct json_out *json);
