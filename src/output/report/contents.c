#include "output/report/contents.h"
#include "base/units.h"
#include "pipeline/sources.h"

enum { MAX_KINDS_IN_TEXT = 6 };

static char *list_kinds(const struct report *report, bool used, const char *lead)
{
	struct buffer text = { 0 };
	uint64_t others = 0;
	size_t count = 0;
	char *result = NULL;

	array_each(kind, report->kinds) {
		if (kind->used != used)
			continue;
		if (count++ < MAX_KINDS_IN_TEXT)
			buffer_printf(&text, "%s%s (%s)", count > 1 ? ", " : lead, kind->name,
				      format_count(kind->count).text);
		else
			others = add_saturating(others, kind->count);
	}
	if (others)
		buffer_printf(&text, ", and %s of %zu other kind%s", format_count(others).text,
			      count - MAX_KINDS_IN_TEXT, plural(count - MAX_KINDS_IN_TEXT));
	if (count)
		result = xasprintf("%s.", buffer_string(&text));
	buffer_free(&text);
	return result;
}

char *events_used(const struct report *report)
{
	return list_kinds(report, true, "Events that tell nothing by themselves: ");
}

char *events_not_used(const struct report *report)
{
	return list_kinds(report, false, "Events that socscope has no use for: ");
}

char *advice_for_empty_report(const struct report *report)
{
	if (report->filtered)
		return xstrdup("That is with --time or --pid; the rest may hold more.");
	array_each(input, report->inputs) {
		const struct source *source = source_named(input->source);

		if (source && source->what_to_record)
			return xasprintf("Next time, %s.", source->what_to_record);
	}
	return xstrdup(
		"Next time, run 'socscope record' while the program works; 'socscope doctor' "
		"says what this board can give.");
}
