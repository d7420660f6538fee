#include "source/stacks/perf_record.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
/* Linux 6.8 and 6.0 added these. */
#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define FORMAT_LOST (UINT64_C(1) << 4)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

enum { BRANCH_WORDS = 3, MAX_BUILD_ID_SIZE = 20 };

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
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = cursor_u64(cursor);
}

static size_t words_of_count(uint64_t format)
{
	return 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));
}

/* Only a group's counts are kept: an event alone says no more than its period does. */
static struct text take_counts(struct cursor *cursor, uint64_t format)
{
	uint64_t members = take_if(cursor, format & PERF_FORMAT_GROUP);

	take_words(cursor, __builtin_popcountll(format & FORMAT_TIMES));
	if (!(format & PERF_FORMAT_GROUP))
		take_words(cursor, words_of_count(format));
	return take_words(cursor, MIN(members, UINT16_MAX) * words_of_count(format));
}

bool perf_take_count(const struct perf_layout *layout, struct text *counts, uint64_t *id,
		     uint64_t *count)
{
	struct cursor cursor = { *counts };

	*count = cursor_u64(&cursor);
	*id = cursor_u64(&cursor);
	take_if(&cursor, layout->read_format & FORMAT_LOST);
	*counts = cursor.rest;
	return layout->read_format & PERF_FORMAT_ID && !cursor.overrun;
}

static void skip_branches(struct cursor *cursor, uint64_t type)
{
	uint64_t count = cursor_u64(cursor);

	take_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take_words(cursor, MIN(count, UINT16_MAX) * (BRANCH_WORDS + !!(type & BRANCH_COUNTERS)));
}

static void take_registers(struct cursor *cursor, uint64_t asked, struct perf_sample *sample)
{
	sample->abi = cursor_u64(cursor);
	if (!sample->abi)
		return;
	/* Where only that bit is set, it is arm64's. With more, the stack was copied, not walked.
	 */
	if (asked == PERF_ARM64_LINK_REGISTER)
		sample->link = cursor_u64(cursor);
	else
		take_words(cursor, __builtin_popcountll(asked));
}

static void take_sample(struct cursor *cursor, const struct perf_layout *layout,
			struct perf_record *record)
{
	struct perf_sample *sample = &record->sample;
	uint64_t fields = layout->sample_type;

	sample->has_address = fields & PERF_SAMPLE_IP;
	sample->counts = sample->raw = (struct text){ 0 };
	sample->abi = sample->link = 0;
	record->id = take_if(cursor, fields & PERF_SAMPLE_IDENTIFIER);
	sample->address = take_if(cursor, fields & PERF_SAMPLE_IP);
	take_origin(cursor, fields, record);
	sample->period = take_if(cursor, fields & PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ)
		sample->counts = take_counts(cursor, layout->read_format);
	sample->callchain = take_words(cursor, take_if(cursor, fields & PERF_SAMPLE_CALLCHAIN));
	if (fields & PERF_SAMPLE_RAW)
		sample->raw = cursor_sized(cursor);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cursor, layout->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		take_registers(cursor, layout->user_registers, sample);
	sample->unread = cursor->rest.size;
}

static void take_file_identity(struct cursor *cursor, uint16_t misc, struct perf_mapping *mapping)
{
	struct cursor identity = { take_words(cursor, 3) };

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u32(&identity);

		mapping->build_id = text_head(identity.rest, MIN(size, MAX_BUILD_ID_SIZE));
	} else {
		mapping->major = cursor_u32(&identity);
		mapping->minor = cursor_u32(&identity);
		mapping->inode = cursor_u64(&identity);
	}
}

static void take_mapping(struct cursor *cursor, struct perf_record *record)
{
	struct perf_mapping *mapping = &record->mapping;

	*mapping = (struct perf_mapping){ cursor_u64(cursor) };
	mapping->size = cursor_u64(cursor);
	mapping->offset = cursor_u64(cursor);
	if (record->type == PERF_RECORD_MMAP2) {
		take_file_identity(cursor, record->misc, mapping);
		mapping->protection = cursor_u32(cursor);
		cursor_bytes(cursor, sizeof(uint32_t)); /* the flags */
	}
	mapping->path = cursor_string(cursor);
}

static void take_body(struct cursor *cursor, struct perf_record *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_thread(cursor, record);
		take_mapping(cursor, record);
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
	case PERF_RECORD_LOST_SAMPLES:
		record->lost = cursor_u64(cursor);
		break;
	default:
		break;
	}
}

bool perf_record_read(const struct perf_layout *layout, struct text bytes,
		      struct perf_record *record)
{
	uint64_t fields = layout->lacks_trailers ? 0 : layout->sample_type & TRAILER_FIELDS;
	size_t trailer_size;
	struct cursor cursor = { bytes }, trailer;

	/* Not by an initialiser, which would clear the large union for every sample. */
	record->type = cursor_u32(&cursor);
	record->id = 0;
	record->cpu = PERF_CPU_UNKNOWN;
	record->pid = record->tid = -1;
	record->misc = cursor_u16(&cursor);
	cursor_bytes(&cursor, sizeof(uint16_t)); /* the size */
	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(&cursor, layout, record);
		return !cursor.overrun;
	}
	trailer_size = __builtin_popcountll(fields) * sizeof(uint64_t);
	if (cursor.rest.size < trailer_size)
		return false;
	cursor.rest.size -= trailer_size;
	trailer = (struct cursor){ text_after(bytes, bytes.size - trailer_size) };
	take_origin(&trailer, fields, record);
	record->id |= take_if(&trailer, fields & PERF_SAMPLE_IDENTIFIER);
	take_body(&cursor, record);
	return !cursor.overrun;
}

/* The addresses up to the next mark. */
static struct text take_run(struct text *callchain)
{
	struct text run = text_head(*callchain, 0);

	while (run.size < callchain->size && load_u64(run.data + run.size) < PERF_CONTEXT_MAX)
		run.size += sizeof(uint64_t);
	*callchain = text_after(*callchain, run.size);
	return run;
}

void perf_sample_calls(const struct perf_record *record, struct perf_calls *kernel,
		       struct perf_calls *user)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_calls *sampled = mode == PERF_RECORD_MISC_KERNEL ? kernel
				     : mode == PERF_RECORD_MISC_USER ? user
								     : NULL;
	struct cursor callchain = { record->sample.callchain };

	*kernel = *user = (struct perf_calls){ 0 };
	for (struct perf_calls *part = sampled; callchain.rest.size;) {
		struct text run = take_run(&callchain.rest);
		uint64_t mark = cursor_u64(&callchain);

		if (part && run.size && !part->present)
			*part = (struct perf_calls){ true, true, load_u64(run.data),
						     text_after(run, sizeof(uint64_t)) };
		part = mark == PERF_CONTEXT_KERNEL ? kernel
		       : mark == PERF_CONTEXT_USER ? user
						   : NULL;
	}
	if (!record->sample.has_address)
		return;
	/* A precise counter's address is from before the interrupt, in which the walk began. */
	if (sampled != kernel)
		*kernel = (struct perf_calls){ 0 };
	if (sampled) {
		sampled->present = true;
		sampled->address = record->sample.address;
	} else {
		*user = (struct perf_calls){ 0 }; /* in a guest or a hypervisor */
	}
}
