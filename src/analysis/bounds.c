#include "analysis/bounds.h"
#include "base/buffer.h"
#include "base/units.h"
#include "dialect/board_bounds.h"
#include "dialect/dialect.h"

/* One method, applied to the counters of one timeline. */
struct inquiry {
	struct report *report;
	const struct bound_method *method;
	const struct series *first; /* of those counters */
};

struct match {
	const struct bound_rule *rule;
	double rank; /* the first figure that it names */
};

static bool is_sibling(const struct series *a, const struct series *b)
{
	return a->subject.timeline == b->subject.timeline &&
	       same_string(a->subject.source, b->subject.source);
}

/* Without the " #2" that it has on a second timeline. */
static struct text plain_name(const char *name)
{
	const char *suffix = strstr(name, " #");

	return suffix ? text_between(name, suffix) : text_of(name);
}

/* NULL unless its value is known. */
static const struct report_counter *find_counter(const struct inquiry *inquiry, const char *name)
{
	array_each(counter, inquiry->report->counters)
		if (is_sibling(counter->series, inquiry->first) && !isnan(counter_value(counter)) &&
		    text_is_any_case(plain_name(counter->series->name), name))
			return counter;
	return NULL;
}

static const char *unit_of(struct arena *arena, const struct series *series)
{
	return series->kind == SERIES_AMOUNT
		       ? arena_printf(arena, "%s/s", empty_if_null(series->unit))
		       : series->unit;
}

/* A rule with a figure that is unknown does not hold. */
static bool holds(const struct inquiry *inquiry, struct match *match)
{
	const struct expression *when = match->rule->when;
	double *values = xcalloc(when->operand_count + 1, sizeof(*values)), result;
	bool known = true;

	for (size_t i = when->operand_count; known && i--;) {
		const struct operand *operand = &when->operands[i];
		const struct report_counter *counter;

		if (operand->kind == OPERAND_LITERAL)
			values[i] = bound_threshold(inquiry->method, operand->name + 1);
		else if ((counter = find_counter(inquiry, operand->name)))
			values[i] = match->rank = counter_value(counter);
		else
			known = false;
	}
	result = known ? expression_evaluate(when, values) : NAN;
	free(values);
	return !isnan(result) && result != 0;
}

static struct match *rival_of(struct match *matches, const struct bound_rule *rule)
{
	array_each(match, matches)
		if (rule->step && same_string(match->rule->step, rule->step))
			return match;
	return NULL;
}

static struct match *find_matches(const struct inquiry *inquiry)
{
	struct match *matches = NULL;

	array_each(rule, inquiry->method->rules) {
		struct match match = { rule }, *rival = rival_of(matches, rule);

		if (!holds(inquiry, &match))
			continue;
		if (!rival)
			arrput(matches, match);
		else if (match.rank > rival->rank)
			*rival = match;
	}
	return matches;
}

static void add_evidence(struct report_bound *bound, struct evidence evidence)
{
	array_each(earlier, bound->evidence)
		if (earlier->name == evidence.name)
			return;
	arrput(bound->evidence, evidence);
}

/* Each figure that the text shows also becomes evidence. */
static void put_text(struct buffer *out, const struct inquiry *inquiry, struct text rest,
		     struct report_bound *bound)
{
	struct text words, name;
	char copy[256];

	while (text_take_until(&rest, '{', &words)) {
		const struct report_counter *counter;
		struct evidence figure;

		buffer_put_text(out, words);
		if (!text_take_until(&rest, '}', &name))
			break;
		if (!(counter = find_counter(inquiry, text_copy(name, copy, sizeof(copy))))) {
			buffer_printf(out, "an unknown %.*s", TEXT_ARGS(name));
			continue;
		}
		figure = (struct evidence){ counter->series->name, counter_value(counter),
					    unit_of(&inquiry->report->arena, counter->series) };
		buffer_printf(out, "%s%s", counter->estimated ? "an estimated " : "",
			      format_quantity(figure.value, figure.unit).text);
		add_evidence(bound, figure);
	}
}

static void put_limits(struct buffer *out, const struct report_bound *bound)
{
	size_t count = arrlenu(bound->limits);

	buffer_printf(out, "%s %s", bound->engine, count ? "was " : "showed no single bound");
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_puts(out, i + 1 < count ? ", " : " and ");
		buffer_printf(out, "%s-bound", bound->limits[i]);
	}
}

static struct report_bound describe(const struct inquiry *inquiry, const struct match *matches)
{
	struct arena *arena = &inquiry->report->arena;
	struct report_bound bound = { inquiry->first->engine };
	struct buffer text = { 0 }, advice = { 0 };

	array_each(match, matches)
		if (match->rule->bound)
			arrput(bound.limits, match->rule->bound);
	put_limits(&text, &bound);
	array_each(match, matches) {
		buffer_puts(&text, match == matches ? ": " : "; ");
		put_text(&text, inquiry, text_of(match->rule->text), &bound);
		if (match->rule->advice)
			buffer_printf(&advice, "%s%s", advice.size ? "; " : "",
				      match->rule->advice);
	}
	if (inquiry->method->caveat)
		buffer_printf(&text, " (%s)", inquiry->method->caveat);
	bound.text = arena_printf(arena, "%s.", buffer_string(&text));
	bound.advice = advice.size ? arena_text(arena, buffer_text(&advice)) : NULL;
	buffer_free(&text);
	buffer_free(&advice);
	return bound;
}

/* A load that is known for part of the time says nothing of the rest, unless it is an estimate. */
static double least_load(double percent, bool estimated, double coverage)
{
	return estimated ? percent : percent * coverage;
}

/* The counters' own load is of the highest clock, so it is too low if the clock was lowered. */
static double load_of(const struct inquiry *inquiry)
{
	const char *engine = inquiry->first->engine;
	const struct report_counter *own =
		find_counter(inquiry, empty_if_null(inquiry->method->load));
	double load = own ? least_load(own->mean, own->estimated, own->coverage) : NAN;

	array_each(entry, inquiry->report->loads)
		if (same_string(entry->name, engine))
			load = fmax(load,
				    least_load(entry->percent, entry->estimated, entry->coverage));
	return load;
}

/* The cause may be the engine itself, or one of its queues. */
static bool is_caused_by(const struct finding *finding, const struct inquiry *inquiry)
{
	const struct link *cause = finding_cause(finding);
	const struct series *series = inquiry->first;

	if (!cause || cause->kind != LINK_ENGINE || !cause->resource)
		return false;
	array_each(row, inquiry->report->engines)
		if (same_string(row->engine->name, cause->resource) && row->engine->part_of &&
		    row->engine->subject.timeline == series->subject.timeline)
			return text_is(plain_name(series->engine), row->engine->part_of);
	return same_string(cause->resource, series->engine);
}

static void join_findings(const struct inquiry *inquiry, const struct report_bound *bound)
{
	struct report *report = inquiry->report;

	array_each(finding, report->findings) {
		if (!is_caused_by(finding, inquiry))
			continue;
		finding_add_remark(report, finding, "Over the whole period, %s", bound->text);
		if (bound->advice)
			finding->advice = arena_printf(&report->arena, "%s%s%s", bound->advice,
						       finding->advice ? "; " : "",
						       empty_if_null(finding->advice));
	}
}

static void inquire(const struct inquiry *inquiry)
{
	struct match *matches = find_matches(inquiry);
	struct report_bound bound;

	if (!matches)
		return;
	bound = describe(inquiry, matches);
	arrfree(matches);
	/* An engine that made a frame late was busy then, whatever its mean load. */
	join_findings(inquiry, &bound);
	if (load_of(inquiry) >= bound_threshold(inquiry->method, BOUND_THRESHOLD_BUSY))
		arrput(inquiry->report->bounds, bound);
	else
		report_bound_free(&bound);
}

static void apply(const struct bound_method *method, struct report *report)
{
	const struct series **firsts = NULL;

	array_each(counter, report->counters) {
		const struct series *series = counter->series;
		bool is_new = series->engine && same_string(series->subject.source, method->source);

		array_each(first, firsts)
			is_new &= !is_sibling(*first, series);
		if (is_new) {
			arrput(firsts, series);
			inquire(&(struct inquiry){ report, method, series });
		}
	}
	arrfree(firsts);
}

static bool has_counters_of_engines(const struct report *report)
{
	array_each(counter, report->counters)
		if (counter->series->engine)
			return true;
	return false;
}

void bounds_report(struct catalog *catalog, struct report *report)
{
	const struct bound_method *methods;
	struct error error;

	if (!has_counters_of_engines(report))
		return;
	if (!catalog_bound_methods(catalog) &&
	    dialect_load_board(catalog, NULL, "bounds", &error) < 0)
		report_add_note(report, NULL, "%s", error.text);
	methods = catalog_bound_methods(catalog);
	array_each(method, methods)
		apply(method, report);
}
