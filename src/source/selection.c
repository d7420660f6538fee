#include <fnmatch.h>

#include "source/selection.h"

/* A term runs to a comma or a closing brace that is not between a PMU's slashes. */
static size_t term_length(const char *text)
{
	bool in_slashes = false;
	size_t length = 0;

	for (; text[length] && (in_slashes || !strchr(",{}", text[length])); length++)
		in_slashes ^= text[length] == '/';
	return length;
}

int selection_add(struct selection *selection, const char *list, bool metrics, struct error *error)
{
	unsigned group = 0;

	for (const char *at = list;; at++) {
		struct selection_term term = { .metric = metrics };
		struct text text;

		at += strspn(at, " ");
		if (*at == '{' && !group) {
			group = ++selection->group_count;
			at++;
		}
		text = (struct text){ at, term_length(at) };
		at += text.size;
		if (!text_trim(text).size)
			return error_set(error, "'%s' lacks a name at character %td", list,
					 at - list + 1);
		term.text = arena_text(&selection->arena, text_trim(text));
		term.group = group;
		arrput(selection->terms, term);
		if (*at == '}' && group) {
			group = 0;
			at++;
		}
		if (!*at)
			return group ? error_set(error, "'%s' lacks a closing brace", list) : 0;
		if (*at != ',')
			return error_set(error, "'%s' has a stray '%c' at character %td", list, *at,
					 at - list + 1);
	}
}

void selection_free(struct selection *selection)
{
	arrfree(selection->terms);
	arena_free(&selection->arena);
}

bool selection_claim(struct selection *selection, const char *name)
{
	bool matched = false;

	array_each(term, selection->terms) {
		if (fnmatch(term->text, name, FNM_CASEFOLD) == 0) {
			term->claimed = true;
			matched = true;
		}
	}
	return matched;
}

int64_t selection_ring_period(const struct selection *selection)
{
	const int64_t shortest_ns = 10 * NS_PER_MS, longest_ns = 250 * NS_PER_MS;
	int64_t period_ns = selection->period_ns;

	if (period_ns < shortest_ns)
		return period_ns * ((shortest_ns + period_ns - 1) / period_ns);
	return period_ns / ((period_ns + longest_ns - 1) / longest_ns);
}
