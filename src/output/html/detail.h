/*
 * The marks that a page holds in full. It keeps all that lie within one radius of the places of
 * interest, and shrinks that radius whenever they outgrow the budget.
 *
 * A mark is its times, its numbers, and a shape that many marks share. That is JSON: its track, its
 * kind, and its facts with a 0 in the place of each number. web/unpack.js reads them.
 */
#pragma once

#include "analysis/report.h"
#include "output/encode/json.h"
#include "output/fields.h"

struct kept_marks {
	struct buffer bytes;
	int64_t last_end_ns;
	struct shape {
		char *key;
	} * shapes; /* stb_ds map */
	size_t shapes_size;
};

struct html_detail {
	int64_t *places; /* in order */
	int64_t radius_ns;
	struct kept_marks kept;

	/* Of the open mark. */
	struct field_writer fields;
	struct json_out words;
	struct buffer shape, numbers;
	int64_t begin_ns, end_ns;
};

void html_detail_init(struct html_detail *detail, const struct report *report);
void html_detail_free(struct html_detail *detail);

/*
 * Returns false for a mark that is too far away. Otherwise give its facts, to `fields` or the
 * functions below, and then close it.
 */
bool html_detail_open(struct html_detail *detail, size_t track, const char *kind, int64_t begin_ns,
		      int64_t end_ns);
/* These leave out what is unknown. */
void html_detail_word(struct html_detail *detail, const char *key, const char *word);
void html_detail_flag(struct html_detail *detail, const char *key, bool flag);
void html_detail_number(struct html_detail *detail, const char *key, double number);
void html_detail_time(struct html_detail *detail, const char *key, int64_t ns);
void html_detail_close(struct html_detail *detail);

/* Whether no mark was left out. */
bool html_detail_is_whole(const struct html_detail *detail);
/* "shapes", and "windows": the stretches in which no mark is missing, or null if none is anywhere.
 */
void html_detail_write(const struct html_detail *detail, struct json_out *json);
