#include "source/tracepoints/role_fences.h"

#define SCHEDULER "drm_sched"

enum { DRIVER, TIMELINE, CONTEXT, SEQNO };
enum { MAX_THREADS = 4096 };

/*
 * The scheduler's events lie between those of fences, all in one thread or interrupt:
 *
 *   job runs, "scheduled" fence signals
 *   hardware's fence signals, job is done, "finished" fence signals
 */
struct thread_step {
	int64_t key;
	bool running; /* `task` awaits its scheduled fence */
	struct task_key task;
	bool finishing;		     /* the scheduler's next fence is a finished one */
	const struct gpu_ring *ring; /* of the hardware's fence, until its job is done */
};

struct pending_fence {
	struct task_key key;
	int64_t created_ns;
	struct owner owner;
};

static struct thread_step *step_of(struct role_fences *fences, const struct hit *hit)
{
	/* Every CPU's idle thread is 0. */
	int64_t thread = hit->current.tid > 0 ? hit->current.tid : -1 - (int64_t)hit->cpu;
	struct thread_step *step = hmgetp_null(fences->steps, thread);

	if (step)
		return step;
	if (hmlen(fences->steps) == MAX_THREADS)
		hmfree(fences->steps);
	hmputs(fences->steps, (struct thread_step){ thread });
	return hmgetp(fences->steps, thread);
}

void role_fences_begin(struct role_fences *fences, const struct hit *hit, struct task_key key)
{
	struct thread_step *step = step_of(fences, hit);

	*step = (struct thread_step){ step->key, true, key };
}

const struct gpu_ring *role_fences_end(struct role_fences *fences, const struct hit *hit)
{
	struct thread_step *step = step_of(fences, hit);
	const struct gpu_ring *ring = step->ring;

	step->ring = NULL;
	step->finishing = true;
	return ring;
}

/*
 * A job's scheduled fence signals once the driver has powered the hardware up and given it the job.
 * Others wait for its finished fence, which has the next context.
 */
static void take_scheduler_fence(struct role_fences *fences, const struct hit *hit)
{
	struct thread_step *step = step_of(fences, hit);
	struct task *task;

	if (step->finishing || !step->running) {
		step->finishing = false;
		return;
	}
	step->running = false;
	task = task_find(fences->router->outlet, step->task);
	if (!task)
		return;
	task->begin_ns = hit->time_ns;
	task_signals(task, dma_fence(hit_number(hit, CONTEXT) + 1, hit_number(hit, SEQNO)));
}

static const struct gpu_ring *ring_of(const struct role_fences *fences, const struct hit *hit)
{
	return catalog_gpu_timeline(fences->router->context->catalog, hit_text(hit, DRIVER),
				    hit_text(hit, TIMELINE));
}

static struct task_key key_of(const struct hit *hit)
{
	struct fence fence = dma_fence(hit_number(hit, CONTEXT), hit_number(hit, SEQNO));

	return (struct task_key){ fence.context, fence.value };
}

static void on_init(void *state, const struct hit *hit)
{
	struct role_fences *fences = state;
	const struct outlet *outlet = fences->router->outlet;
	const struct gpu_ring *ring = ring_of(fences, hit);
	struct pending_fence fence = { key_of(hit), hit->time_ns, NO_OWNER };

	fences->has_scheduler |= text_is(hit_text(hit, DRIVER), SCHEDULER);
	if (!ring || role_engines_cover(fences->engines, ring->driver))
		return;
	if (hmlen(fences->fences) == TASKS_MAX_OPEN) {
		outlet_loss(outlet, hit->time_ns, TASKS_MAX_OPEN,
			    "GPU fences made no tasks: more than %d were waiting for their signal",
			    TASKS_MAX_OPEN);
		hmfree(fences->fences);
	}
	/* Under the scheduler, it is a worker that creates the hardware's fence. */
	if (!fences->has_scheduler)
		fence.owner = timeline_owner(outlet->timeline, hit->current);
	hmputs(fences->fences, fence);
}

static void make_task(struct role_fences *fences, const struct hit *hit,
		      const struct gpu_ring *ring, const struct pending_fence *fence)
{
	struct engine_request request = {
		.name = hit_text(hit, TIMELINE),
		.device = text_of(""),
		.method = "the lives of its fences, which not every job has",
		.is_ring = true,
		.ring = ring,
		.partial = true
	};
	const struct role_engine *engine = role_engine_for(fences->engines, request);
	struct task *task;

	if (!engine)
		return;
	task = task_open(fences->router->outlet, engine->engine, fence->key);
	task->owner = fence->owner;
	task->submit_ns = task->begin_ns = fence->created_ns;
	task->end_ns = hit->time_ns;
	task_signals(task, dma_fence(hit_number(hit, CONTEXT), hit_number(hit, SEQNO)));
	role_engine_take_turn(engine, task, false);
	role_task_finish(fences->router, hit, task);
}

/* The task is made only now, since by now any better events of the same job have been seen. */
static void take_hardware_fence(struct role_fences *fences, const struct hit *hit,
				const struct gpu_ring *ring)
{
	struct task_key key = key_of(hit);
	const struct pending_fence *fence = hmgetp_null(fences->fences, key);

	step_of(fences, hit)->ring = ring;
	if (!fence)
		return;
	if (!role_engines_cover(fences->engines, ring->driver))
		make_task(fences, hit, ring, fence);
	(void)hmdel(fences->fences, key);
}

static void on_signaled(void *fences, const struct hit *hit)
{
	const struct gpu_ring *ring;

	if (text_is(hit_text(hit, DRIVER), SCHEDULER))
		take_scheduler_fence(fences, hit);
	else if ((ring = ring_of(fences, hit)))
		take_hardware_fence(fences, hit, ring);
}

void role_fences_subscribe(struct role_fences *fences, struct router *router,
			   struct role_engines *engines)
{
	static const struct wanted_field fields[] = {
		{ "driver" }, { "timeline" }, { "context" }, { "seqno" }, { 0 }
	};
	const struct subscription subscriptions[] = {
		{ "dma_fence_init", fields, on_init, fences },
		{ "dma_fence_signaled", fields, on_signaled, fences },
		/* Their names in older kernels. */
		{ "fence_init", fields, on_init, fences },
		{ "fence_signaled", fields, on_signaled, fences },
	};

	fences->router = router;
	fences->engines = engines;
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}

void role_fences_lose(struct role_fences *fences)
{
	hmfree(fences->steps);
}

void role_fences_free(struct role_fences *fences)
{
	hmfree(fences->steps);
	hmfree(fences->fences);
}
