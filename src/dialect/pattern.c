#include <ctype.h>
#include <fnmatch.h>

#include "dialect/pattern.h"

#define GAP "..."

void fields_set(struct fields *fields, struct text name, struct text value)
{
	if (fields->count < FIELDS_MAX) {
		fields->list[fields->count].name = name;
		fields->list[fields->count++].value = value;
	}
}

struct text fields_get(const struct fields *fields, struct text name)
{
	for (size_t i = fields->count; i--;)
		if (text_same(fields->list[i].name, name))
			return fields->list[i].value;
	return text_of("");
}

/* `rest` must start with the field. */
static bool take_field(struct text *rest, struct text *name, struct text *type)
{
	const char *end = text_starts(*rest, "<") ? memchr(rest->data, '>', rest->size) : NULL;

	if (!end)
		return false;
	*type = text_between(rest->data + 1, end);
	*name = text_of("");
	text_take_until(type, ':', name);
	*rest = text_between(end + 1, text_end(*rest));
	return true;
}

bool pattern_take_field(struct text *rest, struct text *before, struct text *name,
			struct text *type)
{
	const char *at = text_find(*rest, "<");
	struct text from;

	if (!at)
		return false;
	from = text_between(at, text_end(*rest));
	if (!take_field(&from, name, type))
		return false;
	*before = text_between(rest->data, at);
	*rest = from;
	return true;
}

static bool expand(const char *template, const struct fields *fields, const char *for_empty,
		   struct buffer *out)
{
	struct text rest = text_of(template), before, name, type;
	bool whole = true;

	out->size = 0;
	while (pattern_take_field(&rest, &before, &name, &type)) {
		struct text value = text_head(fields_get(fields, name), FIELD_MAX_SIZE);
		bool upper = text_is(type, "upper");

		buffer_put_text(out, before);
		for (size_t i = 0; i < value.size; i++)
			buffer_putc(out, upper ? toupper((uint8_t)value.data[i]) : value.data[i]);
		buffer_puts(out, value.size ? "" : for_empty);
		whole &= value.size > 0;
	}
	buffer_put_text(out, rest);
	return whole;
}

bool pattern_expand(const char *template, const struct fields *fields, struct buffer *out)
{
	return expand(template, fields, "", out);
}

void pattern_to_glob(const char *path_pattern, const struct fields *fields, struct buffer *out)
{
	expand(path_pattern, fields, "*", out);
}

/* How much of the path the wildcard before `after` takes: as little as lets the rest match. */
static size_t wildcard_size(const char *after, const char *path)
{
	struct buffer glob = { 0 };
	size_t size = 0;

	pattern_to_glob(after, &(struct fields){ 0 }, &glob);
	while (path[size] && fnmatch(buffer_string(&glob), path + size, FNM_PATHNAME) != 0)
		size++;
	buffer_free(&glob);
	return size;
}

void pattern_split_path(const char *path_pattern, const char *path, struct fields *fields)
{
	struct text rest = text_of(path_pattern), name, type;

	while (rest.size && *path) {
		size_t size = 1;

		if (take_field(&rest, &name, &type)) {
			size = wildcard_size(rest.data, path);
			fields_set(fields, name, (struct text){ path, size });
		} else if (text_take(&rest, "*")) {
			size = wildcard_size(rest.data, path);
		} else {
			rest = text_after(rest, 1);
		}
		path += size;
	}
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static bool starts_alphanumeric(struct text text)
{
	return text.size && isalnum((uint8_t)text.data[0]);
}

static bool skip_blanks(struct text *text)
{
	size_t size = text->size;

	while (text->size && is_blank(text->data[0]))
		*text = text_after(*text, 1);
	return text->size < size;
}

/* A word also ends at `stop`, the character that the pattern wants next. */
static size_t field_size(struct text text, struct text type, struct text stop)
{
	struct text rest = text = text_head(text, FIELD_MAX_SIZE);
	size_t size = 0;
	double number;

	if (text_is(type, "word")) {
		while (size < text.size && !isspace((uint8_t)text.data[size]) &&
		       !text_same((struct text){ text.data + size, 1 }, stop))
			size++;
	} else if (text_is(type, "grouped")) {
		while (size < text.size && (is_digit(text.data[size]) || text.data[size] == ','))
			size++;
	} else if (text_take_real(&rest, &number)) {
		size = text.size - rest.size;
	}
	return size;
}

/* Matches a part of a pattern that has no gap. */
static bool match_here(struct text pattern, struct text *at, struct fields *fields)
{
	struct text text = *at, name, type;

	while (pattern.size) {
		char wanted = *pattern.data;

		if (wanted == '<' && take_field(&pattern, &name, &type)) {
			size_t size = field_size(text, type, text_head(pattern, 1));

			if (!size)
				return false;
			fields_set(fields, name, text_head(text, size));
			text = text_after(text, size);
			continue;
		}
		pattern = text_after(pattern, 1);
		if (wanted == ' ') {
			bool in_word = text.data > at->data && isalnum((uint8_t)text.data[-1]);

			if (!skip_blanks(&text) && in_word && starts_alphanumeric(text))
				return false;
		} else if (wanted == '\n') {
			skip_blanks(&text);
			if (text.size && !text_take(&text, "\n"))
				return false;
			skip_blanks(&text);
		} else if (text.size && *text.data == wanted) {
			text = text_after(text, 1);
		} else {
			return false;
		}
	}
	*at = text;
	return true;
}

static void skip_line(struct text *text)
{
	struct text line;

	text_take_line(text, &line);
}

static void skip_token(struct text *text)
{
	if (!starts_alphanumeric(*text))
		*text = text_after(*text, 1);
	else
		while (starts_alphanumeric(*text))
			*text = text_after(*text, 1);
}

static bool search(struct text pattern, void (*skip)(struct text *), struct text *rest,
		   struct fields *fields)
{
	size_t count = fields->count;

	for (skip_blanks(rest); !match_here(pattern, rest, fields); skip_blanks(rest)) {
		fields->count = count;
		if (!rest->size)
			return false;
		skip(rest);
	}
	return true;
}

bool pattern_take_row(const char *pattern, struct text *rest, struct fields *fields)
{
	void (*skip)(struct text *) = skip_line;
	size_t size = rest->size;

	for (const char *gap; (gap = strstr(pattern, GAP)); pattern = gap + strlen(GAP)) {
		if (!search(text_between(pattern, gap), skip, rest, fields))
			return false;
		skip = skip_token;
	}
	return search(text_of(pattern), skip, rest, fields) && rest->size < size;
}

bool globs_match_string(const char *const *globs, const char *string)
{
	for (; string && globs && *globs; globs++)
		if (fnmatch(*globs, string, 0) == 0)
			return true;
	return false;
}

bool globs_match(const char *const *globs, struct text text)
{
	char string[2 * FIELD_MAX_SIZE];

	return globs_match_string(globs, text_copy(text, string, sizeof(string)));
}
