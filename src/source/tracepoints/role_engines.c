#include "source/tracepoints/role_engines.h"
#include "track/tasks.h"

enum { RECENT_TURNS = 8 };

/* The jobs that ended last on one piece of hardware. */
struct turns {
	struct turn {
		int64_t handed_ns;
		int64_t end_ns;
	} recent[RECENT_TURNS];
	uint64_t count;
};

/* The rings that one entry of a driver describes share their hardware. */
static struct turns *turns_for(struct role_engines *engines, const struct role_engine *added)
{
	array_each(known, engines->list)
		if (added->ring && (*known)->ring == added->ring &&
		    (*known)->device == added->device)
			return (*known)->turns;
	return arena_alloc(&engines->arena, sizeof(struct turns));
}

static struct engine describe(const struct role_engine *added, const struct engine_request *request)
{
	const struct gpu_ring *ring = request->ring;
	struct engine engine = { .name = added->name,
				 .method = request->method,
				 .estimated = request->partial,
				 .device = *added->device ? added->device : NULL };

	if (ring && ring->order == RING_ON_CPU)
		return engine;
	engine.part_of = ring ? ring->driver->engine : request->part_of ?: engine.device;
	engine.exhaustive = request->is_ring && !request->partial;
	if (ring && ring->order != RING_IN_TURN && !request->partial) {
		engine.estimated = true;
		engine.method =
			ring->order == RING_MIXED
				? "traced jobs, with no dma_fence_signaled to tell their rings"
				: "traced jobs, which the firmware may run side by side";
	}
	return engine;
}

/* Of devices whose engines share a name, all but the first get theirs added to it. */
static const struct role_engine *add_engine(struct role_engines *engines,
					    const struct engine_request *request, bool name_taken)
{
	struct role_engine added = { .name = outlet_intern(engines->outlet, request->name),
				     .device = outlet_intern(engines->outlet, request->device),
				     .method = request->method,
				     .ring = request->ring };
	struct engine engine = describe(&added, request);

	if (name_taken && engine.device)
		engine.name = arena_printf(&engines->arena, "%s (%s)", added.name, added.device);
	added.engine = outlet_engine(engines->outlet, engine);
	if (!added.engine)
		return NULL;
	added.turns = request->is_ring ? turns_for(engines, &added) : NULL;
	arrput(engines->list, arena_copy(&engines->arena, &added, sizeof(added)));
	return arrlast(engines->list);
}

const struct role_engine *role_engine_for(struct role_engines *engines,
					  struct engine_request request)
{
	bool name_taken = false;

	if (request.ring && request.ring->names_device)
		request.device = request.name;
	if (request.ring && request.ring->name)
		request.name = text_of(request.ring->name);
	array_each(known, engines->list) {
		if (!text_is(request.name, (*known)->name))
			continue;
		if (text_is(request.device, (*known)->device))
			return *known;
		name_taken = true;
	}
	if (arrlen(engines->list) < REGISTRY_MAX_ENGINES)
		return add_engine(engines, &request, name_taken);
	outlet_loss(engines->outlet, TIME_UNKNOWN, 0, "engines past the limit of %d were left out",
		    REGISTRY_MAX_ENGINES);
	return NULL;
}

bool role_engines_cover(const struct role_engines *engines, const struct gpu_driver *driver)
{
	array_each(known, engines->list)
		if ((*known)->ring && (*known)->ring->driver == driver &&
		    (*known)->engine->exhaustive)
			return true;
	return false;
}

void role_engines_free(struct role_engines *engines)
{
	arrfree(engines->list);
	arena_free(&engines->arena);
}

/* A job that overtook this one is passed over, so no busy time is ever cut from the ring's. */
void role_engine_take_turn(const struct role_engine *engine, struct task *task, bool first_in_line)
{
	struct turns *turns = engine->turns;
	int64_t handed_ns = task->begin_ns;

	if (!turns || handed_ns == TIME_UNKNOWN)
		return;
	for (size_t i = 0; !first_in_line && i < MIN(turns->count, RECENT_TURNS); i++) {
		const struct turn *other = &turns->recent[i];

		if (other->handed_ns <= handed_ns && other->end_ns <= task->end_ns)
			task->begin_ns = MAX(task->begin_ns, other->end_ns);
	}
	turns->recent[turns->count++ % RECENT_TURNS] = (struct turn){ handed_ns, task->end_ns };
}

void role_task_finish(const struct router *router, const struct hit *hit, struct task *task)
{
	if (task->submit_ns != TIME_UNKNOWN)
		router_push(router, SYSTEM_JOB_END, hit)->job =
			(struct job_end){ task->engine, task->owner, task->submit_ns };
	task_close(task);
}
