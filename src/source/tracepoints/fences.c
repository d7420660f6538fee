/* Waits for dma-fences, and the signals that end them. */
#include "source/tracepoints/translators.h"

enum { DRIVER, CONTEXT, SEQNO, TIMELINE };

static void push_wait(struct router *router, const struct hit *hit, bool begins)
{
	struct fence_wait wait = { begins, outlet_intern(router->outlet, hit_text(hit, DRIVER)),
				   hit_number(hit, CONTEXT), hit_number(hit, SEQNO) };
	struct system_event *event = router_push(router, SYSTEM_FENCE_WAIT, hit);

	event->fence_wait = wait;
	event->current.started_ns =
		timeline_owner(router->outlet->timeline, hit->current).started_ns;
}

static void on_wait_start(void *router, const struct hit *hit)
{
	push_wait(router, hit, true);
}

static void on_wait_end(void *router, const struct hit *hit)
{
	push_wait(router, hit, false);
}

/* A poll on a sync file leaves no other trace of what it waited for. */
static void on_signaled(void *state, const struct hit *hit)
{
	struct router *router = state;
	struct completion job = { COMPLETED_JOB,
				  outlet_intern(router->outlet, hit_text(hit, DRIVER)),
				  dma_fence(hit_number(hit, CONTEXT), hit_number(hit, SEQNO)) };

	/* A display's own fences are signalled by its flips. */
	if (!text_starts(hit_text(hit, TIMELINE), "CRTC:"))
		router_push(router, SYSTEM_COMPLETION, hit)->completion = job;
}

void fences_subscribe(struct router *router)
{
	static const struct wanted_field fields[] = {
		{ "driver" }, { "context" }, { "seqno" }, { "timeline" }, { 0 }
	};
	const struct subscription subscriptions[] = {
		{ "dma_fence_wait_start", fields, on_wait_start, router },
		{ "dma_fence_wait_end", fields, on_wait_end, router },
		{ "dma_fence_signaled", fields, on_signaled, router },
		/* Their names in older kernels. */
		{ "fence_wait_start", fields, on_wait_start, router },
		{ "fence_wait_end", fields, on_wait_end, router },
		{ "fence_signaled", fields, on_signaled, router },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
