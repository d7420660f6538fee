#include "source/tracepoints/router.h"

/* The others build on the first. */
static struct interpreter *(*const openers[])(struct router *router) = {
	threads_open, fences_open, v4l2_open, roles_open, tegra_jobs_open, tegra_camera_open,
};

struct router *router_new(const struct context *context, const struct outlet *outlet,
			  struct text layout)
{
	struct router *router = xcalloc(1, sizeof(*router));

	router->context = context;
	router->outlet = outlet;
	router->layout = layout;
	for (size_t i = 0; i < ARRAY_SIZE(openers); i++) {
		struct interpreter *interpreter = openers[i](router);

		if (interpreter)
			arrput(router->interpreters, interpreter);
	}
	return router;
}

void router_free(struct router *router)
{
	if (!router)
		return;
	array_each(interpreter, router->interpreters)
		(*interpreter)->close(*interpreter);
	arrfree(router->interpreters);
	arrfree(router->subscriptions);
	free(router);
}

void router_subscribe(struct router *router, struct subscription subscription)
{
	arrput(router->subscriptions, subscription);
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

void router_lose(struct router *router, int64_t from_ns, int64_t to_ns)
{
	array_each(interpreter, router->interpreters)
		if ((*interpreter)->lose)
			(*interpreter)->lose(*interpreter, from_ns, to_ns);
}

void router_settle(struct router *router, int64_t time_ns)
{
	array_each(interpreter, router->interpreters)
		if ((*interpreter)->settle)
			(*interpreter)->settle(*interpreter, time_ns);
}
