/*
 * amdgpu's own events for a job, which end with the signal of its fence. They are all that gpuvis's
 * traces used to have. Where the GPU scheduler's are traced too, those give the tasks.
 */
#include "source/tracepoints/role_engines.h"
#include "source/tracepoints/translators.h"
#include "track/tasks.h"

enum { TIMELINE, CONTEXT, SEQNO };

struct amdgpu_job {
	struct task_key key;
	int64_t submit_ns;
	int64_t begin_ns;
	struct owner owner;
};

struct amdgpu {
	struct translator translator;
	struct router *router;
	struct role_engines engines;
	struct amdgpu_job *jobs; /* stb_ds map */
	bool has_scheduler;
};

static struct task_key key_of(const struct hit *hit)
{
	struct fence fence = dma_fence(hit_number(hit, CONTEXT), hit_number(hit, SEQNO));

	return (struct task_key){ fence.context, fence.value };
}

static struct amdgpu_job *job_of(struct amdgpu *self, const struct hit *hit)
{
	struct amdgpu_job added = { key_of(hit), TIME_UNKNOWN, TIME_UNKNOWN, NO_OWNER };

	if (hmgeti(self->jobs, added.key) >= 0)
		return hmgetp(self->jobs, added.key);
	if (hmlen(self->jobs) == TASKS_MAX_OPEN) {
		if (!self->has_scheduler)
			outlet_loss(self->router->outlet, hit->time_ns, TASKS_MAX_OPEN,
				    "amdgpu's jobs made no tasks: more than %d had no "
				    "dma_fence_signaled",
				    TASKS_MAX_OPEN);
		hmfree(self->jobs);
	}
	hmputs(self->jobs, added);
	return hmgetp(self->jobs, added.key);
}

static void on_submit(void *state, const struct hit *hit)
{
	struct amdgpu *self = state;
	struct amdgpu_job *job = job_of(self, hit);

	job->submit_ns = hit->time_ns;
	job->owner = timeline_owner(self->router->outlet->timeline, hit->current);
}

static void on_run(void *self, const struct hit *hit)
{
	job_of(self, hit)->begin_ns = hit->time_ns;
}

static void make_task(struct amdgpu *self, const struct hit *hit, const struct amdgpu_job *job)
{
	struct engine_request request = { .name = hit_text(hit, TIMELINE),
					  .device = text_of(""),
					  .method =
						  "amdgpu's jobs, less their wait in the hardware",
					  .part_of = "GPU",
					  .is_ring = true };
	const struct role_engine *engine = role_engine_for(&self->engines, request);
	struct task *task;

	if (!engine)
		return;
	task = task_open(self->router->outlet, engine->engine, job->key);
	task->owner = job->owner;
	task->submit_ns = job->submit_ns;
	task->begin_ns = job->begin_ns;
	task->end_ns = hit->time_ns;
	task_signals(task, dma_fence(hit_number(hit, CONTEXT), hit_number(hit, SEQNO)));
	role_engine_take_turn(engine, task, false);
	role_task_finish(self->router, hit, task);
}

static void on_signaled(void *state, const struct hit *hit)
{
	struct amdgpu *self = state;
	struct task_key key = key_of(hit);
	const struct amdgpu_job *job = hmlen(self->jobs) ? hmgetp_null(self->jobs, key) : NULL;

	if (!job)
		return;
	if (!self->has_scheduler)
		make_task(self, hit, job);
	(void)hmdel(self->jobs, key);
}

static void on_scheduler(void *state, const struct hit *hit)
{
	((struct amdgpu *)state)->has_scheduler = true;
}

static void close_amdgpu(struct translator *translator)
{
	struct amdgpu *self = container_of(translator, struct amdgpu, translator);

	role_engines_free(&self->engines);
	hmfree(self->jobs);
	free(self);
}

void amdgpu_subscribe(struct router *router)
{
	static const struct wanted_field fields[] = {
		{ "timeline" }, { "context" }, { "seqno" }, { 0 }
	};
	static const struct wanted_field none[] = { { 0 } };
	struct amdgpu *self = xcalloc(1, sizeof(*self));
	const struct subscription subscriptions[] = {
		{ "amdgpu_cs_ioctl", fields, on_submit, self },
		{ "amdgpu_sched_run_job", fields, on_run, self },
		{ "dma_fence_signaled", fields, on_signaled, self },
		{ "fence_signaled", fields, on_signaled, self },
		{ "drm_run_job", none, on_scheduler, self },
		{ "drm_sched_job_run", none, on_scheduler, self },
		{ "drm_sched_process_job", none, on_scheduler, self },
	};

	*self = (struct amdgpu){ { .close = close_amdgpu }, router, { router->outlet } };
	router_keep(router, &self->translator);
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
