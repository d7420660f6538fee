#include <inttypes.h>

#include "source/stacks/perf_data/events.h"

enum { MAX_INSTANCES = 1 << 20 };

void perf_events_free(struct perf_events *events)
{
	arrfree(events->list);
	hmfree(events->by_id);
	arena_free(&events->arena);
}

void perf_events_add_id(struct perf_events *events, uint64_t event, uint64_t id)
{
	if (event < arrlenu(events->list) && hmlen(events->by_id) < MAX_INSTANCES)
		hmputs(events->by_id, ((struct perf_instance){ id, event }));
}

bool perf_events_add(struct perf_events *events, struct text attr, struct text ids)
{
	struct perf_event event = { 0 };

	if (arrlen(events->list) == PERF_MAX_EVENTS)
		return false;
	/* The struct has only ever grown at its end. */
	if (attr.size)
		memcpy(&event.attr, attr.data, MIN(attr.size, sizeof(event.attr)));
	event.layout = (struct perf_layout){ event.attr.sample_type, event.attr.sample_regs_user,
					     event.attr.read_format, event.attr.branch_sample_type,
					     !event.attr.sample_id_all };
	arrput(events->list, event);
	for (struct cursor rest = { ids }; rest.rest.size >= sizeof(uint64_t);)
		perf_events_add_id(events, arrlenu(events->list) - 1, cursor_u64(&rest));
	return true;
}

/* All events of a file have their id in the same place. 0 if the record has none. */
static uint64_t id_of(const struct perf_layout *layout, struct text record)
{
	uint64_t fields = layout->sample_type;
	bool is_sample = load_u32(record.data) == PERF_RECORD_SAMPLE;
	uint64_t between =
		is_sample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR
			  : PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	size_t words =
		fields & PERF_SAMPLE_IDENTIFIER ? 1 : 1 + __builtin_popcountll(fields & between);
	size_t distance = words * sizeof(uint64_t);

	if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) ||
	    (!is_sample && layout->lacks_trailers) || record.size < distance + sizeof(uint64_t))
		return 0;
	return load_u64(record.data + (is_sample ? distance : record.size - distance));
}

struct perf_event *perf_events_find(struct perf_events *events, struct text record)
{
	const struct perf_instance *instance;
	uint64_t id;

	if (arrlen(events->list) <= 1)
		return events->list;
	id = id_of(&events->list->layout, record);
	instance = hmgetp_null(events->by_id, id);
	if (instance)
		return &events->list[instance->event];
	/* The records that perf makes up itself have the first event's layout, and no id. */
	return load_u32(record.data) == PERF_RECORD_SAMPLE ? NULL : events->list;
}

static const char *common_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = { "cycles",	"instructions", "cache-references",
						"cache-misses", "branches",	"branch-misses",
						"bus-cycles" };
	static const char *const software[] = { "cpu-clock",	  "task-clock",
						"page-faults",	  "context-switches",
						"cpu-migrations", "minor-faults",
						"major-faults" };

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < ARRAY_SIZE(hardware))
		return hardware[attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < ARRAY_SIZE(software))
		return software[attr->config];
	return NULL;
}

static const char *made_up_name(struct arena *arena, const struct perf_event_attr *attr)
{
	const char *level = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";

	if (common_name(attr))
		return arena_printf(arena, "%s%s", common_name(attr), level);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return arena_printf(arena, "tracepoint %" PRIu64, (uint64_t)attr->config);
	return arena_printf(arena, "%" PRIu32 "/config=0x%" PRIx64 "/%s", attr->type,
			    (uint64_t)attr->config, level + !!*level);
}

void perf_events_name(struct perf_events *events)
{
	struct {
		const char *key;
		unsigned value;
	} *uses = NULL;

	array_each(event, events->list) {
		unsigned use;

		if (!event->name || !*event->name)
			event->name = made_up_name(&events->arena, &event->attr);
		if (!event->samples)
			continue;
		use = shget(uses, event->name) + 1;
		shput(uses, event->name, use);
		if (use > 1)
			event->name = arena_printf(&events->arena, "%s #%u", event->name, use);
	}
	shfree(uses);
}

bool perf_event_is_timer(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_CPU_CLOCK ||
		event->attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

/* With big and little cores, the upper half names the PMU. */
bool perf_event_counts_cycles(const struct perf_event *event)
{
	return (event->attr.type == PERF_TYPE_HARDWARE &&
		(uint32_t)event->attr.config == PERF_COUNT_HW_CPU_CYCLES) ||
	       strstr(event->name, "cpu_cycles");
}

uint64_t perf_event_period(const struct perf_event *event)
{
	if (!event->attr.freq)
		return event->attr.sample_period;
	/* The kernel adapts a counter's period to the rate, but not a timer's. */
	if (perf_event_is_timer(event) && event->attr.sample_freq)
		return NS_PER_S / event->attr.sample_freq;
	return 0;
}
