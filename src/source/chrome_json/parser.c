#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <yajl/yajl_parse.h>

#include "source/chrome_json/objects.h"
#include "source/chrome_json/parser.h"

#define BLOCK_SIZE MIB
#define MAX_TOKEN_SIZE (64 * MIB)

enum { MAX_DEPTH = 2048 };
/* What a value is, besides the keys of an object. */
enum { KEY_ARGUMENTS = OBJECT_KEYS, KEY_ID_PARTS, KEY_OTHER };

enum section { SECTION_OTHER, SECTION_EVENTS, SECTION_SAMPLES, SECTION_FRAMES, SECTION_KERNEL };

struct parser {
	struct objects objects;
	enum json_form form;
	struct input *input;
	struct json_extras *extras;
	struct error *error;
	bool failed;
	yajl_handle yajl;
	uint64_t tokens;
	int depth;
	enum section section;
	int object_depth; /* of the section's objects, when inside one */

	struct object object;
	int key;	      /* the latest in the object */
	struct text argument; /* the latest key one level further down */
	/* yajl's tokens do not last, and these are as long as a name may be. */
	char values[OBJECT_KEYS][REGISTRY_MAX_NAME_SIZE];
	char arguments[OBJECT_MAX_ARGUMENTS + 1][2][128];

	bool seeking;	      /* for the next event, after damage */
	bool may_skip_an_end; /* if more events follow */
	char last_passed;
	char damage[160]; /* the first; empty if there is none */
	char fault[160];  /* why yajl last stopped, which may prove harmless */
};

static struct text keep(char *room, size_t size, struct text text)
{
	text = text_head(text, size);
	memcpy(room, text.data, text.size);
	return (struct text){ room, text.size };
}

static void set_value(struct parser *parser, enum object_key key, struct text text)
{
	parser->object.values[key] = keep(parser->values[key], sizeof(parser->values[key]), text);
}

static int key_of(struct text name)
{
	static const struct {
		struct text name;
		int key;
	} keys[] = {
#define KEY(name, key) { { name, sizeof(name) - 1 }, key }
		KEY("ph", KEY_PHASE),	    KEY("ts", KEY_TIME),
		KEY("pid", KEY_PID),	    KEY("tid", KEY_TID),
		KEY("name", KEY_NAME),	    KEY("cat", KEY_CATEGORY),
		KEY("args", KEY_ARGUMENTS), KEY("dur", KEY_DURATION),
		KEY("id", KEY_ID),	    KEY("id2", KEY_ID_PARTS),
		KEY("scope", KEY_SCOPE),    KEY("s", KEY_INSTANT_SCOPE),
		KEY("cpu", KEY_CPU),	    KEY("sf", KEY_STACK),
		KEY("parent", KEY_PARENT),  KEY("category", KEY_CATEGORY),
#undef KEY
	};

#pragma GCC unroll 16
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text_same(name, keys[i].name))
			return keys[i].key;
	return KEY_OTHER;
}

static void begin_section(struct parser *parser, struct text name)
{
	parser->object_depth = 3;
	parser->section = text_is(name, "traceEvents")	       ? SECTION_EVENTS
			  : text_is(name, "samples")	       ? SECTION_SAMPLES
			  : text_is(name, "stackFrames")       ? SECTION_FRAMES
			  : text_is(name, "systemTraceEvents") ? SECTION_KERNEL
							       : SECTION_OTHER;
}

static int on_key(void *state, const unsigned char *data, size_t size)
{
	struct parser *parser = state;
	struct text name = { (const char *)data, size };
	size_t slot = MIN(parser->object.argument_count, OBJECT_MAX_ARGUMENTS);

	parser->tokens++;
	if (parser->depth == parser->object_depth)
		parser->key = key_of(name);
	else if (parser->depth == parser->object_depth + 1)
		parser->argument =
			keep(parser->arguments[slot][0], sizeof(parser->arguments[0][0]), name);
	else if (parser->depth == 1)
		begin_section(parser, name);
	else if (parser->depth == 2 && parser->section == SECTION_FRAMES)
		set_value(parser, KEY_ID, name);
	return true;
}

static void add_argument(struct parser *parser, struct text value)
{
	size_t slot = parser->object.argument_count;

	if (text_is(parser->argument, "name"))
		set_value(parser, KEY_GIVEN_NAME, value);
	if (!value.size || !(is_digit(*value.data) || *value.data == '-'))
		return;
	parser->object.argument_count++;
	if (slot < OBJECT_MAX_ARGUMENTS)
		parser->object.arguments[slot] =
			(struct argument){ parser->argument,
					   keep(parser->arguments[slot][1],
						sizeof(parser->arguments[0][1]), value) };
}

static void set_scoped_id(struct parser *parser, struct text value)
{
	set_value(parser, KEY_ID, value);
	parser->object.has_global_id = text_is(parser->argument, "global");
}

static int on_number(void *state, const char *data, size_t size)
{
	struct parser *parser = state;
	struct text value = { data, size };

	parser->tokens++;
	if (parser->depth == parser->object_depth && parser->key < OBJECT_KEYS)
		set_value(parser, parser->key, value);
	else if (parser->depth == parser->object_depth + 1 && parser->key == KEY_ARGUMENTS)
		add_argument(parser, value);
	else if (parser->depth == parser->object_depth + 1 && parser->key == KEY_ID_PARTS)
		set_scoped_id(parser, value);
	return true;
}

static int on_string(void *state, const unsigned char *data, size_t size)
{
	struct parser *parser = state;
	struct text value = { (const char *)data, size };

	/* The "clock-domain" of Chrome's metadata. */
	if (parser->section == SECTION_OTHER && text_is(value, "LINUX_CLOCK_MONOTONIC"))
		parser->extras->clock = CLOCK_NAME_MONO;
	if (parser->section == SECTION_KERNEL && parser->depth == 1 && size &&
	    !parser->extras->kernel_trace) {
		parser->extras->kernel_trace =
			input_of_text(input_name(parser->input), value, parser->error);
		parser->failed = !parser->extras->kernel_trace;
	}
	return on_number(parser, value.data, value.size);
}

static int on_open(void *state)
{
	struct parser *parser = state;

	parser->tokens++;
	if (++parser->depth == parser->object_depth)
		parser->key = KEY_OTHER;
	parser->argument.size = 0;
	return parser->depth <= MAX_DEPTH;
}

static int on_array(void *state)
{
	struct parser *parser = state;

	if (!parser->depth) {
		parser->section = SECTION_EVENTS;
		parser->object_depth = 2;
	}
	return on_open(parser);
}

static void forget_object(struct parser *parser)
{
	memset(parser->object.values, 0, sizeof(parser->object.values));
	parser->object.argument_count = 0;
	parser->object.has_global_id = false;
}

static int on_close(void *state)
{
	struct parser *parser = state;

	if (parser->depth-- != parser->object_depth)
		return true;
	if (parser->section == SECTION_EVENTS)
		objects_add_event(&parser->objects, &parser->object);
	else if (parser->section == SECTION_SAMPLES)
		objects_add_sample(&parser->objects, &parser->object);
	else if (parser->section == SECTION_FRAMES)
		objects_add_frame(&parser->objects, &parser->object);
	forget_object(parser);
	return true;
}

static bool feed(struct parser *parser, struct text text)
{
	return yajl_parse(parser->yajl, (const unsigned char *)text.data, text.size) ==
	       yajl_status_ok;
}

/* yajl cannot go on after a fault, so another one is led to where the events are. */
static void restart(struct parser *parser, bool among_events)
{
	static const yajl_callbacks callbacks = {
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_open,
		.yajl_map_key = on_key,
		.yajl_end_map = on_close,
		.yajl_start_array = on_array,
		.yajl_end_array = on_close,
	};

	if (parser->yajl)
		yajl_free(parser->yajl);
	parser->yajl = yajl_alloc(&callbacks, NULL, parser);
	/* Outputs make names safe. */
	yajl_config(parser->yajl, yajl_dont_validate_strings, true);
	yajl_config(parser->yajl, yajl_allow_multiple_values, true);
	parser->depth = 0;
	parser->object_depth = 3;
	forget_object(parser);
	if (among_events)
		feed(parser, text_of(parser->form == FORM_OBJECT ? "{\"traceEvents\":[" : "["));
}

static bool is_among_events(const struct parser *parser)
{
	return parser->section == SECTION_EVENTS && parser->depth == parser->object_depth - 1;
}

static void note_damage(struct parser *parser)
{
	if (!*parser->damage)
		strcpy(parser->damage, parser->fault);
}

/* Passes over all but punctuation as damage. Returns the rest, from an event's brace on. */
static struct text seek_event(struct parser *parser, struct text rest)
{
	for (; rest.size; rest = text_after(rest, 1)) {
		char c = *rest.data;

		if (c == '{' && parser->last_passed != ':') {
			if (parser->may_skip_an_end)
				objects_interrupt(&parser->objects);
			parser->seeking = false;
			restart(parser, true);
			break;
		}
		if (isspace((unsigned char)c))
			continue;
		if (!strchr(",[]{}", c))
			note_damage(parser);
		parser->last_passed = c;
	}
	return rest;
}

/* Python writes NaN, which is no JSON, and mostly among arguments that come last. */
static bool lacks_only_arguments(const struct parser *parser)
{
	const struct text *values = parser->object.values;

	return parser->section == SECTION_EVENTS && parser->depth > parser->object_depth &&
	       parser->key == KEY_ARGUMENTS && values[KEY_PHASE].size && values[KEY_NAME].size &&
	       values[KEY_TIME].size && values[KEY_PID].size && values[KEY_TID].size &&
	       (values[KEY_DURATION].size || !text_is(values[KEY_PHASE], "X"));
}

/* Returns what is left of the block, which starts at `position`, after yajl has stopped in it. */
static struct text recover(struct parser *parser, struct text block, uint64_t position)
{
	size_t at = MIN(MAX(yajl_get_bytes_consumed(parser->yajl), 1), block.size) - 1;
	unsigned char *cause = yajl_get_error(parser->yajl, false, NULL, 0);
	struct text phase = parser->object.values[KEY_PHASE], rest = text_after(block, at);

	snprintf(parser->fault, sizeof(parser->fault),
		 "the JSON is damaged, first at byte %" PRIu64 ": %.*s", position + at,
		 TEXT_ARGS(text_trim(text_of((const char *)cause))));
	yajl_free_error(parser->yajl, cause);
	/* A comma too many, or too few. */
	if (is_among_events(parser) && (*rest.data == ']' || *rest.data == '{')) {
		restart(parser, true);
		return rest;
	}
	if (parser->depth >= parser->object_depth)
		note_damage(parser);
	/* Outside the list of events, this may be no more than text after the trace. */
	parser->may_skip_an_end =
		parser->section != SECTION_EVENTS || parser->depth < parser->object_depth - 1;
	if (lacks_only_arguments(parser))
		objects_add_event(&parser->objects, &parser->object);
	else if (!parser->may_skip_an_end &&
		 (!phase.size || text_is(phase, "B") || text_is(phase, "E")))
		objects_interrupt(&parser->objects);
	parser->seeking = true;
	parser->last_passed = '\0';
	return rest;
}

static int parse_block(struct parser *parser, struct text block, uint64_t position,
		       struct error *error)
{
	const char *last_stop = NULL;

	for (struct text rest = block; rest.size;) {
		if (parser->seeking)
			rest = seek_event(parser, rest);
		if (!rest.size || feed(parser, rest))
			break;
		if (parser->depth > MAX_DEPTH)
			return error_set(error, "its nesting is past the limit of %d", MAX_DEPTH);
		rest = recover(parser, rest, position + (rest.data - block.data));
		/* yajl may blame the byte before a fault, which may be where it has just started.
		 */
		if (rest.data == last_stop)
			rest = text_after(rest, 1);
		last_stop = rest.data;
	}
	return 0;
}

static void report_losses(struct parser *parser)
{
	struct translation *translation = parser->objects.translation;

	if (*parser->damage)
		translation_lose(translation, 0,
				 translation_text(translation,
						  translation_string(translation, parser->damage)));
	/* An array may be left open, so that a program need not end well. */
	if (!parser->seeking && parser->depth &&
	    !(parser->form != FORM_OBJECT && is_among_events(parser)))
		translation_lose(translation, 0, "the file is cut short");
}

int json_trace_parse(struct input *input, enum json_form form, struct translation *translation,
		     struct json_extras *extras, struct error *error)
{
	struct parser *parser = xcalloc(1, sizeof(*parser));
	size_t token_size = 0;
	int result = 0;

	parser->objects.translation = translation;
	parser->form = form;
	parser->input = input;
	parser->extras = extras;
	parser->error = error;
	restart(parser, form == FORM_BARE);
	for (struct text block; !result && (block = input_peek(input, BLOCK_SIZE)).size;) {
		uint64_t tokens = parser->tokens;

		result = parse_block(parser, block, input_position(input), error);
		input_skip(input, block.size);
		token_size = tokens == parser->tokens ? token_size + block.size : 0;
		if (token_size > MAX_TOKEN_SIZE)
			result = error_set(error, "a value is past the limit of %zu MiB",
					   MAX_TOKEN_SIZE / MIB);
		result = parser->failed ? -1 : result;
		if (result < 0)
			error_format_place(error, "%s", input_name(input));
		else
			result = translation_check(translation, error);
	}
	report_losses(parser);
	objects_close(&parser->objects);
	yajl_free(parser->yajl);
	free(parser);
	return result;
}
