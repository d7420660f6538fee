#include <ctype.h>
#include <fnmatch.h>

#include "catalog/catalog.h"
#include "cli/command.h"
#include "dialect/dialect.h"
#include "output/catalog/items.h"
#include "pipeline/survey.h"

struct query {
	const char *pattern; /* or NULL */
	const char *board;   /* or NULL */
	bool described_only;
	bool overview; /* all as text, less the kernel's thousands of tracepoints */
};

/* So that "npu" does not find every "input". */
static bool starts_a_word(const char *prose, const char *pattern)
{
	for (const char *at = prose; at && *at && (at = strcasestr(at, pattern)); at++)
		if (at == prose || !isalpha((unsigned char)at[-1]))
			return true;
	return false;
}

static bool matches_pattern(const struct item *item, const char *pattern)
{
	const char *prose[] = { item->group,	     item->description, item->engine,
				item->metric_groups, item->chart.title, item->chart.label };

	if (has_wildcards(pattern))
		return item_matches(item, pattern) ||
		       (item->group && fnmatch(pattern, item->group, FNM_CASEFOLD) == 0);
	for (size_t i = 0; i < ARRAY_SIZE(prose); i++)
		if (starts_a_word(prose[i], pattern))
			return true;
	return strcasestr(item->name, pattern);
}

static bool is_wanted(const struct item *item, const struct query *query)
{
	struct text path = text_of(item->origin == ORIGIN_BUILTIN ? item->path : "");

	if (query->pattern && !matches_pattern(item, query->pattern))
		return false;
	if (query->board && text_take(&path, query->board) && text_is(path, ".json"))
		return true;
	return query->described_only ? item->origin >= ORIGIN_VENDOR : !query->board;
}

/* A built-in name may have an item for each of several chips. Only this chip's is of use. */
static bool is_for_another_chip(const struct catalog *catalog, const struct item *item)
{
	return item->origin == ORIGIN_BUILTIN && item->compat &&
	       item->availability == UNAVAILABLE &&
	       catalog_find(catalog, item->name, NULL)->availability == AVAILABLE;
}

static int find_items(const struct context *context, const struct query *query,
		      struct item ***found, struct error *error)
{
	struct item **items;

	if (survey_sources_except(context, query->overview ? "ftrace" : NULL, error) < 0)
		return -1;
	items = catalog_items(context->catalog);
	array_each(item, items)
		if (is_wanted(*item, query) &&
		    (query->board || !is_for_another_chip(context->catalog, *item)))
			arrput(*found, *item);
	survey_settle(context, *found);
	return 0;
}

static int search(const struct context *context, const struct query *query, struct item ***found,
		  struct error *error)
{
	if (query->board && dialect_load_builtin(context->catalog, query->board, error) < 0)
		return -1;
	if (find_items(context, query, found, error) < 0)
		return -1;
	if (*found || !query->pattern)
		return 0;
	/*
	 * The name may belong to another board. Then it is listed with the reason why it is
	 * unavailable.
	 */
	if (dialect_load_board(context->catalog, NULL, "for_items", error) < 0)
		return -1;
	return find_items(context, query, found, error);
}

static void explain_nothing(const struct catalog *catalog, const char *pattern)
{
	if (pattern)
		complain("nothing matches '%s'%s", pattern,
			 did_you_mean(catalog_nearest(catalog, pattern)).text);
	else
		complain("there is no counter, event or metric to list");
}

/* What works here comes first. */
static void write_overview(struct writer *writer, struct item **items)
{
	struct item **sorted = NULL;

	array_each(item, items)
		if (!(*item)->reason)
			arrput(sorted, *item);
	array_each(item, items)
		if ((*item)->reason)
			arrput(sorted, *item);
	items_write_text(sorted, writer);
	buffer_puts(&writer->buffer,
		    "\nKernel tracepoints are left out: socscope list '*:*' shows them.\n");
	arrfree(sorted);
}

static int run(struct invocation *invocation)
{
	struct query query = { 0 };
	struct item **items = NULL;
	struct error error;

	invocation_add_board(invocation, &query.board);
	invocation_parse(invocation);
	if (invocation->operand_count > 1)
		die_usage(invocation, "give one pattern, in quotes if it has blanks or a *");
	query.pattern = invocation->operands[0];
	query.described_only = arrlen(invocation->descriptions);
	query.overview = !query.pattern && !query.board && !query.described_only &&
			 invocation_format_is(invocation, "text");
	if (search(&invocation->context, &query, &items, &error) < 0)
		return fail(&error);
	if (!items)
		explain_nothing(invocation->context.catalog, query.pattern);
	if (invocation_format_is(invocation, "json"))
		items_write_json(items, invocation_output(invocation));
	else if (query.overview)
		write_overview(invocation_output(invocation), items);
	else
		items_write_text(items, invocation_output(invocation));
	arrfree(items);
	return STATUS_DONE;
}

const struct command list_command = {
	.name = "list",
	.summary = "show what can be measured here, and why the rest cannot",
	.operands = "[PATTERN]",
	.details = "Lists counters, events and metrics by group. PATTERN is text to find in\n"
		   "names and descriptions, or a glob for names and groups; case is ignored.\n"
		   "With --describe, only what those files describe is listed.\n",
	.examples = "  socscope list\n"
		    "  socscope list gpu\n"
		    "  socscope list --board imx8mp '*_read.*'\n"
		    "  socscope list --describe events-Mali-V500.xml -f json\n",
	.formats = "text|json",
	.run = run,
};
