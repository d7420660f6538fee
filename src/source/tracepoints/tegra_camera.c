/* JetPack 6's VI and ISP tasks have no job id: as in the rings, their fence names them. */
#include "source/tracepoints/tegra_hits.h"
#include "source/tracepoints/translators.h"
#include "track/tasks.h"

struct camera {
	struct translator translator;
	struct tegra_hits hits;
};

/* The driver logs the thread as `pid`, and its process as `tid`. */
enum { CAMERA_CLASS, CAMERA_TICKS = 3, CAMERA_THREAD, CAMERA_PROCESS };

static struct task *camera_task(struct camera *camera, const struct hit *hit)
{
	struct fence fence = tegra_hit_fence(hit);
	const struct tegra_class *class;
	struct task *task;

	if (!hit_has_number(hit, CAMERA_CLASS) || !hit_has_number(hit, TEGRA_THRESHOLD) ||
	    !(class = tegra_class_of(&camera->hits, hit_number(hit, CAMERA_CLASS))))
		return NULL;
	tegra_choose_clock(&camera->hits, hit, CAMERA_TICKS);
	task = task_open(camera->hits.router->outlet, class->engine,
			 (struct task_key){ fence.context, fence.value });
	task_signals(task, fence);
	return task;
}

static void on_submit(void *state, const struct hit *hit)
{
	struct camera *camera = state;
	struct task *task = camera_task(camera, hit);
	struct owner owner = hit->current;

	if (!task)
		return;
	task->submit_ns = hit->time_ns;
	if (hit_has_number(hit, CAMERA_THREAD) && hit_has_number(hit, CAMERA_PROCESS)) {
		owner.pid = (uint32_t)hit_number(hit, CAMERA_PROCESS);
		owner.tid = (uint32_t)hit_number(hit, CAMERA_THREAD);
	}
	task->owner = timeline_owner(camera->hits.router->outlet->timeline, owner);
}

static void on_begin(void *state, const struct hit *hit)
{
	struct camera *camera = state;
	struct task *task = camera_task(camera, hit);

	if (task)
		task->begin_ns = tegra_hit_time(&camera->hits, hit, CAMERA_TICKS);
}

static void on_end(void *state, const struct hit *hit)
{
	struct camera *camera = state;
	struct task *task = camera_task(camera, hit);

	if (task)
		task->end_ns = tegra_hit_time(&camera->hits, hit, CAMERA_TICKS);
}

static void close_camera(struct translator *translator)
{
	struct camera *camera = container_of(translator, struct camera, translator);

	hmfree(camera->hits.classes);
	free(camera);
}

static const struct wanted_field fields[] = {
	{ "class_id" }, { "syncpt_id" }, { "syncpt_thresh" }, { "tstamp" }, { "pid" },
	{ "tid" },	{ 0 },
};

void tegra_camera_subscribe(struct router *router)
{
	struct camera *camera = xcalloc(1, sizeof(*camera));
	const struct subscription subscriptions[] = {
		{ "vi_task_submit", fields, on_submit, camera },
		{ "isp_task_submit", fields, on_submit, camera },
		{ "vi_frame_begin", fields, on_begin, camera },
		{ "vi_frame_end", fields, on_end, camera },
		{ "isp_task_begin", fields, on_begin, camera },
		{ "isp_task_end", fields, on_end, camera },
	};

	camera->translator = (struct translator){ .close = close_camera };
	camera->hits = (struct tegra_hits){ router, "tegra camera" };
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
	router_keep(router, &camera->translator);
}
