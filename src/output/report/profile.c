#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "output/encode/table.h"
#include "output/function_name.h"
#include "output/report/findings.h"
#include "output/report/profile.h"

/* Longer lists are for -f json. */
enum { MAIN_FUNCTION_ROWS = 15, OTHER_FUNCTION_ROWS = 5, PART_ROWS = 8 };

static struct formatted share(const struct report_profile *profile, struct sampled part)
{
	return format_quantity(
		profile->all.weight ? 100.0 * part.weight / profile->all.weight : NAN, "%");
}

char *profile_verdict(const struct report_profile *profile)
{
	const struct report_function *hottest = profile->functions;
	struct buffer name = { 0 };
	char *verdict;

	put_function_name(&name, hottest->function);
	verdict =
		xasprintf("The hottest %s was %s, with %s of the %s.",
			  hottest->function->name ? "function" : "code", buffer_string(&name),
			  share(profile, hottest->self).text,
			  profile->event->unit == WEIGHT_EVENTS ? profile->event->name : "samples");
	buffer_free(&name);
	return verdict;
}

static void write_functions(const struct report *report, const struct report_profile *profile,
			    struct writer *writer)
{
	size_t rows = 0,
	       most = profile == report->profiles ? MAIN_FUNCTION_ROWS : OTHER_FUNCTION_ROWS;
	struct table table = table_new(">Self|>Total|>Samples|Object|Function");
	struct buffer text = { 0 };

	array_each(row, profile->functions) {
		if (!row->self.samples || rows == most)
			break;
		table_cell(&table, share(profile, row->self).text);
		table_cell(&table, share(profile, row->total).text);
		table_cell(&table, format_count(row->self.samples).text);
		table_cell(&table, row->function->object);
		text.size = 0;
		put_function_name(&text, row->function);
		table_cell(&table, buffer_string(&text));
		rows++;
	}
	text.size = 0;
	buffer_printf(&text, "Hottest functions, in %s sample%s",
		      format_count(profile->all.samples).text, plural(profile->all.samples));
	if (profile->event->unit == WEIGHT_EVENTS)
		buffer_printf(&text, " that stand for %s %s",
			      format_count(profile->all.weight).text, profile->event->name);
	else if (profile->event->unit == WEIGHT_SAMPLES || arrlen(report->profiles) > 1)
		buffer_printf(&text, " of %s", profile->event->name);
	table_finish(&table, writer, buffer_string(&text));
	write_omitted(writer, arrlenu(profile->functions) - rows);
	buffer_free(&text);
}

/* The id of the one thread that had a name, or how many had it. */
static void threads_cell(struct table *table, const struct report_profile *profile,
			 const char *name)
{
	const struct owner *last = NULL;
	size_t count = 0;

	array_each(thread, profile->threads) {
		if (thread->owner.name == name) {
			last = &thread->owner;
			count++;
		}
	}
	if (count != 1)
		table_cellf(table, "%s threads", format_count(count).text);
	else if (last->tid == PID_UNKNOWN)
		table_cell(table, NULL);
	else
		table_cellf(table, "%" PRId64, last->tid);
}

static void write_parts(const struct report_profile *profile, struct report_part *parts,
			struct writer *writer)
{
	bool are_threads = parts == profile->thread_names;
	struct table table =
		table_new(are_threads ? ">Share|>Samples|Thread|>TID" : ">Share|>Samples|Object");
	size_t rows = MIN(arrlenu(parts), PART_ROWS);

	for (size_t i = 0; i < rows; i++) {
		table_cell(&table, share(profile, parts[i].sampled).text);
		table_cell(&table, format_count(parts[i].sampled.samples).text);
		table_cell(&table, parts[i].owner.name ?: "[unknown]");
		if (are_threads)
			threads_cell(&table, profile, parts[i].owner.name);
	}
	table_finish(&table, writer, are_threads ? "Samples by thread" : "Samples by object");
	write_omitted(writer, arrlenu(parts) - rows);
}

void profiles_write_tables(const struct report *report, struct writer *writer)
{
	array_each(profile, report->profiles) {
		write_functions(report, profile, writer);
		if (profile == report->profiles) {
			write_parts(profile, profile->objects, writer);
			write_parts(profile, profile->thread_names, writer);
		}
	}
}

static void put_weight(struct json_out *json, const char *key, const struct report_profile *profile,
		       struct sampled sampled)
{
	if (profile->event->unit == WEIGHT_SAMPLES)
		put_null(json, key);
	else
		put_unsigned(json, key, sampled.weight);
}

static void put_parts(struct json_out *json, const struct report_profile *profile,
		      struct report_part *parts)
{
	bool are_threads = parts == profile->threads;

	put_array(json, are_threads ? "threads" : "objects");
	array_each(part, parts) {
		put_object(json, NULL);
		if (are_threads) {
			put_id(json, "pid", part->owner.pid);
			put_id(json, "tid", part->owner.tid);
		}
		put_string(json, "name", part->owner.name);
		put_unsigned(json, "samples", part->sampled.samples);
		put_weight(json, "weight", profile, part->sampled);
		end_object(json);
	}
	end_array(json);
}

static void put_profile(struct json_out *json, const char *key,
			const struct report_profile *profile)
{
	static const char *const units[] = {
		[WEIGHT_NS] = "ns", [WEIGHT_EVENTS] = "events", [WEIGHT_SAMPLES] = NULL
	};

	put_object(json, key);
	put_string(json, "event", profile->event->name);
	put_unsigned(json, "samples", profile->all.samples);
	put_weight(json, "weight", profile, profile->all);
	put_string(json, "weight_unit", units[profile->event->unit]);
	put_array(json, "functions");
	array_each(row, profile->functions) {
		put_object(json, NULL);
		put_string(json, "name", row->function->name);
		put_string(json, "object", row->function->object);
		put_unsigned(json, "self_samples", row->self.samples);
		put_unsigned(json, "total_samples", row->total.samples);
		put_weight(json, "self_weight", profile, row->self);
		put_weight(json, "total_weight", profile, row->total);
		end_object(json);
	}
	end_array(json);
	put_parts(json, profile, profile->objects);
	put_parts(json, profile, profile->threads);
	end_object(json);
}

void profiles_put_json(struct json_out *json, const struct report *report)
{
	if (report->profiles)
		put_profile(json, "profile", report->profiles);
	else
		put_null(json, "profile");
	put_array(json, "other_profiles");
	for (size_t i = 1; i < arrlenu(report->profiles); i++)
		put_profile(json, NULL, &report->profiles[i]);
	end_array(json);
}
