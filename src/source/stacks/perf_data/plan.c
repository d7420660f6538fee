#include <time.h>

#include "source/stacks/perf_data/plan.h"

void perf_plan_free(struct perf_plan *plan)
{
	arrfree(plan->uses);
	buffer_free(&plan->layout);
	arrfree(plan->remarks);
}

static bool has_fields(const struct perf_event *event, uint64_t fields)
{
	return (event->layout.sample_type & fields) == fields;
}

static bool gives_hits(const struct perf_event *event)
{
	return event->samples && event->has_format &&
	       has_fields(event, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU);
}

static const struct perf_event *switch_event(const struct perf_scan *scan)
{
	array_each(event, scan->events.list)
		if (event->is_switch && gives_hits(event))
			return event;
	return NULL;
}

static void plan_threads(struct perf_plan *plan, const struct perf_scan *scan)
{
	const struct perf_event *switches = switch_event(scan);
	uint64_t records =
		scan->counts[PERF_RECORD_SWITCH] + scan->counts[PERF_RECORD_SWITCH_CPU_WIDE];
	/* Old versions do not say, but only a recording of whole CPUs has the idle task. */
	bool whole_cpus = scan->features.whole_cpus || scan->counts[PERF_RECORD_SWITCH_CPU_WIDE] ||
			  (switches && switches->sampled_idle);

	plan->takes_switch_records = records && !(switches && whole_cpus);
	plan->setup = (struct converter_setup){
		.recorder = -1,
		.has_switches = plan->takes_switch_records || (switches && whole_cpus),
		.marks_preemption =
			scan->marks_preemption || strverscmp(scan->features.release, "4.17") >= 0,
		.of_some_threads = !whole_cpus,
	};
}

static uint8_t use_of(const struct perf_plan *plan, const struct perf_event *event)
{
	if (!gives_hits(event))
		return USE_PROFILE;
	/* With no stack, all of a tracepoint's samples are in the tracepoint itself. */
	if (!has_fields(event, PERF_SAMPLE_CALLCHAIN))
		return USE_HIT;
	return USE_HIT | (event->is_switch && plan->setup.has_switches ? USE_BLOCKED : USE_PROFILE);
}

static bool follows_time(const struct perf_event *event)
{
	return perf_event_is_timer(event) || perf_event_counts_cycles(event);
}

/* NULL if nothing was sampled. */
static const struct perf_event *main_event(const struct perf_plan *plan, struct perf_event *events)
{
	const struct perf_event *best = NULL;

	array_each(event, events)
		if (event->samples && plan->uses[event - events] & USE_PROFILE &&
		    (!best || (ORDER(follows_time(event), follows_time(best))
				       ?: ORDER(event->samples, best->samples)) > 0))
			best = event;
	return best;
}

static enum listed_unit unit_of(const struct perf_event *event)
{
	if (!has_fields(event, PERF_SAMPLE_PERIOD) && !has_fields(event, PERF_SAMPLE_READ) &&
	    !perf_event_period(event))
		return LISTED_NO_UNIT;
	return perf_event_is_timer(event) ? LISTED_NS : LISTED_EVENTS;
}

static void list(struct buffer *layout, const char *name, uint64_t count, uint8_t flags,
		 enum listed_unit unit)
{
	buffer_put(layout, name, strlen(name) + 1);
	buffer_put_u64(layout, count);
	buffer_putc(layout, flags);
	buffer_putc(layout, unit);
}

static uint64_t samples_with(const struct perf_scan *scan, uint64_t fields)
{
	uint64_t count = 0;

	array_each(event, scan->events.list)
		count += has_fields(event, fields) ? event->samples : 0;
	return count;
}

static void make_layout(struct perf_plan *plan, const struct perf_scan *scan)
{
	const struct perf_event *chosen = main_event(plan, scan->events.list);
	struct buffer *layout = &plan->layout;

	buffer_put_u64(layout, 0);
	buffer_putc(layout, plan->setup.has_switches);
	/* Hits are counted where they are decoded. */
	array_each(event, scan->events.list)
		list(layout, event->name, gives_hits(event) ? 0 : event->samples,
		     LISTED_USED | (event == chosen ? LISTED_MAIN : 0) |
			     (follows_time(event) ? LISTED_FOLLOWS_TIME : 0),
		     unit_of(event));
	list(layout, "context switch records",
	     scan->counts[PERF_RECORD_SWITCH] + scan->counts[PERF_RECORD_SWITCH_CPU_WIDE],
	     plan->takes_switch_records ? LISTED_USED : 0, LISTED_NO_UNIT);
	list(layout, "branch stacks", samples_with(scan, PERF_SAMPLE_BRANCH_STACK), 0,
	     LISTED_NO_UNIT);
	list(layout, "copies of user stacks", scan->stack_copies, 0, LISTED_NO_UNIT);
	list(layout, "blocks of hardware trace", scan->counts[RECORD_AUXTRACE], 0, LISTED_NO_UNIT);
	list(layout, "perf stat readings", scan->counts[RECORD_STAT], 0, LISTED_NO_UNIT);
}

static void lose_if(struct perf_plan *plan, bool happened, uint64_t count, const char *reason)
{
	if (happened)
		arrput(plan->remarks, packet_loss(NULL, TIME_UNKNOWN, count, reason));
}

static void note_if(struct perf_plan *plan, bool applies, const char *text)
{
	if (applies)
		arrput(plan->remarks, packet_note(NULL, text));
}

static void add_losses(struct perf_plan *plan, const struct perf_scan *scan, const char *damage)
{
	uint64_t lost = MAX(scan->lost, scan->lost_samples);

	lose_if(plan, damage, 0, damage);
	lose_if(plan, scan->damaged, scan->damaged,
		"records that are damaged, or of no known event");
	lose_if(plan, scan->damaged_features, 0,
		"the file's tables of names or formats are damaged, or past the limit");
	lose_if(plan, scan->features.is_directory, 0,
		"the other files of its folder are not read; record without --threads");
	lose_if(plan, lost, lost, "the kernel's buffer overflowed; record with a larger -m");
	lose_if(plan, scan->counts[PERF_RECORD_THROTTLE], 0,
		"the kernel held samples back, as they came too fast; record with a lower rate");
}

static void add_notes(struct perf_plan *plan, const struct perf_scan *scan)
{
	bool lacks_formats = false;

	array_each(event, scan->events.list)
		lacks_formats |= event->samples && event->attr.type == PERF_TYPE_TRACEPOINT &&
				 !event->has_format;
	note_if(plan, lacks_formats,
		"the file lacks its tracepoints' formats, so they are only counted");
	note_if(plan, scan->stack_copies,
		"copies of stacks are not unwound, so programs show no callers; record with "
		"--call-graph fp");
	note_if(plan, switch_event(scan) && !plan->setup.has_switches,
		"the switches of only some threads do not show when they ran; record with -a or "
		"--switch-events");
	note_if(plan, scan->counts[RECORD_STAT],
		"the counts of 'perf stat record' are read as text: give what 'perf stat report' "
		"prints");
	note_if(plan, scan->counts[RECORD_AUXTRACE],
		"hardware trace is not decoded; 'perf inject --itrace' makes samples of it");
	note_if(plan,
		!samples_with(scan, 0) && !plan->takes_switch_records && !scan->counts[RECORD_STAT],
		"the file holds no samples");
}

static const char *clock_of(const struct perf_scan *scan)
{
	const struct perf_event_attr *attr = &scan->events.list->attr;

	if (!scan->time_ns)
		return "none";
	if (!attr->use_clockid)
		return "perf";
	switch (attr->clockid) {
	case CLOCK_MONOTONIC:
		return CLOCK_NAME_MONO;
	case CLOCK_MONOTONIC_RAW:
		return "mono_raw";
	case CLOCK_BOOTTIME:
		return CLOCK_NAME_BOOT;
	case CLOCK_REALTIME:
		return CLOCK_NAME_REAL;
	case CLOCK_TAI:
		return "tai";
	default:
		return "unknown";
	}
}

struct perf_plan perf_plan_make(struct perf_scan *scan, const char *damage)
{
	/* Android runs bytecode from files that are not mapped as code. */
	struct perf_plan plan = { .clock = clock_of(scan),
				  .takes_data_mappings = scan->features.by_simpleperf };

	plan_threads(&plan, scan);
	array_each(event, scan->events.list) {
		arrput(plan.uses, use_of(&plan, event));
		plan.has_hits |= gives_hits(event);
	}
	make_layout(&plan, scan);
	add_losses(&plan, scan, damage);
	add_notes(&plan, scan);
	return plan;
}
