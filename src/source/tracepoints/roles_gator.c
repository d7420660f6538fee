#include <math.h>
#include <regex.h>
#include <stdio.h>

#include "catalog/catalog.h"
#include "source/series_rule.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/roles_gator.h"

enum { VALUE, CORE };
enum { FLAG_LEVEL = 1 << 0, FLAG_HAS_VALUE = 1 << 1 };

struct gator_counter {
	const struct outlet *outlet;
	struct series template;
	char event[128];
	struct wanted_field wanted[3];
	double scale;
	bool has_value; /* or else each hit counts as 1 */
	bool has_regex;
	regex_t regex;
	struct buffer line;
	const struct series *series; /* unless there is one for each core */
};

static const struct series *series_of(struct gator_counter *counter, const struct hit *hit)
{
	struct series template = counter->template;
	char core[16];

	if (counter->wanted[CORE].name) {
		snprintf(core, sizeof(core), "%u", (unsigned)hit_number(hit, CORE));
		template.labels[0] = (struct label){ "core", core };
		return outlet_series(counter->outlet, template);
	}
	if (!counter->series)
		counter->series = outlet_series(counter->outlet, template);
	return counter->series;
}

/* Returns false if the line is not one that the counter wants. */
static bool match_line(struct gator_counter *counter, const struct hit *hit, double *value)
{
	regmatch_t matches[2];

	counter->line.size = 0;
	buffer_printf(&counter->line, "%s: %.*s", counter->event, TEXT_ARGS(text_trim(hit->line)));
	if (regexec(&counter->regex, buffer_string(&counter->line), 2, matches, 0) != 0)
		return false;
	if (counter->regex.re_nsub && matches[1].rm_so >= 0)
		*value = field_number(text_between(counter->line.data + matches[1].rm_so,
						   counter->line.data + matches[1].rm_eo));
	return true;
}

static void on_hit(void *state, const struct hit *hit)
{
	struct gator_counter *counter = state;
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = counter->has_value ? NAN : 1 };

	if (counter->wanted[VALUE].name && hit_has_number(hit, VALUE))
		sample.value = hit->fields[VALUE].type == FIELD_SIGNED
				       ? (double)hit->fields[VALUE].signed_number
				       : (double)hit->fields[VALUE].number;
	else if (!hit->system && counter->has_regex && !match_line(counter, hit, &sample.value))
		return;
	if (isnan(sample.value))
		sample.reason = "the event has no such number; outside text traces, 'arg' must "
				"name its field";
	sample.value *= counter->scale;
	sample.series = series_of(counter, hit);
	outlet_sample(counter->outlet, hit->time_ns, sample);
}

/* From "system/event", or else from a regex that starts "^event:". */
static struct text event_of(const struct item *item)
{
	const char *path = item_attribute(item, "tracepoint") ?: item_attribute(item, "enable");
	const char *regex = item_attribute(item, "regex");

	if (path && strchr(path, '/'))
		return text_of(basename(path));
	if (regex && *regex == '^')
		return (struct text){ regex + 1, strcspn(regex + 1, ": ") };
	return text_of("");
}

static bool is_counter(const struct item *item)
{
	return item->origin == ORIGIN_VENDOR && item_is_from(item, "ftrace");
}

/* Returns false if the regex is invalid. */
static bool describe(struct gator_counter *counter, const struct item *item)
{
	const char *regex = item_attribute(item, "regex");

	counter->template = (struct series){
		.name = item->name,
		.unit = item->unit,
		.description = item->description,
		.held = item->class == CLASS_ABSOLUTE,
		.hints = { item->chart.title, item->chart.rendering, item->chart.composition,
			   item->chart.display, item->chart.colour },
	};
	text_copy(event_of(item), counter->event, sizeof(counter->event));
	counter->scale = item->scale;
	counter->wanted[VALUE].name = item_attribute(item, "arg");
	counter->has_regex = regex && regcomp(&counter->regex, regex, REG_EXTENDED) == 0;
	/* gator has this event's meaning built in, and its description leaves it out. */
	if (strcmp(counter->event, "cpu_frequency") == 0 && !counter->wanted[VALUE].name &&
	    !regex) {
		counter->wanted[VALUE].name = "state";
		counter->wanted[CORE].name = "cpu_id";
		counter->scale *= 1000;
	}
	counter->has_value =
		counter->wanted[VALUE].name || (counter->has_regex && counter->regex.re_nsub);
	return counter->has_regex || !regex;
}

static void counter_free(struct gator_counter *counter)
{
	if (counter->has_regex)
		regfree(&counter->regex);
	buffer_free(&counter->line);
	free(counter);
}

/*
 * A layout holds a counter as u32 flags, its u32 colour, its scale as a double, and then its event
 * and these strings, each after its u32 length. Only text needs the regex, and has no layout.
 */
static const size_t stored_strings[] = {
	offsetof(struct gator_counter, template.name),
	offsetof(struct gator_counter, template.unit),
	offsetof(struct gator_counter, template.description),
	offsetof(struct gator_counter, template.hints.title),
	offsetof(struct gator_counter, template.hints.rendering),
	offsetof(struct gator_counter, template.hints.composition),
	offsetof(struct gator_counter, template.hints.display),
	offsetof(struct gator_counter, wanted[VALUE].name),
	offsetof(struct gator_counter, wanted[CORE].name),
};

static const char **stored_string(struct gator_counter *counter, size_t index)
{
	return (const char **)(void *)((char *)counter + stored_strings[index]);
}

static void store(struct gator_counter *counter, struct buffer *layout)
{
	struct buffer body = { 0 };
	uint64_t scale;

	memcpy(&scale, &counter->scale, sizeof(scale));
	buffer_put_u32(&body, (counter->template.held ? FLAG_LEVEL : 0) |
				      (counter->has_value ? FLAG_HAS_VALUE : 0));
	buffer_put_u32(&body, counter->template.hints.colour);
	buffer_put_u64(&body, scale);
	buffer_put_sized(&body, text_of(counter->event));
	for (size_t i = 0; i < ARRAY_SIZE(stored_strings); i++)
		buffer_put_sized(&body, text_of(*stored_string(counter, i) ?: ""));
	layout_put(layout, LAYOUT_GATOR, text_of(""), buffer_text(&body));
	buffer_free(&body);
}

/* Returns false if it is damaged. */
static bool load(struct gator_counter *counter, struct cursor body, const struct outlet *outlet)
{
	uint32_t flags = cursor_u32(&body), colour = cursor_u32(&body);
	uint64_t scale = cursor_u64(&body);

	counter->template = (struct series){ .held = flags & FLAG_LEVEL, .hints.colour = colour };
	counter->has_value = flags & FLAG_HAS_VALUE;
	memcpy(&counter->scale, &scale, sizeof(scale));
	text_copy(cursor_sized(&body), counter->event, sizeof(counter->event));
	for (size_t i = 0; i < ARRAY_SIZE(stored_strings); i++) {
		struct text string = cursor_sized(&body);

		*stored_string(counter, i) = string.size ? outlet_intern(outlet, string) : NULL;
	}
	return !body.overrun && counter->template.name && isfinite(counter->scale) &&
	       (counter->wanted[VALUE].name || !counter->wanted[CORE].name);
}

void gator_counters_store(const struct catalog *catalog, struct buffer *layout)
{
	struct item **items = catalog_items(catalog);

	array_each(item, items) {
		struct gator_counter *counter;

		if (!is_counter(*item))
			continue;
		counter = xcalloc(1, sizeof(*counter));
		if (describe(counter, *item))
			store(counter, layout);
		counter_free(counter);
	}
}

static void add(struct gator_counter ***counters, struct gator_counter *counter,
		struct router *router)
{
	counter->outlet = router->outlet;
	counter->template.kind = counter->template.held ? SERIES_LEVEL : SERIES_AMOUNT;
	counter->template.method = counter->event;
	arrput(*counters, counter);
	router_subscribe(router,
			 (struct subscription){ counter->event, counter->wanted, on_hit, counter });
}

static bool has_name(struct gator_counter **counters, const char *name)
{
	array_each(counter, counters)
		if (strcmp((*counter)->template.name, name) == 0)
			return true;
	return false;
}

/* What the user describes now replaces what was stored. */
static void add_stored(struct gator_counter ***counters, struct router *router)
{
	struct cursor layout = { router->layout };
	size_t count = 0;

	for (struct text body; layout_take(&layout, LAYOUT_GATOR, &body);) {
		struct gator_counter *counter = xcalloc(1, sizeof(*counter));
		bool sound = count++ < MAX_STORED_ROLES &&
			     load(counter, (struct cursor){ body }, router->outlet);

		if (sound && !has_name(*counters, counter->template.name)) {
			add(counters, counter, router);
			continue;
		}
		counter_free(counter);
		if (!sound) {
			outlet_loss(router->outlet, TIME_UNKNOWN, 0,
				    "stored counters are damaged, or past the limit of %d",
				    MAX_STORED_ROLES);
			return;
		}
	}
}

struct gator_counter **gator_counters_open(struct router *router)
{
	struct item **items = catalog_items(router->context->catalog);
	struct gator_counter **counters = NULL, *counter;

	array_each(item, items) {
		if (!is_counter(*item))
			continue;
		counter = xcalloc(1, sizeof(*counter));
		if (describe(counter, *item)) {
			add(&counters, counter, router);
			continue;
		}
		outlet_note(router->outlet, "%s:%u: %s is left out, since its regex is invalid",
			    (*item)->path, (*item)->line, (*item)->name);
		counter_free(counter);
	}
	add_stored(&counters, router);
	return counters;
}

void gator_counters_close(struct gator_counter **counters)
{
	array_each(counter, counters)
		counter_free(*counter);
	arrfree(counters);
}
