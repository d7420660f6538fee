#include <stdarg.h>
#include <stdio.h>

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

unsigned description_line(const struct description *file, const char *at)
{
	unsigned line = 1;

	for (const char *c = file->text.data; c < at; c++)
		line += *c == '\n';
	return line;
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
	if (nearest.best)
		warning_at(file, line, "unknown %s '%s'; did you mean '%s'?", what, name,
			   nearest.best);
	else
		warning_at(file, line, "unknown %s '%s'", what, name);
	arena_free(&arena);
	return false;
}

bool is_c_identifier(const char *name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

	return *name && !is_digit(*name) && !name[strspn(name, allowed)];
}
