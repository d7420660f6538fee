#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <unistd.h>

#include "source/perf/access.h"
#include "source/perf/survey.h"

void survey_add_events(struct pmus *pmus)
{
	struct catalog *catalog = pmus->context->catalog;
	struct arena *arena = catalog_arena(catalog);

	array_each(each, pmus->list) {
		const struct pmu_layout *layout = pmus_read_layout(pmus, *each);
		const char *pmu = arena_string(arena, (*each)->name);

		array_each(alias, layout->aliases) {
			struct item item = {
				.name = arena_printf(arena, "%s/%s/", pmu, alias->name),
				.kind = ITEM_EVENT,
				.source = "perf",
				.group = pmu,
				.description = arena_string(arena, alias->terms),
				.engine = (*each)->is_core ? "CPU" : NULL,
				.unit = arena_string(arena, alias->unit),
				.scale = alias->scale,
				.pmu = pmu,
				.terms = arena_string(arena, alias->name),
				.origin = ORIGIN_SYSTEM,
			};

			catalog_add(catalog, &item);
		}
	}
}

static bool opens(const struct pmus *pmus, const struct pmu_event *event, struct probe *probe)
{
	int fd = access_open(event, MAX(sched_getcpu(), 0), -1);

	if (fd < 0)
		access_explain(pmus, event, errno, probe);
	else
		close(fd);
	return fd >= 0;
}

/* Only the CPU's driver knows which of the generic events it has. */
static void try_generic(struct pmus *pmus, struct item *item)
{
	struct pmu_event *events = NULL;
	struct probe probe = { 0 };
	struct error error;

	if (pmus_resolve(pmus, item->name, item->scope, &events, &error) == 0 &&
	    pmu_is_generic(events->pmu)) {
		if (pmus_count_cores(pmus))
			opens(pmus, events, &probe);
		else
			access_explain(pmus, events, ENOENT, &probe);
	}
	arrfree(events);
	if (probe.detail[0] && probe.state == PROBE_ABSENT) {
		error_from_probe(&error, &probe);
		item_set_reason(item,
				arena_string(catalog_arena(pmus->context->catalog), error.text));
	}
}

void survey_mark(struct pmus *pmus)
{
	struct item **items = catalog_items(pmus->context->catalog);

	array_each(item, items)
		if (item_is_from(*item, "perf") && (*item)->availability == AVAILABILITY_UNKNOWN &&
		    (same_string((*item)->pmu, "hardware") ||
		     same_string((*item)->pmu, "hw_cache")))
			try_generic(pmus, *item);
	pmus_mark_availability(pmus);
}

void survey_probe(struct pmus *pmus, struct probe *probe)
{
	const struct pmu software = { "software", .type = PERF_TYPE_SOFTWARE };
	const struct pmu_event dummy = { &software, .config = { PERF_COUNT_SW_DUMMY },
					 .modifiers = "" };
	struct buffer names = { 0 };

	if (!root_exists(&pmus->context->root, PMU_DEVICES)) {
		access_explain(pmus, &dummy, ENOSYS, probe);
		return;
	}
	if (!opens(pmus, &dummy, probe))
		return;
	array_each(pmu, pmus->list)
		if (arrlen(pmus_read_layout(pmus, *pmu)->aliases))
			buffer_printf(&names, ", %s", (*pmu)->name);
	probe_set(probe, PROBE_WORKS, "PMUs: software%s", buffer_string(&names));
	buffer_free(&names);
}
