#include <math.h>

#include "source/chrome_json/objects.h"
#include "source/translated/chrome_event.h"
#include "timeline/system_event.h"

enum { MAX_STACK_DEPTH = 255, MAX_WAITING_SAMPLES = 1000000 };

struct open_track {
	uint32_t key;
	int64_t value; /* the time of its latest begin or end */
};

struct stack_frame {
	uint64_t key;
	uint64_t parent; /* 0 for none */
	uint32_t function, object;
	uint32_t stack; /* 0 until it is needed */
};

struct waiting_sample {
	int64_t time_ns;
	uint64_t frame;
	uint32_t thread, cpu, event;
};

/* Microseconds. A double would lose the last digits of a time that counts from 1970. */
static int64_t time_of(struct text text)
{
	struct text rest = text;
	uint64_t whole;
	double real;

	if (text_take_u64(&rest, 10, &whole) && whole < TIME_LIMIT / NS_PER_US) {
		int64_t ns = whole * NS_PER_US;

		text_take(&rest, ".");
		for (int tenths = 1000; rest.size && is_digit(*rest.data); tenths /= 10) {
			ns += tenths == 1 ? *rest.data >= '5' : tenths / 10 * (*rest.data - '0');
			rest = text_after(rest, 1);
		}
		if (!rest.size)
			return ns;
	}
	if (!text_take_real(&text, &real) || text.size ||
	    fabs(real) >= TIME_LIMIT / 2.0 / NS_PER_US)
		return TIME_UNKNOWN;
	return llround(real * NS_PER_US);
}

static int64_t id_of(struct text text)
{
	uint64_t id;

	/* Data frames write every number with a point. */
	if (!text_take_u64(&text, 10, &id) || (text.size && !text_is(text, ".0")) || id > INT64_MAX)
		return PID_UNKNOWN;
	return id;
}

static uint32_t named_track(struct objects *objects, int64_t pid, struct text process,
			    struct text thread)
{
	struct buffer *name = &objects->name;

	name->size = 0;
	if (pid == PID_UNKNOWN)
		buffer_put_text(name, process);
	buffer_puts(name, name->size && thread.size ? ": " : "");
	buffer_put_text(name, thread);
	return translation_track(objects->translation,
				 (struct track_identity){ TRACK_OF_THREAD, 0, pid, PID_UNKNOWN,
							  translation_name(objects->translation,
									   buffer_text(name)) });
}

/* Many writers put a name where an id belongs. */
static struct known_thread thread_of(struct objects *objects, const struct object *object)
{
	struct text process = object->values[KEY_PID], thread = object->values[KEY_TID];
	struct known_thread known = { id_of(process), id_of(thread.size ? thread : process) };

	if (known.tid == PID_UNKNOWN || (known.pid == PID_UNKNOWN && process.size)) {
		known.thread = named_track(objects, known.pid, process, thread);
		known.process = translation_process(objects->translation, known.pid);
		return known;
	}
	if (!objects->latest.thread || known.pid != objects->latest.pid ||
	    known.tid != objects->latest.tid) {
		known.thread = translation_thread(objects->translation, known.pid, known.tid);
		known.process = translation_process(objects->translation, known.pid);
		objects->latest = known;
	}
	return objects->latest;
}

static bool add_metadata(struct objects *objects, const struct object *event)
{
	bool of_thread = text_is(event->values[KEY_NAME], "thread_name");
	struct known_thread known;
	uint32_t name;

	if (!of_thread && !text_is(event->values[KEY_NAME], "process_name"))
		return true;
	known = thread_of(objects, event);
	name = translation_name(objects->translation, event->values[KEY_GIVEN_NAME]);
	if (name)
		translation_definition(objects->translation,
				       of_thread ? known.thread : known.process)
			->identity.name = name;
	return true;
}

static bool add_values(struct objects *objects, const struct object *event, int64_t time_ns)
{
	struct translation *translation = objects->translation;
	struct track_identity counter = { TRACK_OF_LEVELS, 0, id_of(event->values[KEY_PID]),
					  .lane = translation_name(translation,
								   event->values[KEY_ID]) };
	size_t count = MIN(event->argument_count, OBJECT_MAX_ARGUMENTS);
	bool used = false;

	if (event->argument_count > count)
		translation_lose(translation, event->argument_count - count,
				 "values past the limit of 32 for one counter event");
	for (const struct argument *each = event->arguments; each < event->arguments + count;
	     each++) {
		struct text text = each->value;
		double value;

		if (!text_take_real(&text, &value) || text.size)
			continue;
		objects->name.size = 0;
		buffer_put_text(&objects->name, event->values[KEY_NAME]);
		if (!text_is(each->name, "value") &&
		    !text_same(each->name, event->values[KEY_NAME]))
			buffer_printf(&objects->name, ".%.*s", TEXT_ARGS(each->name));
		counter.name = translation_name(translation, buffer_text(&objects->name));
		translation_put_value(translation, translation_track(translation, counter), time_ns,
				      value);
		used = true;
	}
	return used;
}

static bool add_slice(struct objects *objects, const struct object *object,
		      struct chrome_event event)
{
	const struct text *values = object->values;
	struct known_thread known = thread_of(objects, object);

	event.name = translation_name(objects->translation, values[KEY_NAME]);
	event.duration_ns =
		values[KEY_DURATION].size ? time_of(values[KEY_DURATION]) : TIME_UNKNOWN;
	event.thread = known.thread;
	event.process = object->has_global_id
				? translation_process(objects->translation, PID_UNKNOWN)
				: known.process;
	event.beyond_thread =
		text_is(values[KEY_INSTANT_SCOPE], "p") || text_is(values[KEY_INSTANT_SCOPE], "g");
	if (values[KEY_ID].size)
		event.id = chrome_id_with(
			chrome_id_with(chrome_id_with(0, values[KEY_CATEGORY]), values[KEY_SCOPE]),
			values[KEY_ID]);
	if (event.phase == 'B' || event.phase == 'E')
		hmput(objects->open_tracks, event.thread, event.time_ns);
	return chrome_event_put(objects->translation, &event);
}

void objects_add_event(struct objects *objects, const struct object *object)
{
	struct text phase = object->values[KEY_PHASE];
	struct chrome_event event = { phase.size ? *phase.data : '\0',
				      time_of(object->values[KEY_TIME]) };
	uint32_t *kind = &objects->phase_names[(uint8_t)event.phase];
	bool used;

	/* Writers end the list with an empty object, to follow their last comma. */
	if (!phase.size && !object->values[KEY_TIME].size)
		return;
	if (event.phase == 'M') {
		used = add_metadata(objects, object);
	} else if (event.time_ns == TIME_UNKNOWN) {
		translation_lose(objects->translation, 1,
				 "events whose \"ts\" is missing or no time");
		return;
	} else if (event.phase == 'C') {
		used = add_values(objects, object, event.time_ns);
	} else {
		used = add_slice(objects, object, event);
	}
	if (!*kind)
		*kind = translation_string(objects->translation, chrome_phase_name(event.phase));
	translation_tally(objects->translation, *kind, used);
}

void objects_interrupt(struct objects *objects)
{
	for (ptrdiff_t i = 0; i < hmlen(objects->open_tracks); i++)
		translation_put(objects->translation, objects->open_tracks[i].value, ENTRY_MARKER,
				NUMBERS(objects->open_tracks[i].key, MARKER_BREAK), NO_BYTES);
	hmfree(objects->open_tracks);
}

static uint64_t frame_key(struct text id)
{
	return id.size ? chrome_id_with(0, id) : 0;
}

void objects_add_frame(struct objects *objects, const struct object *object)
{
	const struct text *values = object->values;
	struct stack_frame frame = { frame_key(values[KEY_ID]), frame_key(values[KEY_PARENT]),
				     translation_name(objects->translation, values[KEY_NAME]),
				     translation_name(objects->translation, values[KEY_CATEGORY]) };

	if (hmlen(objects->frames) < TRANSLATED_MAX_STACKS)
		hmputs(objects->frames, frame);
}

/* 0 if a frame is missing. */
static uint32_t stack_of(struct objects *objects, uint64_t key)
{
	struct stack_frame *path[MAX_STACK_DEPTH];
	uint32_t stack = 0;
	size_t depth = 0;

	for (; key && !stack && depth < MAX_STACK_DEPTH; key = path[depth++]->parent) {
		path[depth] = hmgetp_null(objects->frames, key);
		if (!path[depth])
			return 0;
		stack = path[depth]->stack;
	}
	for (depth -= stack != 0; depth--;) {
		stack = path[depth]->stack =
			translation_stack(objects->translation, stack, path[depth]->function,
					  path[depth]->object, false);
		if (!stack)
			break;
	}
	return stack;
}

static void put_sample(struct objects *objects, const struct waiting_sample *sample)
{
	translation_put(objects->translation, sample->time_ns, ENTRY_SAMPLE,
			NUMBERS(sample->thread, stack_of(objects, sample->frame), sample->cpu,
				sample->event),
			NO_BYTES);
}

void objects_add_sample(struct objects *objects, const struct object *object)
{
	struct waiting_sample sample = {
		time_of(object->values[KEY_TIME]), frame_key(object->values[KEY_STACK]),
		thread_of(objects, object).thread, id_of(object->values[KEY_CPU]) + UINT64_C(1),
		translation_name(objects->translation, object->values[KEY_NAME])
	};

	translation_tally(objects->translation,
			  translation_string(objects->translation, "stack samples"), true);
	if (sample.time_ns == TIME_UNKNOWN || arrlen(objects->samples) == MAX_WAITING_SAMPLES)
		translation_lose(objects->translation, 1,
				 "samples with no time, or past the limit of a million that come "
				 "before \"stackFrames\"");
	else if (objects->frames)
		put_sample(objects, &sample);
	else
		arrput(objects->samples, sample);
}

void objects_close(struct objects *objects)
{
	array_each(sample, objects->samples)
		put_sample(objects, sample);
	arrfree(objects->samples);
	hmfree(objects->frames);
	hmfree(objects->open_tracks);
	buffer_free(&objects->name);
}
