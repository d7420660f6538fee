#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "catalog/metric.h"
#include "catalog/pmu_layout.h"
#include "dialect/dialect.h"
#include "dialect/lint.h"
#include "dialect/mali.h"

#define PERF_LITERALS                                                                              \
	"#smt_on #system_tsc_freq #core_wide #num_cpus #num_cpus_online #num_cores #num_dies "     \
	"#num_packages #slots #has_pmem #target_cpu"

/*
 * Names that metrics may use although no description defines them, because perf or the kernel does.
 */
#define PERF_OWN_EVENTS                                                                            \
	"cycles cpu-cycles cpu_cycles instructions inst_retired branches branch-instructions "     \
	"branch-misses bus-cycles ref-cycles cache-references cache-misses "                       \
	"stalled-cycles-frontend stalled-cycles-backend cpu-clock task-clock page-faults faults "  \
	"minor-faults major-faults context-switches cs cpu-migrations migrations"

enum { MIN_SIBLINGS = 3, MAX_SUGGESTIONS = 100, ARM_EVENT_BITS = 16 };

/* Items that are expected to share a unit. */
struct family {
	char *key;
	const struct item *first, *second; /* the first of each of two units */
	size_t first_count, second_count, size;
};

struct lint {
	struct catalog *catalog;
	struct diagnostics *diagnostics;
	struct {
		char *key;
		const struct item *value;
	} * seen;
	struct family *families;
	unsigned suggestions;
	struct buffer key;
};

#define report(lint, item, severity, ...)                                                          \
	diagnose((lint)->diagnostics, (item)->path, (item)->line, severity, __VA_ARGS__)
#define report_definition(lint, item, severity, ...)                                               \
	diagnose((lint)->diagnostics, (item)->path, (item)->definition_line, severity, __VA_ARGS__)

static const char *lower_key(struct lint *lint)
{
	for (size_t i = 0; i < lint->key.size; i++)
		lint->key.data[i] = tolower((unsigned char)lint->key.data[i]);
	return buffer_string(&lint->key);
}

static void check_duplicate(struct lint *lint, const struct item *item)
{
	const struct item *earlier;

	lint->key.size = 0;
	buffer_printf(&lint->key, "%s\n%s\n%s\n%s\n%d", item->scope, item->name,
		      empty_if_null(item->pmu), empty_if_null(item->compat),
		      item->kind == ITEM_METRIC);
	earlier = shget(lint->seen, lower_key(lint));
	if (!earlier)
		shput(lint->seen, buffer_string(&lint->key), item);
	else if (earlier->path == item->path)
		report(lint, item, SEVERITY_WARNING, "duplicate '%s', first on line %u", item->name,
		       earlier->line);
	else if (earlier->named_path == item->named_path && !item->block)
		report(lint, item, SEVERITY_WARNING, "duplicate '%s', first at %s:%u", item->name,
		       earlier->path, earlier->line);
}

static void check_terms(struct lint *lint, const struct item *item, const char *pmu,
			struct text terms)
{
	const struct pmu_model *model = catalog_pmu_model(lint->catalog, pmu, NULL);
	uint64_t config[CONFIG_WORDS] = { 0 };
	struct text rest = terms, first = { 0 };
	struct error error;
	char name[256];

	/* The first term may be a described event. */
	text_take_until(&rest, ',', &first);
	if (catalog_namesakes(lint->catalog, text_copy(first, name, sizeof(name))))
		terms = rest;
	if (model && model->layout.fields &&
	    pmu_layout_encode(&model->layout, terms, config, &error) < 0)
		report_definition(lint, item, SEVERITY_ERROR, "'%s': %s", item->name, error.text);
}

static void check_event(struct lint *lint, const struct item *item)
{
	if (item->pmu)
		check_terms(lint, item, item->pmu, text_of(item->terms));
	else if (item->code >> ARM_EVENT_BITS)
		report_definition(lint, item, SEVERITY_WARNING,
				  "'%s': 0x%" PRIx64
				  " is too wide for an Arm CPU's event, which has %d bits",
				  item->name, item->code, ARM_EVENT_BITS);
}

static bool is_defined(struct lint *lint, const struct item *metric, const char *name)
{
	const struct pmu_model *model =
		metric->pmu ? catalog_pmu_model(lint->catalog, metric->pmu, NULL) : NULL;

	lint->key.size = 0;
	buffer_puts(&lint->key, name);
	return catalog_namesakes(lint->catalog, name) || is_time_operand(name) ||
	       word_index(PERF_OWN_EVENTS, lower_key(lint)) >= 0 ||
	       (model && pmu_layout_alias(&model->layout, text_of(name)));
}

static void check_name(struct lint *lint, const struct item *metric, const char *text)
{
	struct event_spec spec = event_spec_parse(text);
	const char *nearest = NULL;
	char name[256];

	if (spec.pmu.size) {
		check_terms(lint, metric, text_copy(spec.pmu, name, sizeof(name)), spec.terms);
		return;
	}
	if (is_defined(lint, metric, text_copy(spec.terms, name, sizeof(name))))
		return;
	if (lint->suggestions++ < MAX_SUGGESTIONS)
		nearest = catalog_nearest(lint->catalog, name);
	if (nearest)
		report_definition(lint, metric, SEVERITY_WARNING,
				  "'%s' refers to unknown '%s'; did you mean '%s'?", metric->name,
				  name, nearest);
	else
		report_definition(
			lint, metric, SEVERITY_WARNING,
			"'%s' refers to unknown '%s', which the machine would have to provide",
			metric->name, name);
}

static void check_expression(struct lint *lint, const struct item *metric,
			     const struct expression *expression)
{
	struct arena arena = { 0 };
	struct error error;

	for (size_t i = 0; i < expression->operand_count; i++) {
		const struct operand *operand = &expression->operands[i];

		if (operand->kind == OPERAND_NAME)
			check_name(lint, metric, operand->name);
		else if (operand->kind == OPERAND_LITERAL && item_is_from(metric, "perf") &&
			 word_index(PERF_LITERALS, operand->name) < 0)
			report_definition(lint, metric, SEVERITY_ERROR,
					  "'%s' uses unknown literal '%s'", metric->name,
					  operand->name);
	}
	if (!metric_expand(lint->catalog, metric, expression, NULL, NULL, &arena, &error))
		report_definition(lint, metric, SEVERITY_ERROR, "%s", error.text);
	arena_free(&arena);
}

/* The unit as written in the file, before built-in knowledge corrects it. */
static const char *written_unit(const struct item *item)
{
	if (item->origin == ORIGIN_BOARD)
		return empty_if_null(item->unit);
	return empty_if_null(item_attribute(item, item->chart.title ? "units" : "ScaleUnit"));
}

/* Items are in one family if they share a chart, or their name up to its last dot. */
static void join_family(struct lint *lint, const struct item *item)
{
	const char *dot = strrchr(item->name, '.');
	struct family *family;

	lint->key.size = 0;
	buffer_printf(&lint->key, "%s\n%d\n", item->path, item->kind);
	if (item->chart.title)
		buffer_printf(&lint->key, "%s\n%s", empty_if_null(item->group), item->chart.title);
	else if (dot && item->kind == ITEM_METRIC)
		buffer_put_text(&lint->key, text_between(item->name, dot));
	else if (item->kind == ITEM_METRIC)
		buffer_printf(&lint->key, "\n%s", empty_if_null(item->metric_groups));
	else
		return;
	if (shgeti(lint->families, buffer_string(&lint->key)) < 0)
		shputs(lint->families, ((struct family){ lint->key.data, item }));
	family = shgetp(lint->families, lint->key.data);
	family->size++;
	if (strcmp(written_unit(item), written_unit(family->first)) == 0) {
		family->first_count++;
		return;
	}
	if (!family->second)
		family->second = item;
	family->second_count += strcmp(written_unit(item), written_unit(family->second)) == 0;
}

static bool is_worth_a_warning(const struct item *odd, const struct item *usual)
{
	/* A missing noun, such as "cycles", does not make the value wrong. */
	if (!*written_unit(odd))
		return odd->scale != usual->scale || odd->kind == ITEM_METRIC ||
		       (usual->unit &&
			word_index("bytes bytes/s Hz ns W V A J C %", usual->unit) >= 0);
	/* A metric group mixes quantities on purpose. */
	return odd->chart.title || strchr(odd->name, '.') || same_string(odd->unit, usual->unit);
}

static void check_family(struct lint *lint, const struct family *family)
{
	bool first_is_odd = family->first_count == 1;
	const struct item *odd = first_is_odd ? family->first : family->second;
	const struct item *usual = first_is_odd ? family->second : family->first;
	size_t siblings = first_is_odd ? family->second_count : family->first_count;
	const char *scale_unit, *key;
	char effect[64] = "";

	if (siblings < MIN_SIBLINGS || siblings + 1 != family->size ||
	    !is_worth_a_warning(odd, usual))
		return;
	scale_unit = item_attribute(usual, "ScaleUnit");
	key = scale_unit || item_attribute(odd, "ScaleUnit") ? "ScaleUnit" : "unit";
	if (scale_unit && strtod(scale_unit, NULL) > 0 && strtod(scale_unit, NULL) < 1)
		snprintf(effect, sizeof(effect), ", so perf shows it %g times too large",
			 1 / strtod(scale_unit, NULL));
	if (!*written_unit(odd))
		report(lint, odd, SEVERITY_WARNING,
		       "'%s' lacks the %s '%s' that all %zu of its siblings have%s", odd->name, key,
		       written_unit(usual), siblings, effect);
	else if (*written_unit(usual))
		report(lint, odd, SEVERITY_WARNING,
		       "'%s' has the %s '%s', but all %zu of its siblings have '%s'", odd->name,
		       key, written_unit(odd), siblings, written_unit(usual));
}

static void check_item(struct lint *lint, const struct item *item)
{
	join_family(lint, item);
	if (item_is_from(item, MALI_SOURCE) && item->compat &&
	    !text_starts(text_of(item->name), MALI_GATOR_PREFIX)) {
		mali_lint(lint->catalog, item, lint->diagnostics);
		return;
	}
	check_duplicate(lint, item);
	if (item->terms && !item->expression)
		check_event(lint, item);
	if (item->expression)
		check_expression(lint, item, item->expression);
	if (item->threshold)
		check_expression(lint, item, item->threshold);
}

static int compare_diagnostics(const void *left, const void *right)
{
	const struct diagnostic *a = left, *b = right;
	int order = strcmp(a->path, b->path);

	if (order)
		return order;
	return a->line != b->line ? ORDER(a->line, b->line) : strcmp(a->text, b->text);
}

static void sort_findings(struct diagnostics *diagnostics)
{
	struct diagnostic *kept = NULL;

	array_sort(diagnostics->list, compare_diagnostics);
	array_each(each, diagnostics->list) {
		if (kept && compare_diagnostics(&arrlast(kept), each) == 0)
			diagnostics->counts[each->severity]--;
		else
			arrput(kept, *each);
	}
	arrfree(diagnostics->list);
	diagnostics->list = kept;
}

/* What the user's items may refer to. */
static int load_builtins(struct catalog *catalog, struct error *error)
{
	struct item **items = catalog_items(catalog);
	bool needs_countables = false;

	array_each(item, items)
		needs_countables |= (*item)->expression && item_is_from(*item, "adreno");
	if (needs_countables && dialect_load_board(catalog, NULL, "adreno", error) < 0)
		return -1;
	if (dialect_load_board(catalog, NULL, "pmus", error) < 0)
		return -1;
	return dialect_load_improvements(catalog, error);
}

int lint_catalog(struct catalog *catalog, struct diagnostics *diagnostics, struct error *error)
{
	struct lint lint = { catalog, diagnostics };
	struct item **items;

	if (load_builtins(catalog, error) < 0)
		return -1;
	sh_new_arena(lint.seen);
	sh_new_arena(lint.families);
	items = catalog_items(catalog);
	array_each(item, items)
		if ((*item)->origin >= ORIGIN_VENDOR)
			check_item(&lint, *item);
	for (ptrdiff_t i = 0; i < shlen(lint.families); i++)
		check_family(&lint, &lint.families[i]);
	sort_findings(diagnostics);
	shfree(lint.seen);
	shfree(lint.families);
	buffer_free(&lint.key);
	return 0;
}
