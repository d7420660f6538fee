#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "source/rings/mapping.h"
#include "source/rings/messages.h"

#define MAX_REGION_SIZE (16 * MIB)
#define PACKET_SIZE (64 * KIB)
#define SHORTEST_PAUSE_NS (250 * NS_PER_US)
#define AIMED_FILL 0.125

enum { TRIES = 3 };

/* Set while this thread reads a mapping, which raises SIGBUS once its file has shrunk. */
static __thread sigjmp_buf *volatile bus_error_exit;
static __thread bool catches_bus_errors;

static void on_bus_error(int number)
{
	if (bus_error_exit)
		siglongjmp(*bus_error_exit, 1);
	signal(number, SIG_DFL);
	raise(number);
}

/* SIGBUS kills the process if it is blocked, and the sampling thread blocks every signal. */
static void catch_bus_errors(void)
{
	struct sigaction action = { .sa_handler = on_bus_error, .sa_flags = SA_NODEFER };
	sigset_t bus_error;

	sigaction(SIGBUS, &action, NULL);
	sigemptyset(&bus_error);
	sigaddset(&bus_error, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &bus_error, NULL);
	catches_bus_errors = true;
}

/* An aligned word is read atomically, and after all earlier reads. */
static bool read_mapped(const struct mapping *mapping, size_t offset, void *to, size_t size)
{
	const void *from = mapping->base + offset;
	sigjmp_buf escape;

	if (!catches_bus_errors)
		catch_bus_errors();
	if (sigsetjmp(escape, 0)) {
		bus_error_exit = NULL;
		return false;
	}
	bus_error_exit = &escape;
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (size == sizeof(uint64_t))
		store_u64(to, le64toh(__atomic_load_n((const uint64_t *)from, __ATOMIC_RELAXED)));
	else
		memcpy(to, from, size);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	bus_error_exit = NULL;
	return true;
}

bool mapping_load(const struct mapping *mapping, size_t offset, uint64_t *word)
{
	char bytes[sizeof(*word)] = { 0 };
	bool read = read_mapped(mapping, offset, bytes, sizeof(bytes));

	*word = load_u64(bytes);
	return read;
}

/* Copies bytes to the same offset in the drain's copy of the region. */
static bool copy_out(const struct mapping *mapping, struct drain *drain, size_t from, size_t to)
{
	return from >= to || read_mapped(mapping, from, drain->copy.data + from, to - from);
}

static int open_rings(struct mapping *mapping, struct drain *drain, struct error *error)
{
	struct text image = { buffer_reserve(&drain->copy, mapping->size), mapping->size };
	struct region region;

	if (!copy_out(mapping, drain, 0, REGION_HEADER_SIZE))
		return error_set(error, "the file has shrunk");
	if (region_open(&region, image, error) < 0)
		return -1;
	if (region_size(&region) > mapping->size)
		return error_set(error, "the file is shorter than its header says");
	for (uint32_t i = 0; i < region.ring_count; i++) {
		struct live_ring live = { .offset = region.first_offset + i * region.slice_size };

		if (!copy_out(mapping, drain, live.offset, live.offset + RING_DATA_OFFSET))
			return error_set(error, "the file has shrunk");
		if (ring_open(&live.ring, &region, i, image, error) < 0)
			return -1;
		live.ring.data = (struct text){ 0 };
		arrput(mapping->rings, live);
	}
	return 0;
}

int mapping_open(struct mapping *mapping, int fd, uint64_t size, struct drain *drain,
		 struct error *error)
{
	void *base;

	if (size < REGION_HEADER_SIZE)
		return error_set(error, "the file is too short to hold a ring");
	if (size > MAX_REGION_SIZE)
		return error_set(error, "the file is larger than the limit of %zu MiB",
				 MAX_REGION_SIZE / MIB);
	base = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	if (base == MAP_FAILED)
		return error_errno(error, "cannot map the file");
	*mapping = (struct mapping){ base, size };
	if (open_rings(mapping, drain, error) == 0)
		return 0;
	mapping_close(mapping);
	return -1;
}

void mapping_close(struct mapping *mapping)
{
	if (mapping->base)
		munmap((void *)mapping->base, mapping->size);
	arrfree(mapping->rings);
	*mapping = (struct mapping){ 0 };
}

static bool load_state(const struct mapping *mapping, const struct live_ring *live,
		       struct ring *ring)
{
	uint64_t position;

	*ring = live->ring;
	if (!mapping_load(mapping, live->offset + RING_POSITION_OFFSET, &position))
		return false;
	ring_set_position(ring, position);
	return mapping_load(mapping, live->offset + RING_SEQUENCE_OFFSET, &ring->next_sequence);
}

/*
 * The lap that `valid` is in. The writer increments the wrap count one message before `valid`
 * wraps.
 */
static uint16_t lap_of(const struct ring *ring)
{
	return ring->wraps - (ring->valid > ring->reserve);
}

bool mapping_skip_history(struct mapping *mapping)
{
	struct ring ring;

	array_each(live, mapping->rings) {
		if (!load_state(mapping, live, &ring))
			return false;
		live->lap = lap_of(&ring);
		live->end = ring.valid;
		live->sequence = ring.next_sequence - 1;
	}
	return true;
}

void destination_lose(const struct destination *destination, struct packet_sink *sink,
		      uint64_t records, const char *reason)
{
	char text[1024];

	snprintf(text, sizeof(text), "%s: %s", destination->writer, reason);
	packet_put(sink, packet_loss(destination->stream, TIME_UNKNOWN, records, text));
}

enum outcome { WHOLE, DAMAGED, OVERTAKEN, SHRUNK };

/*
 * Copies what is new, then asks how far the writer has come meanwhile, and takes the messages that
 * it cannot have touched. `next_sequence` is left above all of theirs.
 */
static enum outcome read_new(const struct mapping *mapping, struct live_ring *live,
			     struct drain *drain, struct ring *after)
{
	uint32_t data = live->offset + RING_DATA_OFFSET, from = 0, older_from;
	uint16_t laps, laps_since;
	struct ring ring;
	bool whole;

	if (!load_state(mapping, live, &ring))
		return SHRUNK;
	*after = ring;
	laps = lap_of(&ring) - live->lap;
	if (!laps && ring.valid == live->end)
		return WHOLE;
	live->lap = lap_of(&ring);
	if (!ring_position_is_sound(&ring)) {
		live->end = ring.valid;
		return DAMAGED;
	}
	older_from = laps == 1 ? MAX(live->end, ring.valid) : ring.valid;
	if (!laps && live->end < ring.valid) {
		from = live->end / 8 * 8;
		older_from = ring.length;
	}
	older_from = MIN(older_from, ring.length) / 8 * 8;
	drain->fullest = MAX(drain->fullest,
			     (double)(ring.valid - from + ring.length - older_from) / ring.length);
	if (!copy_out(mapping, drain, data + older_from, data + ring.length) ||
	    !copy_out(mapping, drain, data + from, data + ring.valid) ||
	    !load_state(mapping, live, after))
		return SHRUNK;
	laps_since = after->wraps - live->lap;
	if (laps_since > 1) {
		live->lap -= laps;
		return OVERTAKEN;
	}
	live->end = ring.valid;
	ring.data = (struct text){ drain->copy.data + data, ring.length };
	if (laps_since)
		whole = ring_read_laps(&ring, MAX(from, after->reserve), ring.length,
				       &drain->messages);
	else
		whole = ring_read_laps(&ring, from, MAX(older_from, after->reserve),
				       &drain->messages);
	return whole ? WHOLE : DAMAGED;
}

/* Sends a packet of messages that follow one another, and returns how many it took. */
static size_t send_run(struct drain *drain, size_t first, const struct destination *destination,
		       struct packet_sink *sink)
{
	const struct message *messages = drain->messages + first;
	size_t count = 0, available = arrlenu(drain->messages) - first;
	struct packet packet;

	drain->packet.size = 0;
	buffer_put_text(&drain->packet, destination->heading);
	if (destination->heading.size)
		buffer_put_u64(&drain->packet, messages->sequence);
	while (count < available && drain->packet.size < PACKET_SIZE &&
	       messages[count].sequence == messages->sequence + count)
		message_put(&drain->packet, &messages[count++]);
	packet = packet_data(destination->stream, monotonic_now(), buffer_text(&drain->packet));
	packet.records = count;
	packet_put(sink, packet);
	return count;
}

static bool drain_ring(const struct mapping *mapping, struct live_ring *live, struct drain *drain,
		       const struct destination *destination, struct packet_sink *sink)
{
	static const char damage[] = "the ring is damaged";
	enum outcome outcome = OVERTAKEN;
	uint64_t lost = 0;
	struct ring after;

	arrsetlen(drain->messages, (size_t)0);
	for (int tries = 0; tries < TRIES && outcome == OVERTAKEN; tries++)
		outcome = read_new(mapping, live, drain, &after);
	if (outcome == SHRUNK)
		return false;
	if (after.next_sequence - 1 < live->sequence) {
		destination_lose(destination, sink, 0, "the ring was started afresh");
		live->sequence = 0;
	}
	/*
	 * Drop sequence numbers that the writer has not reached yet. One of those would hide all
	 * later messages.
	 */
	while (arrlen(drain->messages) &&
	       arrlast(drain->messages).sequence >= after.next_sequence) {
		(void)arrpop(drain->messages);
		outcome = DAMAGED;
	}
	for (size_t i = 0; i < arrlenu(drain->messages);) {
		uint64_t sequence = drain->messages[i].sequence;

		if (sequence <= live->sequence) {
			i++;
			continue;
		}
		if (sequence - 1 > live->sequence)
			destination_lose(destination, sink, lost = sequence - 1 - live->sequence,
					 outcome == DAMAGED ? damage : destination->overflow);
		i += send_run(drain, i, destination, sink);
		live->sequence = drain->messages[i - 1].sequence;
	}
	if (outcome == DAMAGED && !lost)
		destination_lose(destination, sink, 0, damage);
	return true;
}

bool mapping_drain(struct mapping *mapping, struct drain *drain,
		   const struct destination *destination, struct packet_sink *sink)
{
	array_each(live, mapping->rings)
		if (!drain_ring(mapping, live, drain, destination, sink))
			return false;
	return true;
}

int64_t drain_next_round(struct drain *drain, int64_t now_ns, int64_t longest_pause_ns)
{
	/* Shorten the pause quickly and lengthen it slowly, because writers send in bursts. */
	double pause_ns = 1.25 * drain->pause_ns;

	if (drain->fullest)
		pause_ns = MIN(pause_ns, (now_ns - drain->round_ns) * AIMED_FILL / drain->fullest);
	drain->pause_ns = MAX(MIN(pause_ns, longest_pause_ns), SHORTEST_PAUSE_NS);
	drain->round_ns = now_ns;
	drain->fullest = 0;
	return now_ns + drain->pause_ns;
}

void drain_hurry(struct drain *drain)
{
	drain->pause_ns = 0;
}

void drain_free(struct drain *drain)
{
	buffer_free(&drain->copy);
	buffer_free(&drain->packet);
	arrfree(drain->messages);
}
