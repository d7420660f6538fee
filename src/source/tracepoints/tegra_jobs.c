/* Joins the tracepoints of JetPack 6's DLA, PVA and DRM jobs into tasks, by the jobs' ids. */
#include "source/tracepoints/tegra_hits.h"
#include "source/tracepoints/translators.h"
#include "track/tasks.h"

/* Syncpoints have the key spaces below 2^32. */
#define JOB_SPACE (UINT64_C(0x4a4f42) << 32)

enum { CLASS_PVA0 = 0xf1, CLASS_PVA1, CLASS_DLA0, CLASS_DLA1 };
enum { BUCKET_BITS = 11, WAYS = 4, MAX_EARLY = 32 };

/* Each numbers its jobs by itself. */
enum driver { DRM, DLA, PVA, ANY_DRIVER };
static const char *const systems[] = { "tegra", "nvdla_ftrace", "tegra_pva" };

struct job {
	uint64_t serial; /* its key in the tracker; 0 in an empty way */
	uint32_t id;
	uint32_t class;
	uint32_t fences_due;
	bool timed;
	int64_t submit_ns;
	int64_t tid; /* of the thread that last logged something about it */
};

/* A fence that was logged before its job's submit. */
struct early_fence {
	int64_t tid;
	uint32_t job_id;
	bool pending;
	bool awaited;
	struct fence fence;
};

struct jobs {
	struct translator translator;
	struct tegra_hits hits;
	struct job (*buckets)[WAYS];
	uint64_t serial;
	struct early_fence early[MAX_EARLY];
	size_t early_count;
};

/* Every event's first field is its job's id. */
enum { ID, SUBMIT_CLASS, SUBMIT_FENCES, SUBMIT_TICKS };
enum { BEGIN = 1, END };
enum { VPU = 1, VPU_BEGIN, QUEUE_BEGIN = 4, PREPARE_BEGIN = 6, POST_BEGIN = 8, POST_END };

static enum driver driver_of_class(uint32_t class)
{
	if (class == CLASS_PVA0 || class == CLASS_PVA1)
		return PVA;
	return class == CLASS_DLA0 || class == CLASS_DLA1 ? DLA : DRM;
}

static enum driver driver_of_hit(const struct hit *hit)
{
	enum driver driver = hit->system ? DRM : ANY_DRIVER;

	while (driver < ANY_DRIVER && strcmp(hit->system, systems[driver]) != 0)
		driver++;
	return driver;
}

static struct job *bucket_of(struct jobs *jobs, uint32_t id)
{
	if (!jobs->buckets)
		jobs->buckets = xcalloc(1 << BUCKET_BITS, sizeof(*jobs->buckets));
	return jobs->buckets[id * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

static struct task *task_of(const struct jobs *jobs, const struct job *job)
{
	return job ? task_find(jobs->hits.router->outlet,
			       (struct task_key){ JOB_SPACE, job->serial })
		   : NULL;
}

/* How well a job fits an event with its id: the higher the better, and 0 for not at all. */
typedef int rate_fn(struct jobs *jobs, const struct job *job, const struct hit *hit);

/* Ids repeat, text does not say whose they are, and the two DLAs count alike. */
static struct job *find_job(struct jobs *jobs, const struct hit *hit, enum driver driver,
			    rate_fn *rate)
{
	struct job *bucket = bucket_of(jobs, hit_number(hit, ID)), *best = NULL;
	int best_rating = 0;

	for (struct job *job = bucket; job < bucket + WAYS; job++) {
		int rating;

		if (!job->serial || !hit_has_number(hit, ID) || job->id != hit_number(hit, ID) ||
		    (driver != ANY_DRIVER && driver != driver_of_class(job->class)))
			continue;
		rating = rate(jobs, job, hit);
		if (rating > best_rating ||
		    (best && rating == best_rating && job->serial > best->serial)) {
			best = job;
			best_rating = rating;
		}
	}
	if (best)
		best->tid = hit->current.tid;
	return best;
}

/* A job takes the place of its engine's last one with that id, or else of the oldest. */
static struct job *place_job(struct jobs *jobs, uint32_t id, uint32_t class)
{
	struct job *bucket = bucket_of(jobs, id), *oldest = bucket;

	for (struct job *job = bucket; job < bucket + WAYS; job++) {
		if (job->serial && job->id == id && job->class == class)
			return job;
		if (job->serial < oldest->serial)
			oldest = job;
	}
	return oldest;
}

static void add_fence(struct job *job, struct task *task, struct fence fence, bool awaited)
{
	if (awaited) {
		job->fences_due -= job->fences_due != 0;
		task_waits_for(task, fence);
	} else {
		task_signals(task, fence);
	}
}

/* They count only for their thread's next submit. */
static void take_early_fences(struct jobs *jobs, struct job *job, struct task *task)
{
	for (size_t i = 0; i < MAX_EARLY; i++) {
		struct early_fence *early = &jobs->early[(jobs->early_count + i) % MAX_EARLY];

		if (early->pending && early->tid == job->tid && early->job_id == job->id)
			add_fence(job, task, early->fence, early->awaited);
		early->pending &= early->tid != job->tid;
	}
}

static void on_submit(void *state, const struct hit *hit)
{
	struct jobs *jobs = state;
	uint32_t id = hit_number(hit, ID), number = hit_number(hit, SUBMIT_CLASS);
	const struct tegra_class *class;
	struct task *task;
	struct job *job;

	if (!hit_has_number(hit, ID) || !hit_has_number(hit, SUBMIT_CLASS) ||
	    !(class = tegra_class_of(&jobs->hits, number)))
		return;
	tegra_choose_clock(&jobs->hits, hit, SUBMIT_TICKS);
	/* Other traces on this timeline have jobs too. */
	jobs->serial =
		jobs->serial ? jobs->serial + 1 : outlet_new_id(jobs->hits.router->outlet) << 32;
	task = task_open(jobs->hits.router->outlet, class->engine,
			 (struct task_key){ JOB_SPACE, jobs->serial });
	task->owner = timeline_owner(jobs->hits.router->outlet->timeline, hit->current);
	task->submit_ns = tegra_hit_time(&jobs->hits, hit, SUBMIT_TICKS);
	if (task->submit_ns == TIME_UNKNOWN)
		task->submit_ns = hit->time_ns;
	job = place_job(jobs, id, number);
	*job = (struct job){
		.serial = jobs->serial,
		.id = id,
		.class = number,
		.fences_due = hit_number(hit, SUBMIT_FENCES),
		.submit_ns = task->submit_ns,
		.tid = hit->current.tid,
	};
	if (driver_of_class(number) == DRM && job->fences_due)
		job->fences_due--; /* it counts its own too */
	take_early_fences(jobs, job, task);
}

static int rate_for_prefence(struct jobs *jobs, const struct job *job, const struct hit *hit)
{
	if (job->tid == hit->current.tid)
		return job->fences_due ? 3 : !job->timed;
	return job->fences_due && !job->timed ? 2 : 0;
}

/* It follows the submit, or the time stamps, in the same thread. */
static int rate_for_sequel(struct jobs *jobs, const struct job *job, const struct hit *hit)
{
	const struct task *task = task_of(jobs, job);

	return task ? 1 + 2 * (job->tid == hit->current.tid) + !task->has_fence : 0;
}

static void on_fence(struct jobs *jobs, const struct hit *hit, bool awaited)
{
	struct job *job = find_job(jobs, hit, driver_of_hit(hit),
				   awaited ? rate_for_prefence : rate_for_sequel);
	struct task *task = task_of(jobs, job);

	if (!hit_has_number(hit, TEGRA_THRESHOLD))
		return;
	if (task)
		add_fence(job, task, tegra_hit_fence(hit), awaited);
	else
		jobs->early[jobs->early_count++ % MAX_EARLY] =
			(struct early_fence){ hit->current.tid, hit_number(hit, ID), true, awaited,
					      tegra_hit_fence(hit) };
}

static void on_prefence(void *state, const struct hit *hit)
{
	on_fence(state, hit, true);
}

static void on_postfence(void *state, const struct hit *hit)
{
	on_fence(state, hit, false);
}

/* A job begins after its submit, on an engine that is free; and DLAs work in order. */
static int rate_for_times(struct jobs *jobs, const struct job *job, const struct hit *hit)
{
	int64_t begin_ns = tegra_hit_time(&jobs->hits, hit, BEGIN);
	const struct job *bucket = bucket_of(jobs, job->id);
	bool has_elder = false;

	if (job->timed || !task_of(jobs, job))
		return 0;
	for (const struct job *other = bucket; other < bucket + WAYS; other++)
		has_elder |= other->id == job->id && other->serial < job->serial && !other->timed &&
			     driver_of_class(other->class) == DLA &&
			     driver_of_class(job->class) == DLA;
	return 1 + 4 * (job->submit_ns <= begin_ns) +
	       2 * (tegra_class_of(&jobs->hits, job->class)->idle_ns <= begin_ns) + !has_elder;
}

static void on_timestamps(void *state, const struct hit *hit)
{
	struct jobs *jobs = state;
	struct job *job = find_job(jobs, hit, driver_of_hit(hit), rate_for_times);
	struct task *task = task_of(jobs, job);

	if (!task) {
		if (hit_has_number(hit, END))
			outlet_note(jobs->hits.router->outlet,
				    "Tegra jobs whose submit is not in the trace are left out, "
				    "since nothing else names their engine");
		return;
	}
	job->timed = true;
	task->begin_ns = tegra_hit_time(&jobs->hits, hit, BEGIN);
	task->end_ns = tegra_hit_time(&jobs->hits, hit, END);
	tegra_class_of(&jobs->hits, job->class)->idle_ns = task->end_ns;
}

static void add_phase(struct jobs *jobs, struct task *task, const char *name, const struct hit *hit,
		      size_t begin_field)
{
	int64_t begin_ns = tegra_hit_time(&jobs->hits, hit, begin_field);
	struct task_phase *phase = begin_ns == TIME_UNKNOWN ? NULL : task_phase_named(task, name);

	if (phase)
		*phase = (struct task_phase){ name, begin_ns,
					      tegra_hit_time(&jobs->hits, hit, begin_field + 1) };
}

/* Profiling level 1 times only the VPU. job_timestamps, where it comes, has the last word. */
static void on_pva_phases(void *state, const struct hit *hit)
{
	struct jobs *jobs = state;
	struct job *job = find_job(jobs, hit, PVA, rate_for_sequel);
	struct task *task = task_of(jobs, job);
	bool extended = hit_number(hit, POST_END);

	if (!task)
		return;
	add_phase(jobs, task, "queue", hit, QUEUE_BEGIN);
	add_phase(jobs, task, "prepare", hit, PREPARE_BEGIN);
	add_phase(jobs, task, hit_number(hit, VPU) ? "vpu1" : "vpu0", hit, VPU_BEGIN);
	add_phase(jobs, task, "post", hit, POST_BEGIN);
	if (job->timed || (!extended && task->end_ns != TIME_UNKNOWN))
		return;
	task->begin_ns = tegra_hit_time(&jobs->hits, hit, extended ? PREPARE_BEGIN : VPU_BEGIN);
	task->end_ns = tegra_hit_time(&jobs->hits, hit, extended ? POST_END : VPU_BEGIN + 1);
}

static void close_jobs(struct translator *translator)
{
	struct jobs *jobs = container_of(translator, struct jobs, translator);

	hmfree(jobs->hits.classes);
	free(jobs->buckets);
	free(jobs);
}

static const struct wanted_field submit_fields[] = {
	{ "job_id", "id" },
	{ "class_id", "class", true },
	{ "num_fences", "fences" },
	{ "hw_timestamp", "ts" },
	{ 0 },
};
static const struct wanted_field fence_fields[] = {
	{ "job_id" },
	{ "syncpt_id" },
	{ "threshold" },
	{ 0 },
};
static const struct wanted_field time_fields[] = { { "job_id" }, { "begin" }, { "end" }, { 0 } };
static const struct wanted_field phase_fields[] = {
	{ "job_id" },
	{ "vpu_id" },
	{ "vpu_begin_timestamp", "vpu_begin" },
	{ "vpu_end_timestamp", "vpu_end" },
	{ "queue_begin_timestamp", "queue_begin" },
	{ "queue_end_timestamp", "queue_end" },
	{ "prepare_begin_timestamp", "prepare_begin" },
	{ "prepare_end_timestamp", "prepare_end" },
	{ "post_begin_timestamp", "post_begin" },
	{ "post_end_timestamp", "post_end" },
	{ 0 },
};

void tegra_jobs_subscribe(struct router *router)
{
	struct jobs *jobs = xcalloc(1, sizeof(*jobs));
	const struct subscription subscriptions[] = {
		{ "job_submit", submit_fields, on_submit, jobs },
		{ "job_prefence", fence_fields, on_prefence, jobs },
		{ "job_postfence", fence_fields, on_postfence, jobs },
		{ "job_timestamps", time_fields, on_timestamps, jobs },
		{ "pva_job_base_event", phase_fields, on_pva_phases, jobs },
		{ "pva_job_ext_event", phase_fields, on_pva_phases, jobs },
	};

	jobs->translator = (struct translator){ .close = close_jobs };
	jobs->hits = (struct tegra_hits){ router, "tegra jobs", .prompt = true };
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
	router_keep(router, &jobs->translator);
}
