#include "analysis/contents.h"

struct kind_count {
	/* Names are interned, so they are no more than the registry holds. */
	struct kind_key {
		const char *input;
		const char *name;
		uintptr_t used; /* as wide as the others, since padding would be hashed */
	} key;
	uint64_t value;
};

void contents_add(struct contents *contents, const struct event *event)
{
	struct kind_key key = { event->input, event->tally.name, event->tally.used };
	uint64_t count = add_saturating(hmget(contents->kinds, key), event->tally.count);

	hmput(contents->kinds, key, count);
}

static int commonest_first(const void *left, const void *right)
{
	const struct report_kind *a = left, *b = right;

	if (a->count != b->count)
		return ORDER(b->count, a->count);
	return strcmp(a->name, b->name) ?: strcmp(a->input, b->input) ?: ORDER(b->used, a->used);
}

void contents_report(const struct contents *contents, struct report *report)
{
	for (ptrdiff_t i = 0; i < hmlen(contents->kinds); i++) {
		const struct kind_count *kind = &contents->kinds[i];

		arrput(report->kinds, ((struct report_kind){ kind->key.input, kind->key.name,
							     kind->value, kind->key.used }));
	}
	array_sort(report->kinds, commonest_first);
}

void contents_free(struct contents *contents)
{
	hmfree(contents->kinds);
}
