#include "output/perfetto/samples.h"
#include "output/encode/protobuf.h"
#include "output/function_name.h"
#include "timeline/timeline.h"

/* Field numbers and values, by message, from Perfetto's schema. */
enum { PACKET_PROCESS_TREE = 2, PACKET_INTERNED = 12, PACKET_PERF_SAMPLE = 66 };
enum {
	INTERNED_NAMES = 5,
	INTERNED_FRAMES = 6,
	INTERNED_STACKS = 7,
	INTERNED_PATHS = 17,
	INTERNED_MAPPINGS = 19,
};
enum { ENTRY_ID = 1, STRING_TEXT = 2, FRAME_NAME = 2, FRAME_MAPPING = 3, STACK_FRAME = 2 };
enum { MAPPING_PATH = 7 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_MODE, SAMPLE_COUNT };
enum { MODE_KERNEL = 1, MODE_USER };
enum { TREE_THREADS = 2, THREAD_ID = 1, THREAD_NAME, THREAD_PROCESS };

enum { RECENT_THREADS = 1024 };

void perfetto_samples_free(struct perfetto_samples *samples)
{
	arrfree(samples->counts);
	arrfree(samples->functions);
	arrfree(samples->stacks);
	hmfree(samples->objects);
	arrfree(samples->threads);
	buffer_free(&samples->interned);
	buffer_free(&samples->message);
}

static size_t open_entry(struct buffer *out, unsigned field, uint64_t id)
{
	size_t entry = protobuf_open(out, field);

	protobuf_varint(out, ENTRY_ID, id);
	return entry;
}

static void intern_text(struct buffer *out, unsigned field, uint64_t id, struct text text)
{
	size_t entry = open_entry(out, field, id);

	protobuf_text(out, STRING_TEXT, text);
	protobuf_close(out, entry);
}

static uint64_t intern_object(struct perfetto_samples *self, const char *object)
{
	uint64_t id = hmget(self->objects, object);
	size_t entry;

	if (id)
		return id;
	id = hmlenu(self->objects) + 1;
	hmput(self->objects, object, id);
	intern_text(&self->interned, INTERNED_PATHS, id, text_of(object ?: "unknown"));
	entry = open_entry(&self->interned, INTERNED_MAPPINGS, id);
	protobuf_varint(&self->interned, MAPPING_PATH, id);
	protobuf_close(&self->interned, entry);
	return id;
}

/* Perfetto's ids count from 1. */
static void intern_function(struct perfetto_samples *self, const struct function *function)
{
	uint64_t id = function->id + 1, mapping;
	size_t entry;

	if (*array_slot(self->functions, function->id))
		return;
	self->functions[function->id] = true;
	mapping = intern_object(self, function->object);
	self->message.size = 0;
	put_function_name(&self->message, function);
	intern_text(&self->interned, INTERNED_NAMES, id, buffer_text(&self->message));
	entry = open_entry(&self->interned, INTERNED_FRAMES, id);
	protobuf_varint(&self->interned, FRAME_NAME, id);
	protobuf_varint(&self->interned, FRAME_MAPPING, mapping);
	protobuf_close(&self->interned, entry);
}

static void intern_stack(struct perfetto_samples *self, const struct stack *stack)
{
	uint32_t *calls = NULL;
	size_t entry;

	if (*array_slot(self->stacks, stack->id))
		return;
	self->stacks[stack->id] = true;
	self->interned.size = 0;
	for (const struct stack *call = stack; call; call = call->caller) {
		intern_function(self, call->function);
		arrput(calls, call->function->id + 1);
	}
	entry = open_entry(&self->interned, INTERNED_STACKS, stack->id + 1);
	while (arrlen(calls))
		protobuf_varint(&self->interned, STACK_FRAME, arrpop(calls));
	protobuf_close(&self->interned, entry);
	perfetto_put_packet(self->file, PACKET_INTERNED, buffer_text(&self->interned));
	arrfree(calls);
}

static void name_thread(struct perfetto_samples *self, struct owner thread)
{
	struct owner *told = array_slot(self->threads, (uint64_t)thread.tid % RECENT_THREADS);
	size_t entry;

	if (thread.tid <= 0 || (told->tid == thread.tid && told->name == thread.name))
		return;
	*told = thread;
	self->message.size = 0;
	entry = protobuf_open(&self->message, TREE_THREADS);
	protobuf_varint(&self->message, THREAD_ID, thread.tid);
	protobuf_string(&self->message, THREAD_NAME, thread.name);
	protobuf_varint(&self->message, THREAD_PROCESS, thread.pid);
	protobuf_close(&self->message, entry);
	perfetto_put_packet(self->file, PACKET_PROCESS_TREE, buffer_text(&self->message));
}

void perfetto_samples_add(struct perfetto_samples *self, const struct event *event)
{
	const struct stack_sample *sample = &event->stack;
	struct buffer *out = &self->message;
	uint64_t *count = array_slot(self->counts, (size_t)MAX(sample->cpu, 0));

	if (!self->event && sample->event->is_main) {
		self->event = sample->event;
		perfetto_put_sampled_event(self->file, self->event->name);
	}
	if (!self->event || sample->event->name != self->event->name || event->timeline->index) {
		self->left_out = true;
		return;
	}
	intern_stack(self, sample->stack);
	name_thread(self, event->owner);
	out->size = 0;
	if (sample->cpu >= 0)
		protobuf_varint(out, SAMPLE_CPU, sample->cpu);
	protobuf_varint(out, SAMPLE_PID, MAX(event->owner.pid, 0));
	protobuf_varint(out, SAMPLE_TID, MAX(event->owner.tid, 0));
	protobuf_varint(out, SAMPLE_STACK, sample->stack->id + 1);
	protobuf_varint(out, SAMPLE_MODE,
			sample->stack->function->in_kernel ? MODE_KERNEL : MODE_USER);
	*count = add_saturating(*count, sample->weight);
	protobuf_varint(out, SAMPLE_COUNT, *count);
	perfetto_put_timed_packet(self->file, event->time_ns, PACKET_PERF_SAMPLE, buffer_text(out));
}
