#include "source/perf/resolver.h"
#include "source/perf/pmu.h"

struct perf_resolver {
	struct resolver resolver;
	struct pmus *pmus;
};

static struct pmus *pmus_of(struct resolver *resolver)
{
	return container_of(resolver, struct perf_resolver, resolver)->pmus;
}

static int resolve(struct resolver *resolver, const char *name, const char *scope,
		   struct resolved_counter **counters, struct error *error)
{
	struct pmu_event *events = NULL;
	int result = pmus_resolve(pmus_of(resolver), name, scope, &events, error);

	array_each(event, events) {
		struct resolved_counter counter = {
			.item = event->item,
			.pmu = event->pmu->name,
			.modifiers = event->modifiers,
			.demand = pmu_event_demand(event),
		};

		memcpy(counter.config, event->config, sizeof(counter.config));
		arrput(*counters, counter);
	}
	arrfree(events);
	return result;
}

static const struct expression *expand(struct resolver *resolver, const struct item *metric,
				       struct arena *arena, struct error *error)
{
	return pmus_expand(pmus_of(resolver), metric, metric->expression, arena, error);
}

static bool offers(struct resolver *resolver, const struct item *item)
{
	const struct pmus *pmus = pmus_of(resolver);

	array_each(pmu, pmus->list)
		if (pmus_offers(pmus, *pmu, item))
			return true;
	return false;
}

static bool has_pmu(struct resolver *resolver, const char *name)
{
	const struct pmus *pmus = pmus_of(resolver);

	array_each(pmu, pmus->list)
		if (pmu_name_matches(name, (*pmu)->name))
			return true;
	return false;
}

static void close_resolver(struct resolver *resolver)
{
	pmus_close(pmus_of(resolver));
	free(container_of(resolver, struct perf_resolver, resolver));
}

struct resolver *perf_resolver_new(const struct context *context, struct error *error)
{
	struct pmus *pmus = pmus_open_for_planning(context, error);
	struct perf_resolver *self;

	if (!pmus)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	*self = (struct perf_resolver){ { resolve, expand, offers, has_pmu, close_resolver },
					pmus };
	return &self->resolver;
}
