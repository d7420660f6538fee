#include "source/stacks/perf_data/features.h"
#include "timeline/clock.h"

#define MISC_BUILD_ID_SIZE (1 << 15)

enum { BUILD_ID_ROOM = 20, MAX_BUILD_IDS = 65536, MAX_NAME_SIZE = 200 };

void perf_features_free(struct perf_features *features)
{
	shfree(features->build_ids);
	kallsyms_free(&features->kallsyms);
	simpleperf_files_free(&features->files);
	buffer_free(&features->tracing_data);
}

bool perf_path_is_kernel(struct text path)
{
	return text_starts(path, "[kernel.kallsyms]") || text_find(path, "vmlinux");
}

/* Before Linux 5.10, shorter ones were padded with zeros. They are all whole words long. */
static struct build_id take_build_id(struct cursor *record, uint16_t misc)
{
	struct text bytes = cursor_bytes(record, BUILD_ID_ROOM);
	uint8_t size = cursor_u32(record);

	if (misc & MISC_BUILD_ID_SIZE)
		return build_id_of(text_head(bytes, size));
	while (bytes.size && !load_u32(text_end(bytes) - sizeof(uint32_t)))
		bytes.size -= sizeof(uint32_t);
	return build_id_of(bytes);
}

static void add_build_id(struct perf_features *features, const char *path, struct build_id id)
{
	ptrdiff_t known;

	if (!features->build_ids)
		sh_new_strdup(features->build_ids);
	known = shgeti(features->build_ids, path);
	/* Containers can have different files at one path, and mappings do not say which. */
	if (known >= 0 && !build_id_same(&features->build_ids[known].value, &id))
		features->build_ids[known].value = (struct build_id){ 0 };
	else if (known < 0 && shlen(features->build_ids) < MAX_BUILD_IDS)
		shput(features->build_ids, path, id);
}

static bool take_build_ids(struct perf_features *features, struct text records)
{
	for (struct text bytes; perf_record_take(&records, &bytes);) {
		uint16_t misc = load_u16(bytes.data + offsetof(struct perf_event_header, misc));
		uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
		struct cursor record = { text_after(bytes, sizeof(struct perf_event_header) +
								   sizeof(int32_t)) };
		struct build_id id = take_build_id(&record, misc);
		struct text path = cursor_string(&record);

		if (record.overrun)
			return false;
		if (mode == PERF_RECORD_MISC_KERNEL && perf_path_is_kernel(path))
			features->kernel_build_id = id;
		else if (mode == PERF_RECORD_MISC_USER)
			add_build_id(features, path.data, id);
	}
	return !records.size;
}

struct build_id perf_features_build_id(struct perf_features *features, const char *path)
{
	return features->build_ids ? shget(features->build_ids, path) : (struct build_id){ 0 };
}

static bool take_string(struct cursor *data, char *out, size_t size)
{
	text_copy(text_until_nul(cursor_sized(data)), out, size);
	return !data->overrun;
}

static bool take_event_names(struct perf_events *events, struct cursor *data)
{
	uint32_t count = cursor_u32(data), attr_size = cursor_u32(data);

	for (size_t i = 0; i < MIN(count, arrlenu(events->list)); i++) {
		char name[MAX_NAME_SIZE];
		uint64_t ids;

		cursor_bytes(data, attr_size);
		ids = cursor_u32(data);
		if (!take_string(data, name, sizeof(name)))
			break;
		events->list[i].name = events->list[i].name ?: arena_string(&events->arena, name);
		cursor_bytes(data, ids * sizeof(uint64_t));
	}
	return !data->overrun;
}

static bool take_clock(struct perf_features *features, struct cursor *data)
{
	int64_t wall_ns;

	cursor_u64(data); /* a version, and the clock, which the events name too */
	wall_ns = time_clamp(cursor_u64(data));
	features->epoch_ns = wall_ns - time_clamp(cursor_u64(data));
	if (data->overrun)
		features->epoch_ns = 0;
	return !data->overrun;
}

/* Lines of "name,type,config", in the order of the events. */
static void take_simpleperf_names(struct perf_events *events, struct text lines)
{
	array_each(event, events->list) {
		struct text line, name;

		if (event->name || !text_take_line(&lines, &line) ||
		    !text_take_until(&line, ',', &name))
			break;
		event->name = arena_printf(
			&events->arena, "%.*s%s", TEXT_ARGS(text_head(name, MAX_NAME_SIZE)),
			event->attr.exclude_kernel && !text_find(name, ":") ? ":u" : "");
	}
}

static bool take_simpleperf_facts(struct perf_features *features, struct perf_events *events,
				  struct cursor *data)
{
	features->by_simpleperf = true;
	while (data->rest.size) {
		struct text key = cursor_string(data), value = cursor_string(data);

		if (text_is(key, "event_type_info"))
			take_simpleperf_names(events, value);
		else if (text_is(key, "system_wide_collection"))
			features->whole_cpus = text_is(value, "true");
	}
	return !data->overrun;
}

bool perf_feature_is_wanted(unsigned number)
{
	return number <= FEATURE_EVENT_NAMES || number == FEATURE_DIRECTORY ||
	       number == FEATURE_CLOCK || number == FEATURE_SIMPLEPERF_FILES ||
	       number == FEATURE_SIMPLEPERF_FACTS || number == FEATURE_SIMPLEPERF_FILES_2;
}

bool perf_features_add(struct perf_features *features, struct perf_events *events, unsigned number,
		       struct text data)
{
	struct cursor cursor = { data };

	switch (number) {
	case FEATURE_TRACING_DATA:
		if (!features->tracing_data.size)
			buffer_put_text(&features->tracing_data, data);
		return true;
	case FEATURE_BUILD_IDS:
		return take_build_ids(features, data);
	case FEATURE_HOST:
		return take_string(&cursor, features->host, sizeof(features->host));
	case FEATURE_RELEASE:
		return take_string(&cursor, features->release, sizeof(features->release));
	case FEATURE_EVENT_NAMES:
		return take_event_names(events, &cursor);
	case FEATURE_DIRECTORY:
		features->is_directory = true;
		return true;
	case FEATURE_CLOCK:
		return take_clock(features, &cursor);
	case FEATURE_SIMPLEPERF_FACTS:
		return take_simpleperf_facts(features, events, &cursor);
	case FEATURE_SIMPLEPERF_FILES:
	case FEATURE_SIMPLEPERF_FILES_2:
		features->by_simpleperf = true;
		return simpleperf_files_read(&features->files, data,
					     number == FEATURE_SIMPLEPERF_FILES_2);
	default:
		return true;
	}
}
