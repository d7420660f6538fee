#include "source/files/files.h"
#include "base/units.h"

static int assess(const struct context *context, struct gauges *gauges, bool named,
		  struct error *error)
{
	struct rulebook rulebook = { 0 };
	int result = rulebook_load(context, &rulebook, error);

	if (result == 0)
		result = gauges_find(&rulebook, &context->root, gauges, error);
	rulebook_free(&rulebook);
	array_each(gauge, gauges->list)
		gauge_admit(gauges, gauge, &context->root, named, NULL);
	return result;
}

static void describe_state(const struct gauges *gauges, struct probe *probe)
{
	const struct gauge *first = NULL;
	size_t count = arrlenu(gauges->list), blocked = 0;

	array_each(gauge, gauges->list) {
		blocked += gauge->reason != NULL;
		if (gauge->reason && (!first || (!first->remedy && gauge->remedy)))
			first = gauge;
	}
	if (!count)
		probe_set(probe, PROBE_ABSENT, "no file that a board description names is here");
	else if (!first)
		probe_set(probe, PROBE_WORKS, "%zu figure%s", count, plural(count));
	else
		probe_set(probe, blocked == count ? PROBE_BLOCKED : PROBE_WORKS,
			  "%zu of %zu figures; not %s%s: %s", count - blocked, count, first->name,
			  blocked > 1 ? " (`socscope list` has the others)" : "", first->reason);
	if (first && first->remedy)
		probe_remedy(probe, "%s", first->remedy);
}

static void probe_files(const struct context *context, struct probe *probe)
{
	struct gauges gauges = { 0 };
	struct error error;

	if (assess(context, &gauges, false, &error) < 0)
		probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	else
		describe_state(&gauges, probe);
	gauges_free(&gauges);
}

static struct item *item_for(struct catalog *catalog, const struct gauge *gauge)
{
	const struct series_rule *series = &gauge->rule->series;
	struct arena *arena = catalog_arena(catalog);
	const char *about = series->description ? series->description : gauge->paths[0];
	struct item item = {
		.name = arena_string(arena, gauge->name),
		.class = series->is_amount ? CLASS_DELTA : CLASS_ABSOLUTE,
		.source = "files",
		.group = series->quantity ? series->quantity : "files",
		.description = arena_string(arena, about),
		.engine = *gauge->engine ? arena_string(arena, gauge->engine) : NULL,
		.quantity = series->quantity,
		.unit = series->unit,
		.scope = "files",
	};

	if (gauge->gator)
		return catalog_find(catalog, gauge->gator->name, gauge->gator->scope);
	if (gauge->rule->disturbs)
		item.description = arena_printf(arena, "%s. Read only when named: each read %s",
						about, gauge->rule->disturbs);
	return catalog_add(catalog, &item);
}

static int survey(const struct context *context, struct error *error)
{
	struct gauges gauges = { 0 };
	int result = assess(context, &gauges, true, error);

	array_each(gauge, gauges.list) {
		struct item *item = item_for(context->catalog, gauge);

		if (item->availability != AVAILABLE)
			item_set_reason(item, arena_string(catalog_arena(context->catalog),
							   gauge_explanation(&gauges, gauge)));
	}
	gauges_free(&gauges);
	return result;
}

const struct source files_source = {
	.name = "files",
	.summary = "loads, clocks, heat and power from sysfs, procfs and debugfs",
	.validation = "CPU and memory against a running kernel; all else against made-up trees "
		      "in the drivers' layouts",
	.probe = probe_files,
	.survey = survey,
	.collect = files_collect,
	.decode = files_decode,
};
