#include "source/stacks/encoder.h"

/* An entry takes two bytes or more, so the numbers of a packet fit their 16 bits. */
#define PACKET_SIZE (64 * KIB)
/* Stands for an object itself, among its locations. */
#define WHOLE_OBJECT UINT64_MAX

enum { RECENT_BITS = 11 };

/* One that loses its slot is just written again. */
struct numbered {
	struct location location;
	uint32_t serial;
	uint16_t number;
};

void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->packet);
	free(encoder->recent);
	repeats_free(&encoder->repeats);
}

void encoder_restart(struct encoder *encoder)
{
	if (!encoder->recent)
		encoder->recent = xcalloc(1 << RECENT_BITS, sizeof(*encoder->recent));
	encoder->packet.size = encoder->records = encoder->objects = encoder->locations = 0;
	encoder->serial++;
	encoder->event = -1;
	repeats_forget(&encoder->repeats);
}

bool encoder_is_full(const struct encoder *encoder)
{
	return encoder->packet.size >= PACKET_SIZE;
}

static void put_name(struct encoder *encoder, struct text name)
{
	buffer_put_text(&encoder->packet, name);
	buffer_putc(&encoder->packet, '\0');
}

static struct numbered *slot_of(const struct encoder *encoder, const struct location *location)
{
	uint64_t key = location->address ^ (uintptr_t)location->object;

	return &encoder->recent[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
}

static bool holds(const struct encoder *encoder, const struct numbered *slot,
		  const struct location *location)
{
	return slot->serial == encoder->serial && slot->location.address == location->address &&
	       slot->location.object == location->object &&
	       slot->location.symbols == location->symbols &&
	       slot->location.in_kernel == location->in_kernel;
}

static uint16_t number_object(struct encoder *encoder, const struct location *location)
{
	struct location whole = { false, WHOLE_OBJECT, location->object, location->symbols };
	struct numbered *slot = slot_of(encoder, &whole);
	const struct build_id *build_id;

	if (!whole.object)
		return NO_OBJECT;
	if (holds(encoder, slot, &whole))
		return slot->number;
	build_id = whole.symbols ? &whole.symbols->build_id : &whole.object->build_id;
	buffer_putc(&encoder->packet, ENTRY_OBJECT);
	put_name(encoder, text_of(whole.object->path));
	buffer_putc(&encoder->packet, (char)build_id->size);
	buffer_put(&encoder->packet, build_id->bytes, build_id->size);
	*slot = (struct numbered){ whole, encoder->serial, encoder->objects++ };
	return slot->number;
}

static void put_user_location(struct encoder *encoder, const struct location *location)
{
	const struct elf_file *symbols = location->symbols;
	uint64_t address = symbols ? elf_file_address(symbols, location->address) : 0;
	uint16_t object = number_object(encoder, location);

	if (!address && object != NO_OBJECT && encoder->finder->load) {
		buffer_putc(&encoder->packet, ENTRY_FILE_OFFSET);
		buffer_put_u16(&encoder->packet, object);
		buffer_put_u64(&encoder->packet, location->address);
		return;
	}
	buffer_putc(&encoder->packet, ENTRY_USER_LOCATION);
	buffer_put_u16(&encoder->packet, object);
	buffer_put_u64(&encoder->packet, address);
	put_name(encoder, address ? elf_file_function(symbols, address) : text_of(""));
}

static uint16_t number_location(struct encoder *encoder, const struct location *location)
{
	struct numbered *slot = slot_of(encoder, location);

	if (holds(encoder, slot, location))
		return slot->number;
	if (location->in_kernel) {
		buffer_putc(&encoder->packet, ENTRY_KERNEL_LOCATION);
		put_name(encoder,
			 encoder->finder->kernel_label(encoder->finder, location->address));
	} else {
		put_user_location(encoder, location);
	}
	*slot = (struct numbered){ *location, encoder->serial, encoder->locations++ };
	return slot->number;
}

static void put_place(struct encoder *encoder, enum entry_tag tag, uint64_t time_ns, uint32_t cpu)
{
	buffer_putc(&encoder->packet, tag);
	buffer_put_u64(&encoder->packet, time_ns);
	buffer_put_u16(&encoder->packet, MIN(cpu, NO_CPU));
	encoder->records++;
}

static void put_thread(struct encoder *encoder, const struct process_thread *thread)
{
	buffer_put_u32(&encoder->packet, thread->tid);
	put_name(encoder, text_of(thread->name));
}

static void put_moment(struct encoder *encoder, enum entry_tag tag,
		       const struct perf_record *record, const struct process_thread *thread)
{
	put_place(encoder, tag, record->time_ns, record->cpu);
	buffer_put_u32(&encoder->packet, thread->pid);
	put_thread(encoder, thread);
}

void encoder_put_weight(struct encoder *encoder, uint16_t event, uint64_t weight)
{
	if (event == encoder->event && weight == encoder->weight)
		return;
	buffer_putc(&encoder->packet, ENTRY_WEIGHT);
	buffer_put_u16(&encoder->packet, encoder->event = event);
	buffer_put_u64(&encoder->packet, encoder->weight = weight);
}

size_t encoder_put_stack(struct encoder *encoder, const struct perf_record *record, bool blocks,
			 const struct process_thread *thread, const struct call_chain *chain)
{
	uint16_t numbers[STACK_MAX_DEPTH];
	size_t frames_at;

	for (size_t i = 0; i < chain->depth; i++)
		numbers[i] = htole16(number_location(encoder, &chain->frames[i]));
	put_moment(encoder, blocks ? ENTRY_BLOCKED : ENTRY_SAMPLE, record, thread);
	frames_at = encoder->packet.size;
	buffer_putc(&encoder->packet, (char)chain->depth);
	buffer_putc(&encoder->packet, (char)chain->link_at);
	buffer_put(&encoder->packet, numbers, chain->depth * sizeof(*numbers));
	return frames_at;
}

void encoder_repeat_stack(struct encoder *encoder, const struct perf_record *record, bool blocks,
			  const struct process_thread *thread, size_t frames_at)
{
	struct buffer *packet = &encoder->packet;
	size_t size = 2 + (uint8_t)packet->data[frames_at] * sizeof(uint16_t);

	put_moment(encoder, blocks ? ENTRY_BLOCKED : ENTRY_SAMPLE, record, thread);
	buffer_reserve(packet, size); /* so that it does not move while it is copied from */
	buffer_put(packet, packet->data + frames_at, size);
}

void encoder_put_switch(struct encoder *encoder, const struct perf_record *record,
			const struct process_thread *previous, enum departure departure,
			const struct process_thread *next)
{
	put_moment(encoder, ENTRY_SWITCH, record, previous);
	buffer_putc(&encoder->packet, departure);
	put_thread(encoder, next);
}

void encoder_put_runs(struct encoder *encoder, const struct perf_record *record,
		      const struct process_thread *thread)
{
	put_moment(encoder, ENTRY_RUNS, record, thread);
}

void encoder_put_leaves(struct encoder *encoder, const struct perf_record *record,
			const struct process_thread *thread, enum departure departure)
{
	put_moment(encoder, ENTRY_LEAVES, record, thread);
	buffer_putc(&encoder->packet, departure);
}

void encoder_put_gap(struct encoder *encoder, uint32_t cpu, int64_t from_ns, int64_t until_ns)
{
	put_place(encoder, ENTRY_GAP, from_ns, cpu);
	buffer_put_u64(&encoder->packet, until_ns);
}
