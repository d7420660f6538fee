#include <errno.h>

#include "source/files/gator.h"

/* gator looks at no more than this. */
enum { HEAD_SIZE = 4095 };

const struct file_rule *gator_file_rule(struct catalog *catalog, const struct item *counter,
					struct error *error)
{
	char *formula = xasprintf("value * %.17g", counter->scale);
	json_t *json = json_pack("{ss ss* ss ss ss* ss* ss* ss*}", "name", counter->name, "path",
				 item_attribute(counter, "path"), "value", formula, "kind",
				 counter->class == CLASS_ABSOLUTE ? "level" : "amount", "engine",
				 counter->engine, "unit", counter->unit, "description",
				 counter->description, "title", counter->chart.title);
	char *text = json_dumps(json, JSON_COMPACT);
	const struct file_rule *rule =
		file_rule_parse(catalog, text_of(empty_if_null(text)), error);

	if (!rule)
		error_format(error, "%s:%u: %s needs an absolute 'path'", counter->path,
			     counter->line, counter->name);
	free(text);
	json_decref(json);
	free(formula);
	return rule;
}

struct gator_filter *gator_filter_new(const struct item *counter, struct error *error)
{
	struct gator_filter *filter = xcalloc(1, sizeof(*filter));
	const char *regex = item_attribute(counter, "regex");
	int result = regex ? regcomp(&filter->regex, regex, REG_EXTENDED) : 0;
	char cause[128];

	filter->has_regex = regex;
	if (!result)
		return filter;
	regerror(result, &filter->regex, cause, sizeof(cause));
	error_format(error, "%s:%u: its regex is invalid: %s", counter->path, counter->line, cause);
	free(filter);
	return NULL;
}

void gator_filter_free(struct gator_filter *filter)
{
	if (!filter)
		return;
	if (filter->has_regex)
		regfree(&filter->regex);
	buffer_free(&filter->text);
	free(filter);
}

struct text gator_filter_apply(struct gator_filter *filter, struct text contents)
{
	regmatch_t matches[2];
	char digits[64], *end;
	long long number;

	filter->text.size = 0;
	if (filter->has_regex) {
		bool matched;

		buffer_put_text(&filter->text, text_head(contents, HEAD_SIZE));
		matched = regexec(&filter->regex, buffer_string(&filter->text), 2, matches, 0) == 0;
		if (!filter->regex.re_nsub)
			return text_of(matched ? "1" : "0");
		if (!matched || matches[1].rm_so < 0)
			return text_of("nothing that the regex matches");
		contents = text_after(text_head(contents, matches[1].rm_eo), matches[1].rm_so);
	}
	errno = 0;
	number = strtoll(text_copy(text_trim(contents), digits, sizeof(digits)), &end, 0);
	if (end == digits || errno)
		return contents;
	filter->text.size = 0;
	buffer_put_signed(&filter->text, number);
	return buffer_text(&filter->text);
}
