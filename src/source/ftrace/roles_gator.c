/* gator's ftrace_* counters: a tracepoint's hits, one of its fields, or a number in its text. */
#include <math.h>
#include <regex.h>
#include <stdio.h>

#include "source/figure.h"
#include "source/ftrace/roles.h"

enum { VALUE, CORE };

struct gator_counter {
	const struct item *item;
	const struct outlet *outlet;
	char event[128];
	struct wanted_field wanted[3];
	double scale;
	bool has_regex;
	regex_t regex;
	struct buffer line;
	const struct series *series; /* unless there is one for each core */
};

static const struct series *series_of(struct gator_counter *counter, const struct hit *hit)
{
	const struct item *item = counter->item;
	bool is_level = item->class == CLASS_ABSOLUTE;
	struct series template = {
		.name = item->name,
		.kind = is_level ? SERIES_LEVEL : SERIES_AMOUNT,
		.unit = item->unit,
		.method = counter->event,
		.description = item->description,
		.held = is_level,
		.hints = { item->chart.title, item->chart.rendering, item->chart.composition,
			   item->chart.display, item->chart.colour },
	};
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
	bool has_value =
		counter->wanted[VALUE].name || (counter->has_regex && counter->regex.re_nsub);
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = has_value ? NAN : 1 };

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
static void find_event(struct gator_counter *counter)
{
	const char *path = item_attribute(counter->item, "tracepoint");
	const char *regex = item_attribute(counter->item, "regex");

	path = path ? path : item_attribute(counter->item, "enable");
	if (path && strchr(path, '/'))
		text_copy(text_of(basename(path)), counter->event, sizeof(counter->event));
	else if (regex && *regex == '^')
		text_copy((struct text){ regex + 1, strcspn(regex + 1, ": ") }, counter->event,
			  sizeof(counter->event));
}

static struct gator_counter *counter_new(const struct item *item, const struct outlet *outlet)
{
	struct gator_counter *counter = xcalloc(1, sizeof(*counter));
	const char *regex = item_attribute(item, "regex");

	*counter = (struct gator_counter){ item, outlet, .scale = item->scale };
	counter->wanted[VALUE].name = item_attribute(item, "arg");
	counter->has_regex = regex && regcomp(&counter->regex, regex, REG_EXTENDED) == 0;
	if (regex && !counter->has_regex)
		outlet_note(outlet, "%s:%u: %s is left out, since its regex is invalid", item->path,
			    item->line, item->name);
	else
		find_event(counter);
	/* gator has this event's meaning built in, and its description leaves it out. */
	if (strcmp(counter->event, "cpu_frequency") == 0 && !counter->wanted[VALUE].name &&
	    !regex) {
		counter->wanted[VALUE].name = "state";
		counter->wanted[CORE].name = "cpu_id";
		counter->scale *= 1000;
	}
	return counter;
}

struct gator_counter **gator_counters_open(struct router *router)
{
	struct item **items = catalog_items(router->context->catalog);
	struct gator_counter **counters = NULL, *counter;

	array_each(item, items) {
		if ((*item)->origin != ORIGIN_VENDOR || !item_is_from(*item, "ftrace"))
			continue;
		counter = counter_new(*item, router->outlet);
		arrput(counters, counter);
		router_subscribe(router, (struct subscription){ NULL, counter->event,
								counter->wanted, on_hit, counter });
	}
	return counters;
}

void gator_counters_close(struct gator_counter **counters)
{
	array_each(counter, counters) {
		if ((*counter)->has_regex)
			regfree(&(*counter)->regex);
		buffer_free(&(*counter)->line);
		free(*counter);
	}
	arrfree(counters);
}
