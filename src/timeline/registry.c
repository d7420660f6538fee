#include <stdio.h>

#include "base/buffer.h"
#include "catalog/engine_class.h"
#include "timeline/registry.h"
#include "timeline/series_copy.h"
#include "timeline/timeline.h"

const char registry_no_name[] = "?";

struct series_slot {
	struct series_copy copy;
	char *key;
	bool ended;
};

enum { RECENT_STACKS = 8192 };

struct function_entry {
	struct function_key {
		const char *name;
		const char *object;
		uintptr_t in_kernel; /* as wide as the others, since padding would be hashed */
	} key;
	struct function *value;
};

struct stack_entry {
	struct stack_key {
		const struct stack *caller;
		const struct function *function;
	} key;
	struct stack *value;
};

void registry_free(struct registry *registry)
{
	arrfree(registry->engines);
	array_each(slot, registry->series)
		free((*slot)->key);
	arrfree(registry->series);
	arrfree(registry->frame_streams);
	arrfree(registry->free_thread_ids);
	shfree(registry->names);
	shfree(registry->subjects);
	hmfree(registry->functions);
	hmfree(registry->stacks);
	arena_free(&registry->arena);
}

const char *registry_intern(struct registry *registry, struct text name)
{
	char key[REGISTRY_MAX_NAME_SIZE], *copy;

	copy = shget(registry->names, text_copy(name, key, sizeof(key)));
	if (copy)
		return copy;
	if (shlen(registry->names) >= REGISTRY_MAX_NAMES)
		return registry_no_name;
	copy = arena_string(&registry->arena, key);
	shput(registry->names, copy, copy);
	return copy;
}

static void keep(struct registry *registry, const char **string)
{
	if (*string)
		*string = registry_intern(registry, text_of(*string));
}

/* Subjects of unaligned inputs stay apart: video0 of the second timeline is "video0 #2". */
static const char *name_on(struct registry *registry, const struct timeline *timeline,
			   const char *name)
{
	char numbered[REGISTRY_MAX_NAME_SIZE], suffix[16];

	snprintf(suffix, sizeof(suffix), " #%u", timeline->index + 1);
	if (!timeline->index || text_ends(text_of(name), suffix))
		return registry_intern(registry, text_of(name));
	snprintf(numbered, sizeof(numbered), "%.900s%s", name, suffix);
	return registry_intern(registry, text_of(numbered));
}

/* The subject under `key`; else a copy of the template if `room` allows, with `*added` set. */
static void *find_or_add(struct registry *registry, struct buffer *key, const void *template,
			 size_t size, bool room, bool *added)
{
	void *subject = shget(registry->subjects, buffer_string(key));

	*added = !subject && room;
	if (*added) {
		char *lasting_key = arena_string(&registry->arena, buffer_string(key));

		subject = arena_copy(&registry->arena, template, size);
		shput(registry->subjects, lasting_key, subject);
	}
	buffer_free(key);
	return subject;
}

static struct buffer key_of(char kind, const struct subject *subject, const char *name)
{
	struct buffer key = { 0 };

	buffer_printf(&key, "%c%u %s", kind, subject->timeline->index, name);
	return key;
}

struct engine *registry_engine(struct registry *registry, const struct engine *template)
{
	struct buffer key = key_of('e', &template->subject, template->name);
	bool room = arrlen(registry->engines) < REGISTRY_MAX_ENGINES, added;
	struct engine *engine =
		find_or_add(registry, &key, template, sizeof(*engine), room, &added);

	if (added) {
		engine->subject.id = arrlen(registry->engines);
		engine->name = name_on(registry, engine->subject.timeline, engine->name);
		engine->capacity = MAX(engine->capacity, 1);
		keep(registry, &engine->method);
		keep(registry, &engine->device);
		if (engine->part_of)
			engine->part_of =
				name_on(registry, engine->subject.timeline, engine->part_of);
		arrput(registry->engines, engine);
	}
	return engine;
}

static void keep_series_strings(struct registry *registry, struct series *series)
{
	const struct timeline *timeline = series->subject.timeline;
	const char **strings[] = {
		&series->quantity,	&series->unit,
		&series->method,	&series->description,
		&series->hints.title,	&series->hints.rendering,
		&series->hints.display, &series->hints.composition,
	};

	series->name = name_on(registry, timeline, series->name);
	keep(registry, &series->engine_class);
	if (!series->engine_class)
		series->engine_class = default_engine_class(series->engine);
	if (series->engine)
		series->engine = name_on(registry, timeline, series->engine);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		keep(registry, strings[i]);
	for (size_t i = 0; i < SERIES_MAX_LABELS; i++) {
		keep(registry, &series->labels[i].key);
		if (!series->transient)
			keep(registry, &series->labels[i].value);
	}
}

/* Ended series make room in turn, so that each stays as long as it can. */
static struct series_slot *vacant_slot(struct registry *registry, uint32_t *id)
{
	struct series_slot *slot;

	if (arrlen(registry->series) < REGISTRY_MAX_SERIES) {
		*id = arrlen(registry->series);
		arrput(registry->series, arena_alloc(&registry->arena, sizeof(*slot)));
		return registry->series[*id];
	}
	if (!registry->ended_series_count)
		return NULL;
	do {
		*id = ++registry->last_reused_series % REGISTRY_MAX_SERIES;
		slot = registry->series[*id];
	} while (!slot->ended);
	(void)shdel(registry->subjects, slot->key);
	free(slot->key);
	return slot;
}

static struct series_slot *add_series(struct registry *registry, const char *key,
				      const struct series *template)
{
	uint32_t id;
	struct series_slot *slot = vacant_slot(registry, &id);

	if (!slot)
		return NULL;
	slot->key = xstrdup(key);
	shput(registry->subjects, slot->key, slot);
	if (template->transient)
		series_copy_set(&slot->copy, template);
	else
		slot->copy.series = *template;
	slot->copy.series.subject.id = id;
	slot->copy.series.serial = ++registry->last_series_serial;
	keep_series_strings(registry, &slot->copy.series);
	return slot;
}

struct series *registry_series(struct registry *registry, const struct series *template)
{
	struct buffer key = key_of('s', &template->subject, template->name);
	struct series_slot *slot;

	for (size_t i = 0; i < SERIES_MAX_LABELS && template->labels[i].key; i++)
		buffer_printf(&key, "\n%s=%s", template->labels[i].key, template->labels[i].value);
	slot = shget(registry->subjects, buffer_string(&key));
	if (!slot)
		slot = add_series(registry, buffer_string(&key), template);
	buffer_free(&key);
	if (!slot)
		return NULL;
	registry->ended_series_count -= slot->ended;
	slot->ended = false;
	return &slot->copy.series;
}

void registry_end_series(struct registry *registry, const struct series *series)
{
	struct series_slot *slot = registry->series[series->subject.id];

	registry->ended_series_count += !slot->ended;
	slot->ended = true;
}

struct frame_stream *registry_frame_stream(struct registry *registry,
					   const struct frame_stream *template)
{
	struct buffer key = key_of('f', &template->subject, template->name);
	bool room = arrlen(registry->frame_streams) < REGISTRY_MAX_FRAME_STREAMS, added;
	struct frame_stream *stream =
		find_or_add(registry, &key, template, sizeof(*stream), room, &added);

	if (added) {
		stream->subject.id = arrlen(registry->frame_streams);
		stream->name = name_on(registry, stream->subject.timeline, stream->name);
		arrput(registry->frame_streams, stream);
	}
	return stream;
}

struct function *registry_function(struct registry *registry, const struct function *template)
{
	struct function_key key = { template->name, template->object, template->in_kernel };
	struct function *function = hmget(registry->functions, key);

	if (function || hmlen(registry->functions) == REGISTRY_MAX_FUNCTIONS)
		return function;
	function = arena_copy(&registry->arena, template, sizeof(*function));
	function->id = hmlen(registry->functions);
	hmput(registry->functions, key, function);
	return function;
}

static struct stack *find_stack(struct registry *registry, const struct stack *caller,
				const struct function *function)
{
	struct stack_key key = { caller, function };
	struct stack *stack = hmget(registry->stacks, key);

	/* A function with no callers always fits, so that a sample can still be counted. */
	if (stack || (caller && hmlen(registry->stacks) >= REGISTRY_MAX_STACKS))
		return stack;
	stack = arena_alloc(&registry->arena, sizeof(*stack));
	*stack = (struct stack){ hmlen(registry->stacks), function, caller };
	hmput(registry->stacks, key, stack);
	return stack;
}

struct stack *registry_stack(struct registry *registry, const struct stack *caller,
			     const struct function *function)
{
	uint32_t key = (caller ? caller->id + 1 : 0) * UINT32_C(0x9e3779b1) + function->id;
	struct stack **recent;

	if (!registry->recent_stacks)
		registry->recent_stacks =
			arena_alloc(&registry->arena, RECENT_STACKS * sizeof(*recent));
	recent = &registry->recent_stacks[key % RECENT_STACKS];
	if (!*recent || (*recent)->caller != caller || (*recent)->function != function)
		*recent = find_stack(registry, caller, function);
	return *recent;
}

uint32_t registry_take_thread_id(struct registry *registry)
{
	return arrlen(registry->free_thread_ids) ? arrpop(registry->free_thread_ids)
						 : registry->thread_count++;
}

void registry_return_thread_id(struct registry *registry, uint32_t id)
{
	arrput(registry->free_thread_ids, id);
}
