#include "source/stacks/perf_data/scan.h"
#include "timeline/system_event.h"

#define HEADER_SIZE sizeof(struct perf_event_header)

enum { MAX_GROUP_SIZE = 64 };

void perf_scan_free(struct perf_scan *scan)
{
	spool_free(scan->spool);
	perf_events_free(&scan->events);
	perf_features_free(&scan->features);
	arrfree(scan->cpu_times);
	buffer_free(&scan->item);
	buffer_free(&scan->pieces);
}

uint32_t perf_scan_size(const char *header)
{
	uint32_t size = load_u16(header + offsetof(struct perf_event_header, size));
	uint32_t misc = load_u16(header + offsetof(struct perf_event_header, misc));

	return load_u32(header) > RECORD_SIMPLEPERF ? misc << 16 | size : size;
}

static int put_item(struct perf_scan *scan, int64_t time_ns, struct spooled spooled,
		    struct text record, struct error *error)
{
	scan->item.size = 0;
	buffer_put(&scan->item, &spooled, sizeof(spooled));
	buffer_put_text(&scan->item, record);
	return spool_put(scan->spool, time_ns, buffer_text(&scan->item), error);
}

/*
 * A gap is sorted in where it begins: after its CPU's last record. If records name no CPU, that was
 * in this round or the last, as perf empties every CPU's ring in each.
 */
static int put_gap(struct perf_scan *scan, uint32_t cpu, int64_t until_ns, struct error *error)
{
	int64_t from_ns = cpu == PERF_CPU_UNKNOWN ? scan->round_ns[1] ?: scan->round_ns[0]
						  : *array_slot(scan->cpu_times, cpu);

	return put_item(scan, from_ns, (struct spooled){ .until_ns = until_ns, .cpu = cpu },
			text_of(""), error);
}

int perf_scan_cut(struct perf_scan *scan, struct error *error)
{
	for (size_t cpu = 0; cpu < arrlenu(scan->cpu_times); cpu++)
		if (scan->cpu_times[cpu] && put_gap(scan, cpu, TIME_LIMIT, error) < 0)
			return -1;
	return scan->cpu_times ? 0 : put_gap(scan, PERF_CPU_UNKNOWN, TIME_LIMIT, error);
}

/* A group's leader samples for all members: each weighs what it has counted since the last. */
static int put_group(struct perf_scan *scan, int64_t time_ns, struct spooled spooled,
		     struct text counts, struct text bytes, struct error *error)
{
	const struct perf_layout *layout = &scan->events.list[spooled.writer].layout;
	size_t members = 0;

	for (uint64_t id, count; perf_take_count(layout, &counts, &id, &count);) {
		struct perf_instance *instance = hmgetp_null(scan->events.by_id, id);

		if (!instance || ++members > MAX_GROUP_SIZE) {
			scan->damaged++;
			continue;
		}
		spooled.event = instance->event;
		spooled.weight = count - MIN(instance->count, count);
		instance->count = count;
		if (!spooled.weight)
			continue;
		scan->events.list[spooled.event].samples++;
		if (put_item(scan, time_ns, spooled, bytes, error) < 0)
			return -1;
	}
	return 0;
}

static int put_sample(struct perf_scan *scan, int64_t time_ns, struct perf_event *event,
		      const struct perf_record *record, struct text bytes, struct error *error)
{
	const struct perf_sample *sample = &record->sample;
	uint16_t number = event - scan->events.list;
	struct spooled spooled = { { sample->period }, { { number, number } } };

	/* simpleperf leaves only a size of 0 where it has unwound a copy. */
	scan->stack_copies += event->layout.sample_type & PERF_SAMPLE_STACK_USER && sample->abi &&
			      sample->unread > 2 * sizeof(uint64_t);
	bytes.size -= sample->unread;
	event->sampled_idle |= !record->tid;
	if (sample->counts.size && event->layout.read_format & PERF_FORMAT_ID && scan->events.by_id)
		return put_group(scan, time_ns, spooled, sample->counts, bytes, error);
	if (!(event->layout.sample_type & PERF_SAMPLE_PERIOD))
		spooled.weight = perf_event_period(event) ?: 1;
	event->samples++;
	return put_item(scan, time_ns, spooled, bytes, error);
}

/*
 * What perf makes up for the processes that it finds has time 0, and so comes first. Records with
 * no time, or with one past the end as those of --off-cpu, stay where they are.
 */
static int64_t time_of(struct perf_scan *scan, const struct perf_event *event,
		       const struct perf_record *record)
{
	if (record->time_ns > TIME_LIMIT ||
	    (record->type != PERF_RECORD_SAMPLE && event->layout.lacks_trailers))
		return scan->time_ns;
	if (!record->time_ns)
		return 0;
	scan->time_ns = record->time_ns;
	scan->end_ns = MAX(scan->end_ns, scan->time_ns);
	if (!scan->round_ns[0] || scan->time_ns < scan->round_ns[0])
		scan->round_ns[0] = scan->time_ns;
	if (record->cpu != PERF_CPU_UNKNOWN)
		*array_slot(scan->cpu_times, record->cpu) = scan->time_ns;
	return scan->time_ns;
}

static int put_kernel_record(struct perf_scan *scan, struct text bytes, struct error *error)
{
	struct perf_event *event = perf_events_find(&scan->events, bytes);
	struct perf_record record;

	if (!event || !perf_record_read(&event->layout, bytes, &record) ||
	    (record.cpu >= SYSTEM_MAX_CPUS && record.cpu != PERF_CPU_UNKNOWN)) {
		scan->damaged++;
		return 0;
	}
	switch (record.type) {
	case PERF_RECORD_SAMPLE:
		return put_sample(scan, time_of(scan, event, &record), event, &record, bytes,
				  error);
	case PERF_RECORD_LOST:
		scan->lost = add_saturating(scan->lost, record.lost);
		return put_gap(scan, record.cpu, time_clamp(record.time_ns), error);
	case PERF_RECORD_LOST_SAMPLES:
		scan->lost_samples = add_saturating(scan->lost_samples, record.lost);
		return 0;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		scan->marks_preemption |= record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		break;
	default:
		break;
	}
	return put_item(scan, time_of(scan, event, &record),
			(struct spooled){ .writer = event - scan->events.list }, bytes, error);
}

static void add_feature(struct perf_scan *scan, unsigned number, struct text data)
{
	scan->damaged_features |= !perf_features_add(&scan->features, &scan->events, number, data);
}

static void take_attr(struct perf_scan *scan, struct cursor body)
{
	struct cursor head = { text_after(body.rest, offsetof(struct perf_event_attr, size)) };
	struct text attr = cursor_bytes(&body, cursor_u32(&head) ?: PERF_ATTR_SIZE_VER0);

	scan->damaged += body.overrun || !perf_events_add(&scan->events, attr, body.rest);
}

static void take_simpleperf_ids(struct perf_scan *scan, struct cursor body)
{
	for (uint64_t count = cursor_u64(&body); count && body.rest.size; count--) {
		uint64_t event = cursor_u64(&body);

		perf_events_add_id(&scan->events, event, cursor_u64(&body));
	}
}

static void take_description(struct perf_scan *scan, struct text bytes)
{
	struct cursor body = { text_after(bytes, HEADER_SIZE) };
	uint64_t number;

	switch (load_u32(bytes.data)) {
	case RECORD_ATTR:
		take_attr(scan, body);
		break;
	case RECORD_BUILD_ID:
		add_feature(scan, FEATURE_BUILD_IDS, bytes);
		break;
	case RECORD_FEATURE:
		number = cursor_u64(&body);
		add_feature(scan, MIN(number, UINT16_MAX), body.rest);
		break;
	case RECORD_THREAD_MAP:
		scan->features.whole_cpus =
			cursor_u64(&body) == 1 && (int32_t)cursor_u32(&body) == -1;
		break;
	case RECORD_SIMPLEPERF_KALLSYMS:
		scan->features.by_simpleperf = true;
		if (!scan->features.kallsyms.symbols)
			kallsyms_add(&scan->features.kallsyms, cursor_sized(&body));
		break;
	case RECORD_SIMPLEPERF_IDS:
		take_simpleperf_ids(scan, body);
		break;
	case RECORD_TRACING_DATA: /* as old versions of simpleperf write it */
	case RECORD_SIMPLEPERF_TRACING_DATA:
		add_feature(scan, FEATURE_TRACING_DATA, cursor_sized(&body));
		break;
	default:
		break;
	}
}

int perf_scan_put(struct perf_scan *scan, struct text record, struct error *error)
{
	uint32_t type = load_u32(record.data);

	if (type < ARRAY_SIZE(scan->counts))
		scan->counts[type]++;
	switch (type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return put_kernel_record(scan, record, error);
	case RECORD_ROUND_ENDS:
		scan->round_ns[1] = scan->round_ns[0] ?: scan->round_ns[1];
		scan->round_ns[0] = 0;
		break;
	case RECORD_SIMPLEPERF_PIECE:
		if (scan->pieces.size < KALLSYMS_MAX_SIZE)
			buffer_put_text(&scan->pieces, text_after(record, HEADER_SIZE));
		break;
	case RECORD_SIMPLEPERF_LAST_PIECE:
		if (scan->pieces.size >= HEADER_SIZE)
			take_description(scan, buffer_text(&scan->pieces));
		scan->pieces.size = 0;
		break;
	default:
		take_description(scan, record);
	}
	return 0;
}
