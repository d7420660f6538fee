/* Reads the #define lines. Nothing is compiled, and conditionals are not followed. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "dialect/ttrace_tokens.h"

#define GROUP_PREFIX "PVRSRV_TRACE_GROUP_"
#define CLASS_PREFIX "PVRSRV_TRACE_CLASS_"
#define SYNCOP_PREFIX "PVRSRV_SYNCOP_"
#define TOKEN_INFIX "_TOKEN_"

struct define {
	char *key; /* the macro's name */
	uint64_t number;
	unsigned line;
};

struct reader {
	struct description *file;
	struct define *defines;
	struct {
		char *key; /* a table and a number */
		const char *value;
	} * taken;
};

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The name after "#define", even if the rest of the line is malformed. Empty if there is none. */
static struct text defined_name(struct text line)
{
	const char *start = text_find(line, "#"), *end;
	struct text rest =
		text_trim(text_between(start ? start + 1 : text_end(line), text_end(line)));

	if (!text_take(&rest, "define"))
		return (struct text){ 0 };
	for (start = rest.data; start < text_end(rest) && !is_name_character(*start);)
		start++;
	for (end = start; end < text_end(rest) && is_name_character(*end);)
		end++;
	return text_between(start, end);
}

/* ttrace_common.h, which lies beside the tokens, uses these prefixes for its bit fields. */
static bool names_group_or_class(struct text name)
{
	return (text_take(&name, GROUP_PREFIX) || text_take(&name, CLASS_PREFIX)) &&
	       !text_is(name, "MASK") && !text_is(name, "SHIFT");
}

bool ttrace_tokens_recognise(struct text text)
{
	struct text line;

	while (text_take_line(&text, &line))
		if (names_group_or_class(defined_name(line)))
			return true;
	return false;
}

/* Blanks out comments, keeping their line ends. */
static void strip_comments(struct description *file, struct buffer *code)
{
	struct text rest = file->text;

	while (rest.size) {
		const char *start = rest.data, *end = NULL;

		if (text_take(&rest, "/*")) {
			end = text_find(rest, "*/");
			if (!end)
				error_at(file, description_line(file, start),
					 "this comment is never closed");
			end = end ? end + 2 : text_end(rest);
		} else if (text_take(&rest, "//")) {
			end = text_find(rest, "\n");
			end = end ? end : text_end(rest);
		}
		if (!end)
			buffer_putc(code, *start++);
		for (; end && start < end; start++)
			buffer_putc(code, *start == '\n' ? '\n' : ' ');
		rest = text_between(start, text_end(file->text));
	}
}

/* "7", "0x7", "(7)" or "7U". */
static bool parse_number(struct text value, uint64_t *number)
{
	if (text_starts(value, "(") && text_ends(value, ")"))
		value = text_trim(text_between(value.data + 1, text_end(value) - 1));
	while (value.size && strchr("uUlL", text_end(value)[-1]))
		value.size--;
	return text_to_u64(value, number);
}

static bool is_ours(struct text name)
{
	return names_group_or_class(name) || text_starts(name, SYNCOP_PREFIX) ||
	       text_find(name, TOKEN_INFIX);
}

static void read_line(struct reader *reader, struct text rest, unsigned line)
{
	struct define define = { .line = line };
	struct text name = defined_name(rest), word;
	ptrdiff_t earlier;

	if (!is_ours(name))
		return;
	rest = text_trim(rest);
	if (!text_take(&rest, "#") || !text_take_word(&rest, &word) || !text_is(word, "define") ||
	    !text_take_word(&rest, &word) || !text_same(word, name)) {
		error_at(reader->file, line,
			 "stray text in the #define of %.*s, "
			 "such as a line number or a no-break space",
			 TEXT_ARGS(name));
		return;
	}
	define.key = arena_text(catalog_arena(reader->file->catalog), name);
	earlier = shgeti(reader->defines, define.key);
	if (!parse_number(text_trim(rest), &define.number))
		error_at(reader->file, line, "%s must be defined as a plain number", define.key);
	else if (earlier >= 0)
		warning_at(reader->file, line, "duplicate %s; the one on line %u counts",
			   define.key, reader->defines[earlier].line);
	else
		shputs(reader->defines, define);
}

static bool set_symbol(struct reader *reader, const struct define *define, const char *table,
		       const char *name, unsigned bits)
{
	struct description *file = reader->file;
	const char *other;
	char key[96];

	if (define->number >> bits) {
		error_at(file, define->line, "%s is %" PRIu64 ", too wide for its field of %u bits",
			 define->key, define->number, bits);
		return false;
	}
	snprintf(key, sizeof(key), "%s %" PRIu64, table, define->number);
	other = shget(reader->taken, key);
	if (other)
		warning_at(file, define->line, "duplicate number: %s is %" PRIu64 ", as is %s",
			   define->key, define->number, other);
	shput(reader->taken, key, define->key);
	catalog_set_symbol(file->catalog, table, define->number, name);
	return true;
}

/* A token's prefix is its only link to its group. */
static void add_token(struct reader *reader, const struct define *define)
{
	struct arena *arena = catalog_arena(reader->file->catalog);
	const char *infix = strstr(define->key, TOKEN_INFIX), *name = infix + strlen(TOKEN_INFIX);
	const char *group = arena_text(arena, text_between(define->key, infix));
	const char *macro = arena_printf(arena, GROUP_PREFIX "%s", group);
	ptrdiff_t index = shgeti(reader->defines, macro);
	struct item item = { arena_printf(arena, "%s.%s", group, name),
			     ITEM_EVENT,
			     CLASS_INCIDENT,
			     "ttrace",
			     group,
			     .has_code = true,
			     .code = define->number };
	char table[48];

	if (index < 0) {
		warning_at(reader->file, define->line, "%s is of an unknown group: there is no %s",
			   define->key, macro);
		return;
	}
	snprintf(table, sizeof(table), "ttrace.token.%" PRIu64, reader->defines[index].number);
	if (set_symbol(reader, define, table, name, 16))
		description_add(reader->file, define->line, &item);
}

static void add_define(struct reader *reader, const struct define *define)
{
	struct text name = text_of(define->key);

	if (text_take(&name, GROUP_PREFIX))
		set_symbol(reader, define, "ttrace.group", name.data, 8);
	else if (text_take(&name, CLASS_PREFIX))
		set_symbol(reader, define, "ttrace.class", name.data, 8);
	else if (text_take(&name, SYNCOP_PREFIX))
		set_symbol(reader, define, "ttrace.syncop", name.data, 32);
	else
		add_token(reader, define);
}

static void check_pair(struct reader *reader, const char *begin, const char *end)
{
	ptrdiff_t first = shgeti(reader->defines, begin), second = shgeti(reader->defines, end);

	if ((first < 0) != (second < 0))
		warning_at(reader->file, reader->defines[MAX(first, second)].line,
			   "%s has no %s to pair with", first < 0 ? end : begin,
			   first < 0 ? begin : end);
}

static void check_end(struct description *file, struct text code)
{
	unsigned line = 0;
	int open = 0;

	for (struct text text; text_take_line(&code, &text); line++) {
		text = text_trim(text);
		if (text_take(&text, "#"))
			open += text_starts(text_trim(text), "if") -
				text_starts(text_trim(text), "endif");
	}
	if (open > 0)
		warning_at(file, line, "an #if has no #endif, so the file seems to be cut short");
}

void ttrace_tokens_load(struct description *file)
{
	struct reader reader = { file };
	struct buffer code = { 0 };
	struct text rest, text;

	sh_new_arena(reader.taken);
	strip_comments(file, &code);
	rest = buffer_text(&code);
	for (unsigned line = 1; text_take_line(&rest, &text); line++)
		read_line(&reader, text, line);
	for (ptrdiff_t i = 0; i < shlen(reader.defines); i++)
		add_define(&reader, &reader.defines[i]);
	check_end(file, buffer_text(&code));
	check_pair(&reader, CLASS_PREFIX "FUNCTION_ENTER", CLASS_PREFIX "FUNCTION_EXIT");
	check_pair(&reader, CLASS_PREFIX "CMD_START", CLASS_PREFIX "CMD_END");
	check_pair(&reader, CLASS_PREFIX "CMD_COMP_START", CLASS_PREFIX "CMD_COMP_END");
	shfree(reader.defines);
	shfree(reader.taken);
	buffer_free(&code);
}
