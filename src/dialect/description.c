#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "base/root.h"
#include "catalog/expression.h"
#include "dialect/description.h"

void diagnose(struct diagnostics *diagnostics, const char *path, unsigned line,
	      enum severity severity, const char *format, ...)
{
	struct diagnostic diagnostic = { .line = line, .severity = severity };
	va_list arguments;
	char text[512];

	if (diagnostics->counts[severity]++ >= DIAGNOSTICS_LIMIT)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	diagnostic.path = arena_string(&diagnostics->arena, path);
	diagnostic.text = arena_string(&diagnostics->arena, text);
	arrput(diagnostics->list, diagnostic);
}

struct diagnostics_mark diagnostics_mark(const struct diagnostics *diagnostics)
{
	return (struct diagnostics_mark){ arrlenu(diagnostics->list),
					  diagnostics->counts[SEVERITY_ERROR] };
}

const char *diagnostics_confine(struct diagnostics *diagnostics, struct diagnostics_mark mark,
				struct arena *arena)
{
	const char *first = NULL;

	if (diagnostics->counts[SEVERITY_ERROR] == mark.errors)
		return NULL;
	for (size_t i = mark.listed; i < arrlenu(diagnostics->list) && !first; i++) {
		const struct diagnostic *each = &diagnostics->list[i];

		if (each->severity == SEVERITY_ERROR)
			first = arena_printf(arena, "%s:%u: %s", each->path, each->line,
					     each->text);
	}
	if (diagnostics->forgiving) {
		diagnostics->counts[SEVERITY_ERROR] = mark.errors;
		while (arrlenu(diagnostics->list) > mark.listed)
			(void)arrpop(diagnostics->list);
	}
	return first ? first : "its description has an error";
}

int diagnostics_finish(struct diagnostics *diagnostics, struct error *error)
{
	size_t errors = diagnostics->counts[SEVERITY_ERROR];

	array_each(first, diagnostics->list) {
		if (first->severity == SEVERITY_ERROR) {
			error_format(error, "%s:%u: %s%s", first->path, first->line, first->text,
				     errors > 1 ? " (`socscope check` shows the other errors)"
						: "");
			break;
		}
	}
	arrfree(diagnostics->list);
	arena_free(&diagnostics->arena);
	return errors ? -1 : 0;
}

void description_add(struct description *file, unsigned line, struct item *item)
{
	if (arrlen(catalog_items(file->catalog)) >= CATALOG_MAX_ITEMS) {
		if (!file->diagnostics->counts[SEVERITY_ERROR])
			error_at(file, line, "more than the limit of %d items", CATALOG_MAX_ITEMS);
		return;
	}
	if (file->builtin)
		item->origin = ORIGIN_BUILTIN;
	else if (item->origin != ORIGIN_BOARD)
		item->origin = ORIGIN_VENDOR;
	item->path = file->path;
	item->line = line;
	if (!item->definition_line)
		item->definition_line = line;
	item->named_path = file->named_path;
	if (!item->scope)
		item->scope = file->path;
	catalog_add(file->catalog, item);
}

const struct expression *description_compile(struct description *file, unsigned line,
					     const char *key, const char *formula)
{
	const struct expression *expression;
	struct error error;

	expression = expression_compile(catalog_arena(file->catalog), formula, &error);
	if (!expression)
		error_at(file, line, "%s: %s", key, error.text);
	return expression;
}

const char *description_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}

int description_read(const char *path, struct buffer *contents, struct text *text,
		     struct error *error)
{
	bool standard = strcmp(path, "-") == 0;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC);
	int result;

	path = description_name(path);
	if (fd < 0)
		return error_errno(error, "%s", path);
	contents->size = 0;
	result = read_to_end(fd, DESCRIPTION_SIZE_LIMIT, contents);
	if (result < 0 && errno == EFBIG)
		error_format(error, "%s: larger than the limit of %zu MiB for a description", path,
			     DESCRIPTION_SIZE_LIMIT / MIB);
	else if (result < 0)
		error_format_errno(error, "%s", path);
	close(fd);
	*text = text_without_bom(buffer_text(contents));
	return result;
}

const char *description_folder(const struct description *file)
{
	struct arena *arena = catalog_arena(file->catalog);
	const char *folder = dirname(arena_string(arena, file->path));
	char *real = realpath(folder, NULL);

	if (real)
		folder = arena_string(arena, real);
	free(real);
	return folder;
}

unsigned description_line(const struct description *file, const char *at)
{
	unsigned line = 1;

	for (const char *c = file->text.data; c < at; c++)
		line += *c == '\n';
	return line;
}

/*
 * Detects a patch, even one quoted in a mail. If most lines start with '+', returns the first of
 * them; else 0.
 */
static unsigned first_added_line(struct text rest)
{
	unsigned first = 0, added = 0, others = 0;
	struct text text;

	for (unsigned line = 1; text_take_line(&rest, &text); line++) {
		for (text = text_trim(text); text_take(&text, ">");)
			text = text_trim(text);
		if (!text_starts(text, "+"))
			others += text.size > 0;
		else if (!added++)
			first = line;
	}
	return added > others ? first : 0;
}

static bool is_patch_body(struct description *file)
{
	unsigned line = first_added_line(file->text);

	if (line)
		error_at(file, line,
			 "this is the body of a patch, whose lines start with '+': keep only those "
			 "lines, and remove that mark from each");
	return line;
}

bool description_is_wrapped(struct description *file)
{
	struct text rest = file->text, text;
	bool after_old_name = false;

	if (text_wrapping(rest)) {
		error_at(file, 1, "%s", text_wrapping(rest));
		return true;
	}
	for (unsigned line = 1; text_take_line(&rest, &text); line++) {
		if (text_starts(text, "diff --git ") || text_starts(text, "@@ -") ||
		    (after_old_name && text_starts(text, "+++ "))) {
			error_at(file, line,
				 "this is a patch, not the file itself: apply it (git am, or patch "
				 "-p1) and use the files that it makes");
			return true;
		}
		after_old_name = text_starts(text, "--- ");
		text = text_trim(text);
		if (text_starts_any_case(text, "<!doctype html") ||
		    text_starts_any_case(text, "<html")) {
			error_at(file, line,
				 "this is a web page (HTML), "
				 "not the file itself: download the raw file");
			return true;
		}
	}
	return is_patch_body(file);
}

int word_index(const char *words, const char *word)
{
	struct text rest = text_of(words), wanted = text_of(word), each;

	for (int i = 0; text_take_word(&rest, &each); i++)
		if (text_same(each, wanted))
			return i;
	return -1;
}

bool description_knows(struct description *file, unsigned line, const char *what, const char *name,
		       const char *known)
{
	struct text rest = text_of(known), word;
	struct nearest nearest = { name };
	struct arena arena = { 0 };

	if (word_index(known, name) >= 0)
		return true;
	while (text_take_word(&rest, &word))
		nearest_offer(&nearest, arena_text(&arena, word));
	warning_at(file, line, "unknown %s '%s'%s", what, name, did_you_mean(nearest.best).text);
	arena_free(&arena);
	return false;
}

bool is_c_identifier(const char *name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

	return *name && !is_digit(*name) && !name[strspn(name, allowed)];
}
