#include <inttypes.h>
#include <stdio.h>

#include "source/rings/tasks.h"
#include "source/tegra.h"
#include "track/tasks.h"

enum meaning { NOTHING, SUBMIT, BEGIN, END, FENCE, PHASE_BEGIN, PHASE_END, PERF_COUNTER };

enum column {
	CLASS,
	SYNCPOINT,
	THRESHOLD,
	PID,
	TID,
	OWNER_SYNCPOINT,
	OWNER_THRESHOLD,
	FENCE_KIND,
	FENCE_TYPE,
	TAG,
	COUNT,
	AVERAGE,
	VARIANCE,
	MINIMUM,
	MAXIMUM,
	VPU,
	COLUMNS,
};

/*
 * Each column is the first of these field names that an event has. The order is NVIDIA's names,
 * those of L4T R32.1, then applications', where each engine is its own syncpoint.
 */
static const char *const column_names[COLUMNS][5] = {
	[CLASS] = { "class_id", "engine" },
	[SYNCPOINT] = { "syncpt_id", "syncpoint_index", "awaited_engine", "engine" },
	[THRESHOLD] = { "syncpt_thresh", "syncpoint_value", "awaited_task", "task" },
	[PID] = { "pid" },
	[TID] = { "tid" },
	[OWNER_SYNCPOINT] = { "task_syncpt_id", "engine" },
	[OWNER_THRESHOLD] = { "task_syncpt_thresh", "task" },
	[FENCE_KIND] = { "kind" },
	[FENCE_TYPE] = { "fence_type", "type" },
	[TAG] = { "tag" },
	[COUNT] = { "count" },
	[AVERAGE] = { "average" },
	[VARIANCE] = { "variance" },
	[MINIMUM] = { "minimum" },
	[MAXIMUM] = { "maximum" },
	[VPU] = { "vpu_id" },
};

enum { PRE_FENCE, POST_FENCE };
enum { SYNCPOINT_FENCE };
enum { MAX_CACHED = 4096, MAX_APPLICATION_ENGINES = 64 };

struct role {
	enum meaning meaning;
	const char *phase;
	const struct provider_field *columns[COLUMNS];
};

struct engine_class {
	uint64_t key;
	const struct engine *engine;
	bool is_pva;
	/* For R32.1, whose fences do not name their task. */
	struct task_key latest;
	/* One more than a task takes, so that an excess is counted as its loss. */
	size_t early_count;
	struct fence early[TASK_MAX_WAITS + 1];
};

struct tasks {
	const struct catalog *catalog;
	const struct outlet *outlet;
	const struct provider *provider;
	enum tasks_origin origin;
	struct role *roles; /* by type */
	/* From R35 a PVA task's threshold is the driver's own count, and no syncpoint value. */
	bool pva_counts_itself;
	struct engine_class *classes;
	struct engine_class *latest_class;
	struct {
		uint64_t key; /* class and tag */
		const struct series *value;
	} * counters;
};

struct entry {
	const struct role *role;
	const char *payload;
	int64_t time_ns;
	const struct author *author;
};

static inline uint64_t value_of(const struct entry *entry, enum column column)
{
	const struct provider_field *field = entry->role->columns[column];

	if (field && field->size == sizeof(uint32_t))
		return load_u32(entry->payload + field->offset);
	return field ? load_unsigned(entry->payload + field->offset, field->size) : 0;
}

static enum meaning meaning_of(struct text name, struct text *phase)
{
	bool begins = text_ends(name, "_begin");

	if (text_is(name, "task_submit"))
		return SUBMIT;
	if (text_is(name, "task_fence"))
		return FENCE;
	/* The begin and the end of a counter repeat the same values. */
	if (text_starts(name, "vpu_perf_counter"))
		return begins ? NOTHING : PERF_COUNTER;
	if (!begins && !text_ends(name, "_end"))
		return NOTHING;
	*phase = text_head(name, name.size - strlen(begins ? "_begin" : "_end"));
	if (text_is(*phase, "task"))
		return begins ? BEGIN : END;
	text_take(phase, "pva_");
	return begins ? PHASE_BEGIN : PHASE_END;
}

static const struct provider_field *find_column(const struct provider_event *event,
						enum column column)
{
	for (const char *const *name = column_names[column]; *name; name++)
		for (size_t i = 0; i < event->field_count; i++)
			if (strcmp(event->fields[i].name, *name) == 0)
				return &event->fields[i];
	return NULL;
}

static bool has_its_columns(const struct role *role, enum tasks_origin origin)
{
	if (role->meaning == PERF_COUNTER)
		return origin == TASKS_OF_TEGRA;
	if (role->meaning == FENCE && origin == TASKS_OF_APPLICATIONS &&
	    (!role->columns[OWNER_SYNCPOINT] || !role->columns[OWNER_THRESHOLD] ||
	     role->columns[THRESHOLD] == role->columns[OWNER_THRESHOLD]))
		return false;
	return role->columns[SYNCPOINT] && role->columns[THRESHOLD];
}

static struct role role_of(const struct tasks *tasks, const struct provider_event *event)
{
	struct text phase = { 0 };
	struct role role = { meaning_of(text_of(event->name), &phase) };

	for (size_t column = 0; column < COLUMNS; column++)
		role.columns[column] = find_column(event, column);
	if (has_its_columns(&role, tasks->origin)) {
		role.phase = outlet_intern(tasks->outlet, phase);
		return role;
	}
	if (tasks->origin == TASKS_OF_APPLICATIONS &&
	    (role.meaning == SUBMIT || role.meaning == FENCE))
		outlet_note(
			tasks->outlet, "%s of the provider '%s' needs the fields %s", event->name,
			tasks->provider->name,
			role.meaning == SUBMIT
				? "engine and task to make a task"
				: "engine, task, awaited_engine and awaited_task to link tasks");
	return (struct role){ NOTHING };
}

struct tasks *tasks_new(const struct context *context, const struct records *records,
			enum tasks_origin origin)
{
	struct tasks *tasks = xcalloc(1, sizeof(*tasks));

	*tasks = (struct tasks){ context->catalog, records->outlet, records->provider, origin };
	for (size_t i = 0; i < tasks->provider->event_count; i++) {
		arrput(tasks->roles, role_of(tasks, &tasks->provider->events[i]));
		tasks->pva_counts_itself |= tasks->roles[i].columns[VPU] != NULL;
	}
	return tasks;
}

void tasks_free(struct tasks *tasks)
{
	if (!tasks)
		return;
	arrfree(tasks->roles);
	hmfree(tasks->classes);
	hmfree(tasks->counters);
	free(tasks);
}

/* The name includes the provider's, so that it cannot clash with a hardware engine. */
static const struct engine *application_engine(const struct tasks *tasks, uint64_t number)
{
	const struct provider *provider = tasks->provider;
	const char *prefix = *provider->name ? provider->name : "application";
	char name[128];

	if (hmlen(tasks->classes) == MAX_APPLICATION_ENGINES) {
		outlet_loss(tasks->outlet, TIME_UNKNOWN, 1,
			    "events of engines past the limit of %d for one provider were left out",
			    MAX_APPLICATION_ENGINES);
		return NULL;
	}
	if (number < provider->engine_count)
		snprintf(name, sizeof(name), "%.60s.%s", prefix, provider->engines[number]);
	else
		snprintf(name, sizeof(name), "%.60s.%" PRIu64, prefix, number);
	return outlet_engine(
		tasks->outlet,
		(struct engine){ .name = name,
				 .method = "begin and end as the application logged them" });
}

static struct engine_class *add_class(struct tasks *tasks, uint64_t number)
{
	struct engine_class added = { number };

	if (tasks->origin == TASKS_OF_TEGRA) {
		added.engine = tegra_engine(tasks->catalog, tasks->outlet, number);
		added.is_pva = added.engine && text_starts(text_of(added.engine->name), "PVA");
	} else {
		added.engine = application_engine(tasks, number);
	}
	if (!added.engine)
		return NULL;
	hmputs(tasks->classes, added);
	return hmgetp(tasks->classes, number);
}

/* NULL once there are too many engines. */
static struct engine_class *class_of(struct tasks *tasks, const struct entry *entry)
{
	uint64_t number = value_of(entry, CLASS);

	if (!tasks->latest_class || tasks->latest_class->key != number)
		tasks->latest_class = hmgetp_null(tasks->classes, number);
	if (!tasks->latest_class)
		tasks->latest_class = add_class(tasks, number);
	return tasks->latest_class;
}

static struct fence fence_of(const struct entry *entry, enum column syncpoint,
			     enum column threshold)
{
	uint64_t space = entry->author ? entry->author->space : 0;

	return (struct fence){ space << 32 | (uint32_t)value_of(entry, syncpoint),
			       value_of(entry, threshold) };
}

static struct task_key key_of(struct fence fence)
{
	return (struct task_key){ fence.context, fence.value };
}

static int64_t *moment_of(struct task *task, enum meaning meaning)
{
	return meaning == SUBMIT  ? &task->submit_ns
	       : meaning == BEGIN ? &task->begin_ns
				  : &task->end_ns;
}

static void add_moment(struct tasks *tasks, struct engine_class *class, const struct entry *entry)
{
	struct fence fence = fence_of(entry, SYNCPOINT, THRESHOLD);
	struct task *task = task_open(tasks->outlet, class->engine, key_of(fence));
	enum meaning meaning = entry->role->meaning;
	int64_t known_ns = *moment_of(task, meaning);

	/*
	 * A second record with another time means that the key was reused. With the same time, it
	 * is a duplicate from another image.
	 */
	if (known_ns != TIME_UNKNOWN && known_ns != entry->time_ns) {
		task_close(task);
		task = task_open(tasks->outlet, class->engine, key_of(fence));
	}
	*moment_of(task, meaning) = entry->time_ns;
	task->engine = class->engine;
	task->fence = fence;
	task->has_fence = true;
	if (!(class->is_pva && tasks->pva_counts_itself))
		task_signals(task, fence);
	class->latest = key_of(fence);
	if (entry->author && (meaning == SUBMIT || task->owner.pid == PID_UNKNOWN))
		task->owner = entry->author->owner;
	if (meaning != SUBMIT)
		return;
	if (!entry->author && entry->role->columns[PID])
		task->owner = (struct owner){ (uint32_t)value_of(entry, PID),
					      (uint32_t)value_of(entry, TID) };
	for (size_t i = 0; i < class->early_count; i++)
		task_waits_for(task, class->early[i]);
	class->early_count = 0;
}

static void add_fence(struct tasks *tasks, struct engine_class *class, const struct entry *entry)
{
	struct fence fence = fence_of(entry, SYNCPOINT, THRESHOLD);
	uint64_t kind = value_of(entry, FENCE_KIND);
	struct task *task = NULL;

	if (value_of(entry, FENCE_TYPE) != SYNCPOINT_FENCE)
		return;
	if (entry->role->columns[OWNER_SYNCPOINT])
		task = task_open(tasks->outlet, class->engine,
				 key_of(fence_of(entry, OWNER_SYNCPOINT, OWNER_THRESHOLD)));
	else if (!class->is_pva || kind != PRE_FENCE)
		task = task_find(tasks->outlet, class->latest);
	else if (class->early_count < ARRAY_SIZE(class->early))
		class->early[class->early_count++] =
			fence; /* the PVA logs these before the submit */

	if (task && kind == PRE_FENCE)
		task_waits_for(task, fence);
	else if (task && kind == POST_FENCE && task->has_fence)
		task_signals(task, fence);
}

static void add_phase(struct tasks *tasks, const struct engine_class *class,
		      const struct entry *entry)
{
	struct task *task = task_open(tasks->outlet, class->engine,
				      key_of(fence_of(entry, SYNCPOINT, THRESHOLD)));
	struct task_phase *phase = task_phase_named(task, entry->role->phase);

	if (phase)
		*(entry->role->meaning == PHASE_BEGIN ? &phase->begin_ns : &phase->end_ns) =
			entry->time_ns;
}

/* `class` is NULL for R31, whose counters do not say which PVA they are from. */
static const struct series *counter_of(struct tasks *tasks, const struct engine_class *class,
				       uint32_t tag)
{
	uint64_t key = (class ? class->key << 32 : 0) | tag;
	const struct series *series = hmget(tasks->counters, key);
	const char *engine = class ? class->engine->name : "PVA";
	char label[16];

	if (series)
		return series;
	snprintf(label, sizeof(label), "%" PRIu32, tag);
	series = outlet_series(
		tasks->outlet,
		(struct series){
			.name = "vpu_perf_counter",
			.labels = { { "device", engine }, { "tag", label } },
			.kind = SERIES_DISTRIBUTION,
			.engine = engine,
			.quantity = "cycles",
			.unit = "cycles",
			.method = "the firmware's summary of each task, pooled",
			.description = "VPU cycles between two marks that the VPU program sets",
		});
	if (series && hmlen(tasks->counters) < MAX_CACHED)
		hmput(tasks->counters, key, series);
	return series;
}

static void add_counter(struct tasks *tasks, const struct engine_class *class,
			const struct entry *entry)
{
	outlet_sample(tasks->outlet, entry->time_ns,
		      (struct sample){
			      .series = counter_of(tasks, class, value_of(entry, TAG)),
			      .begin_ns = TIME_UNKNOWN,
			      .value = value_of(entry, AVERAGE),
			      .count = value_of(entry, COUNT),
			      .variance = value_of(entry, VARIANCE),
			      .minimum = value_of(entry, MINIMUM),
			      .maximum = value_of(entry, MAXIMUM),
		      });
}

bool tasks_use(const struct tasks *tasks, uint32_t type)
{
	return tasks->roles[type].meaning != NOTHING;
}

void tasks_add(struct tasks *tasks, const struct message *message, int64_t time_ns,
	       const struct author *author)
{
	struct entry entry = { &tasks->roles[message->type], message->payload.data, time_ns,
			       author };
	enum meaning meaning = entry.role->meaning;
	struct engine_class *class = NULL;

	if (meaning != NOTHING && (meaning != PERF_COUNTER || entry.role->columns[CLASS]))
		class = class_of(tasks, &entry);
	if (meaning == PERF_COUNTER)
		add_counter(tasks, class, &entry);
	else if (class && meaning == FENCE)
		add_fence(tasks, class, &entry);
	else if (class && (meaning == PHASE_BEGIN || meaning == PHASE_END))
		add_phase(tasks, class, &entry);
	else if (class)
		add_moment(tasks, class, &entry);
}
