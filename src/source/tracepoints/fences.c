/* A thread's wait for a dma-fence is a span. */
#include <stdio.h>

#include "source/tracepoints/threads.h"

enum { MAX_WAITERS = 4096 };
enum { DRIVER, CONTEXT, SEQNO };

struct wait {
	int64_t key; /* tid */
	struct owner owner;
	const char *name;
	uint64_t context;
	uint64_t seqno;
	int64_t begin_ns;
};

struct fences {
	struct interpreter interpreter;
	struct router *router;
	struct wait *waits;
};

static void emit(struct fences *fences, const struct wait *wait, int64_t end_ns, bool truncated)
{
	struct event event = { .kind = EVENT_SPAN, .time_ns = end_ns, .owner = wait->owner };

	event.span = (struct span){ wait->name, wait->begin_ns, truncated };
	outlet_emit(fences->router->outlet, &event);
}

static void abandon_all(struct fences *fences)
{
	for (ptrdiff_t i = 0; i < hmlen(fences->waits); i++)
		emit(fences, &fences->waits[i], fences->waits[i].begin_ns, true);
	hmfree(fences->waits);
}

static struct wait wait_of(const struct fences *fences, const struct hit *hit)
{
	char name[96];

	snprintf(name, sizeof(name), "fence wait (%.*s)", TEXT_ARGS(hit_text(hit, DRIVER)));
	return (struct wait){
		.key = hit->owner.tid,
		.owner = hit->owner,
		.name = outlet_intern(fences->router->outlet, text_of(name)),
		.context = hit_number(hit, CONTEXT),
		.seqno = hit_number(hit, SEQNO),
		.begin_ns = hit->time_ns,
	};
}

static void on_wait_start(void *state, const struct hit *hit)
{
	struct fences *fences = state;
	const struct wait *unended = hmgetp_null(fences->waits, hit->owner.tid);
	struct wait wait = wait_of(fences, hit);

	if (unended)
		emit(fences, unended, unended->begin_ns, true);
	else if (hmlen(fences->waits) == MAX_WAITERS)
		abandon_all(fences);
	hmputs(fences->waits, wait);
	threads_set_fence_wait(fences->router->threads, hit, true);
}

static void on_wait_end(void *state, const struct hit *hit)
{
	struct fences *fences = state;
	const struct wait *wait = hmgetp_null(fences->waits, hit->owner.tid);

	if (wait && wait->context == hit_number(hit, CONTEXT) &&
	    wait->seqno == hit_number(hit, SEQNO)) {
		emit(fences, wait, hit->time_ns, false);
		(void)hmdel(fences->waits, hit->owner.tid);
	} else {
		struct wait unstarted = wait_of(fences, hit);

		emit(fences, &unstarted, hit->time_ns, true);
	}
	threads_set_fence_wait(fences->router->threads, hit, false);
}

static void settle(struct interpreter *interpreter, int64_t time_ns)
{
	if (time_ns == TIME_LIMIT)
		abandon_all(container_of(interpreter, struct fences, interpreter));
}

static void close_fences(struct interpreter *interpreter)
{
	struct fences *fences = container_of(interpreter, struct fences, interpreter);

	hmfree(fences->waits);
	free(fences);
}

struct interpreter *fences_open(struct router *router)
{
	static const struct wanted_field fields[] = {
		{ "driver" }, { "context" }, { "seqno" }, { 0 }
	};
	struct fences *fences = xcalloc(1, sizeof(*fences));
	const struct subscription subscriptions[] = {
		{ "dma_fence", "dma_fence_wait_start", fields, on_wait_start, fences },
		{ "dma_fence", "dma_fence_wait_end", fields, on_wait_end, fences },
		/* Their names in older kernels. */
		{ "fence", "fence_wait_start", fields, on_wait_start, fences },
		{ "fence", "fence_wait_end", fields, on_wait_end, fences },
	};

	fences->interpreter = (struct interpreter){ .settle = settle, .close = close_fences };
	fences->router = router;
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
	return &fences->interpreter;
}
