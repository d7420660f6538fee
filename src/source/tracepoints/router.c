#include "source/tracepoints/router.h"
#include "timeline/sorter.h"

struct router *router_new(const struct context *context, const struct outlet *outlet,
			  struct text layout)
{
	struct router *router = xcalloc(1, sizeof(*router));

	*router = (struct router){ context, outlet, layout,
				   sorter_add_stream(outlet->timeline->sorter), -TIME_LIMIT };
	return router;
}

void router_free(struct router *router)
{
	if (!router)
		return;
	array_each(translator, router->translators)
		(*translator)->close(*translator);
	arrfree(router->translators);
	arrfree(router->subscriptions);
	hmfree(router->camera_drivers);
	free(router);
}

void router_subscribe(struct router *router, struct subscription subscription)
{
	arrput(router->subscriptions, subscription);
}

void router_keep(struct router *router, struct translator *translator)
{
	arrput(router->translators, translator);
}

const struct subscription **router_match(const struct router *router, const char *event)
{
	const struct subscription **matches = NULL;

	if (!outlet_wants(router->outlet, ~(EVENT_RECORD | EVENT_LOSS | EVENT_NOTE)))
		return NULL;
	array_each(subscription, router->subscriptions)
		if (strcmp(subscription->event, event) == 0)
			arrput(matches, subscription);
	return matches;
}

struct system_event *router_push(const struct router *router, enum system_event_kind kind,
				 const struct hit *hit)
{
	struct system_event *event = sorter_push(router->outlet->timeline->sorter, hit->time_ns);

	event->kind = kind;
	event->context = hit->context;
	event->cpu = hit->cpu;
	event->current = hit->current;
	event->outlet = router->outlet;
	return event;
}

void router_lose(struct router *router, int32_t cpu, int64_t from_ns, int64_t to_ns)
{
	struct hit start = { .time_ns = MAX(from_ns, -TIME_LIMIT), .current = NO_OWNER };
	struct system_event *event = router_push(router, SYSTEM_LOST, &start);
	struct timeline *timeline = router->outlet->timeline;

	if (cpu != EVERY_CPU && from_ns <= 0 && to_ns > timeline->whole_from_ns &&
	    to_ns < TIME_LIMIT / 2) {
		timeline->whole_from_ns = to_ns;
		timeline->wrapped_source = router->outlet->source;
	}
	event->cpu = cpu;
	event->lost = (struct lost_interval){ start.time_ns, to_ns };
	array_each(translator, router->translators)
		if ((*translator)->lose)
			(*translator)->lose(*translator, to_ns);
}

void router_reject(struct router *router, const struct hit *hit, const char *what)
{
	outlet_loss(router->outlet, hit->time_ns, 1, "damaged %s events", what);
	router_lose(router, hit->cpu, hit->time_ns, hit->time_ns + 1);
}

void router_advance(struct router *router, int64_t watermark_ns)
{
	router->watermark_ns = MAX(router->watermark_ns, watermark_ns);
	array_each(translator, router->translators)
		if ((*translator)->advance)
			(*translator)->advance(*translator, router->watermark_ns);
	sorter_advance(router->outlet->timeline->sorter, router->sorter_stream, watermark_ns);
}
