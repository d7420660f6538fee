/*
 * The entries of repeated fields may lie anywhere in a message, so each string, mapping and
 * function is written just before its first use, and nothing waits for the end.
 */
#include "output/profile/pprof.h"
#include "output/encode/protobuf.h"
#include "output/function_name.h"
#include "timeline/timeline.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_DURATION = 10,
	PROFILE_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_STRING = 2, LABEL_NUMBER = 3 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4, LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2 };

enum { GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8, PACK_SIZE = 64 * KIB };

static void pack(struct pprof *self, int flush)
{
	struct buffer *out = &self->writer->buffer;

	self->packer.next_in = (Bytef *)self->message.data;
	self->packer.avail_in = self->message.size;
	do {
		self->packer.next_out = (Bytef *)buffer_reserve(out, PACK_SIZE);
		self->packer.avail_out = PACK_SIZE;
		deflate(&self->packer, flush);
		out->size += PACK_SIZE - self->packer.avail_out;
	} while (!self->packer.avail_out);
	self->message.size = 0;
	writer_drain(self->writer);
}

static uint64_t add_text(struct pprof *self, struct text text)
{
	protobuf_text(&self->message, PROFILE_STRING, text);
	return self->string_count++;
}

/* The string must last. Number 0 is the empty one. */
static uint64_t string_number(struct pprof *self, const char *string)
{
	uint64_t number = hmget(self->strings, string);

	if (!number && string) {
		number = add_text(self, text_of(string));
		hmput(self->strings, string, number);
	}
	return number;
}

static uint64_t mapping_id(struct pprof *self, const char *object)
{
	uint64_t id = hmget(self->mappings, object), file;
	size_t mapping;

	if (id)
		return id;
	id = hmlenu(self->mappings) + 1;
	hmput(self->mappings, object, id);
	file = string_number(self, object);
	mapping = protobuf_open(&self->message, PROFILE_MAPPING);
	protobuf_varint(&self->message, MAPPING_ID, id);
	protobuf_varint(&self->message, MAPPING_FILE, file);
	/* Or pprof would look for the file, to name the code itself. */
	protobuf_varint(&self->message, MAPPING_HAS_FUNCTIONS, true);
	protobuf_close(&self->message, mapping);
	return id;
}

/* Stacks hold no addresses, so a function has one location, with the same id. */
static uint64_t location_id(struct pprof *self, const struct function *function)
{
	uint64_t id = hmget(self->functions, function), mapping, name;
	struct buffer *out = &self->message, text = { 0 };
	size_t entry, line;

	if (id)
		return id;
	id = hmlenu(self->functions) + 1;
	hmput(self->functions, function, id);
	mapping = mapping_id(self, function ? function->object : NULL);
	put_function_name(&text, function);
	name = add_text(self, buffer_text(&text));
	buffer_free(&text);

	entry = protobuf_open(out, PROFILE_FUNCTION);
	protobuf_varint(out, FUNCTION_ID, id);
	protobuf_varint(out, FUNCTION_NAME, name);
	protobuf_close(out, entry);

	entry = protobuf_open(out, PROFILE_LOCATION);
	protobuf_varint(out, LOCATION_ID, id);
	protobuf_varint(out, LOCATION_MAPPING, mapping);
	line = protobuf_open(out, LOCATION_LINE);
	protobuf_varint(out, LINE_FUNCTION, id);
	protobuf_close(out, line);
	protobuf_close(out, entry);
	return id;
}

static void put_label(struct pprof *self, struct buffer *sample, const char *key, unsigned field,
		      uint64_t value)
{
	size_t label = protobuf_open(sample, SAMPLE_LABEL);

	protobuf_varint(sample, LABEL_KEY, string_number(self, key));
	protobuf_varint(sample, field, value);
	protobuf_close(sample, label);
}

static void write_sample(struct pprof *self, const struct stack_count *count)
{
	const struct stack_key *key = &count->key;
	struct buffer sample = { 0 }; /* apart, since what it refers to is written meanwhile */
	size_t entry;

	if (!key->stack)
		protobuf_varint(&sample, SAMPLE_LOCATION, location_id(self, NULL));
	for (const struct stack *call = key->stack; call; call = call->caller)
		protobuf_varint(&sample, SAMPLE_LOCATION, location_id(self, call->function));
	protobuf_varint(&sample, SAMPLE_VALUE, count->samples);
	if (self->counts.event->unit != WEIGHT_SAMPLES)
		protobuf_varint(&sample, SAMPLE_VALUE, MIN(count->weight, INT64_MAX));
	if (key->thread)
		put_label(self, &sample, "thread", LABEL_STRING, string_number(self, key->thread));
	if (key->pid != PID_UNKNOWN)
		put_label(self, &sample, "pid", LABEL_NUMBER, key->pid);
	if (key->tid != PID_UNKNOWN)
		put_label(self, &sample, "tid", LABEL_NUMBER, key->tid);
	entry = protobuf_open(&self->message, PROFILE_SAMPLE);
	buffer_put_text(&self->message, buffer_text(&sample));
	protobuf_close(&self->message, entry);
	buffer_free(&sample);
}

static void write_sample_type(struct pprof *self, const char *name, const char *unit)
{
	uint64_t name_number = string_number(self, name), unit_number = string_number(self, unit);
	size_t type = protobuf_open(&self->message, PROFILE_SAMPLE_TYPE);

	protobuf_varint(&self->message, TYPE_NAME, name_number);
	protobuf_varint(&self->message, TYPE_UNIT, unit_number);
	protobuf_close(&self->message, type);
}

static void write_head(struct pprof *self, const struct sampled_event *event)
{
	add_text(self, text_of(""));
	/* The first mapping would be taken for the one program that was profiled. */
	mapping_id(self, NULL);
	write_sample_type(self, "samples", "count");
	if (event->unit == WEIGHT_NS)
		write_sample_type(self, "cpu", "nanoseconds");
	else if (event->unit == WEIGHT_EVENTS)
		write_sample_type(self, event->name, "count");
}

static void write_batch(struct stack_counts *counts, const struct stack_count *batch, size_t size)
{
	struct pprof *self = container_of(counts, struct pprof, counts);

	if (!self->string_count)
		write_head(self, counts->event);
	for (size_t i = 0; i < size; i++) {
		write_sample(self, &batch[i]);
		if (self->message.size >= PACK_SIZE)
			pack(self, Z_NO_FLUSH);
	}
}

static void write_comment(struct pprof *self, const char *text)
{
	protobuf_varint(&self->message, PROFILE_COMMENT, string_number(self, text));
}

static void write_tail(struct pprof *self)
{
	const struct timeline *timeline = pipeline_timeline(self->pipeline);
	const struct filter *filter = pipeline_filter(self->pipeline);
	int64_t from_ns = MAX(filter->from_ns, 0);

	if (timeline && MIN(timeline->end_ns, filter->to_ns) > from_ns)
		protobuf_varint(&self->message, PROFILE_DURATION,
				MIN(timeline->end_ns, filter->to_ns) - from_ns);
	if (pipeline_loss_count(self->pipeline))
		write_comment(self, "Some data was lost; 'socscope report' says which.");
	pack(self, Z_FINISH);
}

void pprof_begin(struct pprof *self, struct pipeline *pipeline, const char *event,
		 struct writer *writer)
{
	*self = (struct pprof){ { write_batch, .by_id = true, .wanted = event }, pipeline, writer };
	if (deflateInit2(&self->packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		out_of_memory();
	stack_counts_begin(&self->counts, pipeline);
}

void pprof_end(struct pprof *self)
{
	stack_counts_end(&self->counts);
	if (self->counts.samples)
		write_tail(self);
	deflateEnd(&self->packer);
	buffer_free(&self->message);
	hmfree(self->strings);
	hmfree(self->mappings);
	hmfree(self->functions);
}
