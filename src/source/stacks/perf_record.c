#include "source/stacks/perf_record.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
/* These would stand among the fields that are read. */
#define UNKNOWN_FIELDS (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK)

bool perf_record_take(struct text *records, struct text *bytes)
{
	size_t size;

	if (records->size < sizeof(struct perf_event_header))
		return false;
	size = load_u16(records->data + offsetof(struct perf_event_header, size));
	if (size < sizeof(struct perf_event_header) || size > records->size)
		return false;
	*bytes = text_head(*records, size);
	*records = text_after(*records, size);
	return true;
}

static uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? cursor_u64(cursor) : 0;
}

static struct text take_words(struct cursor *cursor, uint64_t count)
{
	return cursor_bytes(cursor, MIN(count, UINT16_MAX) * sizeof(uint64_t));
}

static void take_thread(struct cursor *cursor, struct perf_record *record)
{
	record->pid = cursor_u32(cursor);
	record->tid = cursor_u32(cursor);
}

/* A sample's head and every other record's trailer have these, in the same order. */
static void take_origin(struct cursor *cursor, uint64_t fields, struct perf_record *record)
{
	if (fields & PERF_SAMPLE_TID)
		take_thread(cursor, record);
	record->time_ns = take_if(cursor, fields & PERF_SAMPLE_TIME);
	take_if(cursor, fields & PERF_SAMPLE_ADDR);
	record->id |= take_if(cursor, fields & PERF_SAMPLE_ID);
	take_if(cursor, fields & PERF_SAMPLE_STREAM_ID);
	record->cpu = take_if(cursor, fields & PERF_SAMPLE_CPU);
}

static void take_sample(struct cursor *cursor, const struct perf_layout *layout,
			struct perf_record *record)
{
	struct perf_sample *sample = &record->sample;
	uint64_t fields = layout->sample_type;

	record->id = take_if(cursor, fields & PERF_SAMPLE_IDENTIFIER);
	take_if(cursor, fields & PERF_SAMPLE_IP);
	take_origin(cursor, fields, record);
	take_if(cursor, fields & PERF_SAMPLE_PERIOD);
	sample->callchain = take_words(cursor, take_if(cursor, fields & PERF_SAMPLE_CALLCHAIN));
	if (fields & PERF_SAMPLE_RAW)
		cursor_sized(cursor);
	sample->abi = take_if(cursor, fields & PERF_SAMPLE_REGS_USER);
	sample->registers =
		take_words(cursor, sample->abi ? __builtin_popcountll(layout->user_registers) : 0);
}

static void take_mapping(struct cursor *cursor, struct perf_mapping *mapping)
{
	mapping->start = cursor_u64(cursor);
	mapping->size = cursor_u64(cursor);
	mapping->offset = cursor_u64(cursor);
	mapping->major = cursor_u32(cursor);
	mapping->minor = cursor_u32(cursor);
	mapping->inode = cursor_u64(cursor);
	take_words(cursor, 2); /* the inode's generation; the protection and the flags */
	mapping->path = cursor_string(cursor);
}

static void take_body(struct cursor *cursor, struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		take_thread(cursor, record);
		take_mapping(cursor, &record->mapping);
		break;
	case PERF_RECORD_COMM:
		take_thread(cursor, record);
		record->name = cursor_string(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->pid = cursor_u32(cursor);
		record->other.pid = cursor_u32(cursor);
		record->tid = cursor_u32(cursor);
		record->other.tid = cursor_u32(cursor);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->other.pid = cursor_u32(cursor);
		record->other.tid = cursor_u32(cursor);
		break;
	case PERF_RECORD_LOST:
		cursor_u64(cursor);
		record->lost = cursor_u64(cursor);
		break;
	default:
		break;
	}
}

bool perf_record_read(const struct perf_layout *layout, struct text bytes,
		      struct perf_record *record)
{
	uint64_t fields = layout->sample_type & TRAILER_FIELDS;
	size_t trailer_size = __builtin_popcountll(fields) * sizeof(uint64_t);
	struct cursor cursor = { bytes }, trailer;

	*record = (struct perf_record){ .type = cursor_u32(&cursor), .pid = -1, .tid = -1 };
	record->misc = cursor_u16(&cursor);
	cursor_bytes(&cursor, sizeof(uint16_t)); /* the size */
	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(&cursor, layout, record);
		return !cursor.overrun && !(layout->sample_type & UNKNOWN_FIELDS);
	}
	if (cursor.rest.size < trailer_size)
		return false;
	cursor.rest.size -= trailer_size;
	trailer = (struct cursor){ text_after(bytes, bytes.size - trailer_size) };
	take_origin(&trailer, fields, record);
	record->id |= take_if(&trailer, fields & PERF_SAMPLE_IDENTIFIER);
	take_body(&cursor, record);
	return !cursor.overrun;
}
