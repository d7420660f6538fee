#include "source/translated/tasks.h"
#include "track/tasks.h"

enum { TRACK, ID, NAME };
enum { OWNER = NAME + 1, UNIT, SUBMITTED, BEGAN, ENDED, FENCE_CONTEXT, FENCE_VALUE };
enum { PHASE_DURATION = NAME + 1, PHASE_TRUNCATED };
enum { REMEMBERED_ARROWS = 65536, MAX_UNITS = 64 };

struct arrow {
	uint64_t id;
	struct task_wait wait;
};

static struct engine *engine_of(const struct translated_tasks *tasks, struct defined_track *track)
{
	const struct track_definition *definition = &track->definition;
	struct engine engine = {
		.name = defined_name(tasks->definitions, definition->identity.name) ?: "GPU",
		.method = defined_name(tasks->definitions, definition->method)
				  ?: "the stages that the driver timed",
		.estimated = definition->estimated,
	};

	if (!track->has_subject)
		track->engine = outlet_engine(tasks->outlet, engine);
	track->has_subject = true;
	return track->engine;
}

static int64_t time_before(int64_t time_ns, uint64_t length_and_one)
{
	return length_and_one ? time_ns - entry_length(length_and_one - 1) : TIME_UNKNOWN;
}

static void add_phase(struct task *task, const char *name, const uint64_t *numbers, int64_t time_ns)
{
	struct task_phase *phase = task_phase_named(task, name ?: "phase");

	if (!phase)
		return;
	phase->begin_ns = time_ns - entry_length(numbers[PHASE_DURATION]);
	phase->end_ns = numbers[PHASE_TRUNCATED] ? TIME_UNKNOWN : time_ns;
}

static void link_waits(struct translated_tasks *tasks, struct task *task, struct cursor arrows)
{
	if (arrows.rest.size && !tasks->arrows)
		tasks->arrows = xcalloc(REMEMBERED_ARROWS, sizeof(*tasks->arrows));
	while (arrows.rest.size) {
		uint64_t end = cursor_varint(&arrows), id = end >> 1;
		struct arrow *arrow = &tasks->arrows[id % REMEMBERED_ARROWS];
		struct fence fence =
			task->has_fence ? task->fence : (struct fence){ .value = task->id };

		if (end & 1)
			*arrow = (struct arrow){ id,
						 { fence, task->id, task->engine, task->end_ns } };
		else if (arrow->id == id && arrow->wait.task_id)
			task_waits_for_ended(task, arrow->wait);
	}
}

void tasks_deliver(struct translated_tasks *tasks, struct defined_track *track,
		   const struct entry *entry, int64_t time_ns)
{
	const uint64_t *numbers = entry->numbers;
	const char *name = defined_name(tasks->definitions, numbers[NAME]);
	struct engine *engine = engine_of(tasks, track);
	struct task *task;

	if (!engine)
		return;
	task = task_open(tasks->outlet, engine,
			 (struct task_key){ (uintptr_t)engine, numbers[ID] });
	if (entry->type == ENTRY_PHASE) {
		add_phase(task, name, numbers, time_ns);
		return;
	}
	task->name = name;
	task->owner = owner_with_pid(defined_owner(tasks->definitions, numbers[OWNER]));
	task->unit = numbers[UNIT] % MAX_UNITS;
	engine->capacity = MAX(engine->capacity, task->unit + 1);
	task->submit_ns = time_before(time_ns, numbers[SUBMITTED]);
	task->begin_ns = time_before(time_ns, numbers[BEGAN]);
	task->end_ns = time_before(time_ns, numbers[ENDED]);
	task->has_fence = numbers[FENCE_CONTEXT];
	task->fence = (struct fence){ numbers[FENCE_CONTEXT] - 1, numbers[FENCE_VALUE] };
	link_waits(tasks, task, (struct cursor){ entry->bytes });
}

void translated_tasks_free(struct translated_tasks *tasks)
{
	free(tasks->arrows);
}
