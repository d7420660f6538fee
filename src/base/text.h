/* A borrowed run of bytes, text or not, with no terminating NUL. */
#pragma once

#include <string.h>

#include "base/util.h"

struct text {
	const char *data;
	size_t size;
};

/* For printf: printf("%.*s", TEXT_ARGS(text)). */
#define TEXT_ARGS(text) (int)(text).size, (text).data ? (text).data : ""

static inline struct text text_of(const char *string)
{
	return (struct text){ string, strlen(string) };
}

static inline struct text text_between(const char *from, const char *to)
{
	return (struct text){ from, to - from };
}

static inline const char *text_end(struct text text)
{
	return text.size ? text.data + text.size : text.data;
}

/* The first `size` bytes, and what follows them. Both stop at the end of the text. */
static inline struct text text_head(struct text text, size_t size)
{
	return (struct text){ text.data, MIN(size, text.size) };
}

static inline struct text text_after(struct text text, size_t size)
{
	if (size >= text.size)
		return (struct text){ text_end(text), 0 };
	return (struct text){ text.data + size, text.size - size };
}

static inline bool text_same(struct text a, struct text b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool text_is(struct text text, const char *string)
{
	return text_same(text, text_of(string));
}

static inline bool text_starts(struct text text, const char *prefix)
{
	return text_is(text_head(text, strlen(prefix)), prefix);
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Either may be NULL. */
static inline bool same_string(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static inline const char *empty_if_null(const char *string)
{
	return string ? string : "";
}

/* Whether a name that the user typed is a glob. */
static inline bool has_wildcards(const char *name)
{
	return strpbrk(name, "*?[");
}

/* In place. Returns `string`. */
char *to_lower_case(char *string);

/* Puts one # for each run of digits, in place. Returns whether there was any. */
bool fold_numbers(char *string);

bool text_is_any_case(struct text text, const char *string);
bool text_starts_any_case(struct text text, const char *prefix);
bool text_ends(struct text text, const char *suffix);
/* Where `needle` first occurs, or NULL. */
const char *text_find(struct text text, const char *needle);
struct text text_trim(struct text text);
/* Files lose their BOM where they are read. Only text that a capture stored may still have one. */
struct text text_without_bom(struct text text);
/* Whether it has no LF, but a CR with more after it. */
bool text_has_cr_lines(struct text text);
/* Whether a file that starts so is a web page. */
bool text_is_html(struct text head);
/* If the file is compressed or in UTF-16, advice on how to convert it; else NULL. */
const char *text_wrapping(struct text file);
/* The part before the first NUL. */
struct text text_until_nul(struct text text);
/* A C string in `out`, cut to fit. */
char *text_copy(struct text text, char *out, size_t out_size);

/*
 * Each take function removes something from the front of `rest` and returns true, or returns false
 * and leaves `rest` alone.
 */
bool text_take(struct text *rest, const char *prefix);
/* All up to the end of the first `marker`. */
bool text_take_past(struct text *rest, const char *marker);
/* Up to the separator, which is dropped, or else to the end. */
bool text_take_until(struct text *rest, char separator, struct text *part);
/* A line without its LF or CRLF. */
bool text_take_line(struct text *rest, struct text *line);
/* Blanks, then a run of anything else. */
bool text_take_word(struct text *rest, struct text *word);
/* Digits in base 10 or 16, with no prefix. Fails on overflow. */
bool text_take_u64(struct text *rest, unsigned base, uint64_t *value);
/* A finite decimal number, with optional sign, fraction and exponent. */
bool text_take_real(struct text *rest, double *value);

/* The whole text as a decimal or 0x number. */
bool text_to_u64(struct text text, uint64_t *value);

/* The length of the well-formed UTF-8 character at the front, or 0. */
size_t text_utf8_length(struct text text);

/* Finds the likeliest meaning of a mistyped name: offer each candidate, then read `best`. */
struct nearest {
	const char *typed;
	const char *best; /* NULL while nothing is close */
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);

/* Returned by value, so that a call can stand among printf's arguments. */
struct suggestion {
	char text[128];
};

/* "; did you mean 'name'?" to end a message with, or "" for NULL. */
struct suggestion did_you_mean(const char *name);
