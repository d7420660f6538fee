#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

char *to_lower_case(char *string)
{
	for (char *c = string; *c; c++)
		*c = tolower((uint8_t)*c);
	return string;
}

bool fold_numbers(char *string)
{
	bool folded = false;
	char *out = string;

	for (const char *at = string; *at; out++) {
		size_t digits = strspn(at, "0123456789");

		*out = digits ? '#' : *at;
		at += MAX(digits, 1);
		folded |= digits;
	}
	*out = '\0';
	return folded;
}

bool text_is_any_case(struct text text, const char *string)
{
	return text.size == strlen(string) &&
	       (!text.size || strncasecmp(text.data, string, text.size) == 0);
}

bool text_starts_any_case(struct text text, const char *prefix)
{
	return text_is_any_case(text_head(text, strlen(prefix)), prefix);
}

bool text_ends(struct text text, const char *suffix)
{
	size_t size = strlen(suffix);

	return text.size >= size && text_is(text_after(text, text.size - size), suffix);
}

const char *text_find(struct text text, const char *needle)
{
	return text.size ? memmem(text.data, text.size, needle, strlen(needle)) : NULL;
}

struct text text_trim(struct text text)
{
	while (text.size && is_blank(text.data[0]))
		text = text_after(text, 1);
	while (text.size && is_blank(text.data[text.size - 1]))
		text.size--;
	return text;
}

struct text text_without_bom(struct text text)
{
	text_take(&text, "\xef\xbb\xbf");
	return text;
}

bool text_has_cr_lines(struct text text)
{
	return !text_find(text, "\n") && text_find(text_trim(text), "\r");
}

bool text_is_html(struct text head)
{
	for (head = text_head(head, KIB); text_take_past(&head, "<");)
		if (text_starts_any_case(head, "!doctype html") ||
		    text_starts_any_case(head, "html"))
			return true;
	return false;
}

struct text text_until_nul(struct text text)
{
	return text_head(text, text.size ? strnlen(text.data, text.size) : 0);
}

char *text_copy(struct text text, char *out, size_t out_size)
{
	text = text_head(text, out_size - 1);
	if (text.size)
		memcpy(out, text.data, text.size);
	out[text.size] = '\0';
	return out;
}

bool text_take(struct text *rest, const char *prefix)
{
	if (!text_starts(*rest, prefix))
		return false;
	*rest = text_after(*rest, strlen(prefix));
	return true;
}

bool text_take_past(struct text *rest, const char *marker)
{
	const char *found = text_find(*rest, marker);

	if (found)
		*rest = text_between(found + strlen(marker), text_end(*rest));
	return found;
}

bool text_take_until(struct text *rest, char separator, struct text *part)
{
	const char *end;

	if (!rest->size)
		return false;
	end = memchr(rest->data, separator, rest->size);
	*part = end ? text_between(rest->data, end) : *rest;
	*rest = text_after(*rest, part->size + 1);
	return true;
}

bool text_take_line(struct text *rest, struct text *line)
{
	if (!text_take_until(rest, '\n', line))
		return false;
	while (line->size && line->data[line->size - 1] == '\r')
		line->size--;
	return true;
}

bool text_take_word(struct text *rest, struct text *word)
{
	size_t from = 0, to;

	while (from < rest->size && is_blank(rest->data[from]))
		from++;
	for (to = from; to < rest->size && !is_blank(rest->data[to]);)
		to++;
	if (to == from)
		return false;
	*word = (struct text){ rest->data + from, to - from };
	*rest = text_after(*rest, to);
	return true;
}

static unsigned digit_value(char c)
{
	if (is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

bool text_take_u64(struct text *rest, unsigned base, uint64_t *value)
{
	uint64_t sum = 0;
	size_t used = 0;

	for (; used < rest->size && digit_value(rest->data[used]) < base; used++)
		if (__builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit_value(rest->data[used]), &sum))
			return false;
	if (!used)
		return false;
	*value = sum;
	*rest = text_after(*rest, used);
	return true;
}

bool text_take_real(struct text *rest, double *value)
{
	char copy[64], *end;
	double number;

	/* strtod() would also take blanks, hexadecimal and "nan". */
	text_copy(*rest, copy, sizeof(copy));
	copy[strspn(copy, "0123456789+-.eE")] = '\0';
	number = strtod(copy, &end);
	if (end == copy || !isfinite(number))
		return false;
	*value = number;
	*rest = text_after(*rest, end - copy);
	return true;
}

bool text_to_u64(struct text text, uint64_t *value)
{
	unsigned base = text_take(&text, "0x") || text_take(&text, "0X") ? 16 : 10;

	return text_take_u64(&text, base, value) && !text.size;
}

size_t text_utf8_length(struct text text)
{
	static const uint32_t lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text.data;
	uint32_t code;
	size_t length;

	if (!text.size || bytes[0] < 0x80)
		return text.size != 0;
	length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.size)
		return 0;
	code = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	return length;
}

enum { NEAREST_MAX_LENGTH = 96 };

/* Levenshtein distance, ignoring case. Stops early with a number above `limit`. */
static size_t edit_distance(const char *a, const char *b, size_t limit)
{
	size_t row[NEAREST_MAX_LENGTH + 1], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++, least = row[0];

		for (size_t j = 1; j <= length; j++) {
			bool differ = tolower((uint8_t)*a) != tolower((uint8_t)b[j - 1]);
			size_t best = MIN(diagonal + differ, MIN(row[j], row[j - 1]) + 1);

			diagonal = row[j];
			row[j] = best;
			least = MIN(least, best);
		}
		if (least > limit)
			return least;
	}
	return row[length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t typed = strlen(nearest->typed), length = strlen(candidate);
	size_t limit = typed < 4 ? 1 : MAX(2, typed / 4), distance;

	if (typed > NEAREST_MAX_LENGTH || length > NEAREST_MAX_LENGTH ||
	    MAX(typed, length) - MIN(typed, length) > limit)
		return;
	distance = edit_distance(nearest->typed, candidate, limit);
	if (distance > limit)
		return;
	if (!nearest->best || distance < nearest->distance) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}

struct suggestion did_you_mean(const char *name)
{
	struct suggestion suggestion = { "" };

	if (name)
		snprintf(suggestion.text, sizeof(suggestion.text), "; did you mean '%s'?", name);
	return suggestion;
}

const char *text_wrapping(struct text file)
{
	if (text_starts(file, "\xff\xfe") || text_starts(file, "\xfe\xff"))
		return "this is UTF-16 text: save it as UTF-8";
	if (text_starts(file, "\x1f\x8b") || text_starts(file, "\x28\xb5\x2f\xfd") ||
	    text_starts(file, "\xfd\x37zXZ"))
		return "the file is compressed: unpack it first";
	return NULL;
}
