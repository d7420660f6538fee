#include "source/rings/ring.h"

#define RING_VERSION 0x10020
#define SKIP_MARKER 0xffffcafe

enum { COMPAT_FILTERING = 1, MIN_LENGTH = 384, MAX_LENGTH = (1 << 24) - 1 };
/* After its payload a message has a time, a sequence number, a length, a type and its size. */
enum { WORD = 8, FRAME_SIZE = 32 };

struct walk {
	const struct ring *ring;
	uint64_t expected; /* the next sequence number, going back; 0 if any will do */
	bool damaged;
	struct message **messages;
};

int region_open(struct region *region, struct text image, struct error *error)
{
	struct cursor cursor = { text_after(image, strlen(REGION_MAGIC)) };
	uint32_t count = cursor_u32(&cursor), offset = cursor_u32(&cursor),
		 size = cursor_u32(&cursor);

	if (!text_starts(image, REGION_MAGIC))
		return error_set(
			error, "this is no eventlib region: it does not start with " REGION_MAGIC);
	if (image.size < REGION_HEADER_SIZE)
		return error_set(error, "the region is cut in its header");
	if (!count || count > REGION_MAX_RINGS || offset % WORD || offset < REGION_HEADER_SIZE ||
	    offset > MIB || size / count < RING_DATA_OFFSET + MIN_LENGTH ||
	    size / count > RING_DATA_OFFSET + MAX_LENGTH)
		return error_set(error, "the region's header is damaged");
	*region = (struct region){ count, offset, size / count / WORD * WORD };
	return 0;
}

uint64_t region_size(const struct region *region)
{
	return region->first_offset + (uint64_t)region->ring_count * region->slice_size;
}

void ring_set_position(struct ring *ring, uint64_t position)
{
	ring->wraps = position >> 48;
	ring->reserve = position >> 24 & MAX_LENGTH;
	ring->valid = position & MAX_LENGTH;
}

int ring_open(struct ring *ring, const struct region *region, uint32_t index, struct text image,
	      struct error *error)
{
	struct cursor cursor = { text_after(image,
					    region->first_offset + index * region->slice_size) };
	uint32_t compat = cursor_u64(&cursor);
	uint64_t version = cursor_u64(&cursor);

	ring_set_position(ring, cursor_u64(&cursor));
	ring->next_sequence = cursor_u64(&cursor);
	ring->length = cursor_u32(&cursor);
	ring->max_payload = cursor_u32(&cursor);
	ring->data = text_head(cursor.rest, ring->length);
	if (cursor.overrun)
		return error_set(error, "ring %u is cut off", index);
	if (compat & ~COMPAT_FILTERING || version != RING_VERSION)
		return error_set(error, "ring %u is damaged, or of an unknown version", index);
	if (ring->length != region->slice_size - RING_DATA_OFFSET ||
	    ring->max_payload != (ring->length / 16 - 24) / WORD * WORD)
		return error_set(error, "the header of ring %u is damaged", index);
	return 0;
}

/* Whether a message ends at `end`. Its size must follow from its length. */
static bool read_frame(const struct ring *ring, uint32_t end, struct message *message,
		       uint32_t *size)
{
	const char *frame = ring->data.data + end - FRAME_SIZE;
	uint32_t length = MIN(load_u32(frame + 16), ring->max_payload);

	*size = FRAME_SIZE + (length + WORD - 1) / WORD * WORD;
	if (load_u64(frame + 24) != *size || *size > end || !load_u64(frame + 8))
		return false;
	*message = (struct message){ load_u64(frame),
				     load_u64(frame + 8),
				     load_u32(frame + 20),
				     { ring->data.data + end - *size, length } };
	return true;
}

/* Takes the messages that lie wholly between `floor` and `end`. */
static void walk_lap(struct walk *walk, uint32_t floor, uint32_t end)
{
	if (end > walk->ring->data.size) {
		end = walk->ring->data.size / WORD * WORD;
		walk->damaged = true;
	}
	while (end >= floor + FRAME_SIZE) {
		struct message message;
		uint32_t size;

		if (!read_frame(walk->ring, end, &message, &size)) {
			walk->damaged = true;
			end -= WORD;
			continue;
		}
		if (end - size < floor)
			return;
		walk->damaged |= walk->expected && message.sequence != walk->expected;
		walk->expected = message.sequence - 1;
		arrput(*walk->messages, message);
		end -= size;
	}
}

/* The previous lap ends at the ring's end, or where a marker there says. */
static void walk_previous_lap(struct walk *walk, uint32_t floor)
{
	const struct ring *ring = walk->ring;
	uint32_t end = ring->length;

	if (end <= ring->data.size && end >= floor + WORD) {
		uint64_t last = load_u64(ring->data.data + end - WORD);
		uint32_t skip = last;

		if (!last)
			return;
		if (last >> 32 == SKIP_MARKER && skip && skip % WORD == 0 && skip < end)
			end -= skip;
	}
	walk_lap(walk, floor, end);
}

static int by_sequence(const void *left, const void *right)
{
	return ORDER(((const struct message *)left)->sequence,
		     ((const struct message *)right)->sequence);
}

/* Reverses the messages from `first` on, to be oldest first. Returns false after damage. */
static bool finish_walk(const struct walk *walk, size_t first)
{
	struct message *messages = *walk->messages;
	size_t end = arrlenu(messages);

	if (!messages)
		return !walk->damaged;
	for (size_t low = first, high = end; low + 1 < high; low++) {
		struct message newer = messages[low];

		messages[low] = messages[--high];
		messages[high] = newer;
	}
	if (walk->damaged)
		qsort(messages + first, end - first, sizeof(*messages), by_sequence);
	return !walk->damaged;
}

bool ring_position_is_sound(const struct ring *ring)
{
	return MAX(ring->valid, ring->reserve) <= ring->length &&
	       (ring->valid | ring->reserve) % WORD == 0;
}

bool ring_read_laps(const struct ring *ring, uint32_t floor, uint32_t older_floor,
		    struct message **messages)
{
	struct walk walk = { ring, .messages = messages };
	size_t first = arrlenu(*messages);

	walk_lap(&walk, floor, ring->valid);
	walk_previous_lap(&walk, older_floor);
	return finish_walk(&walk, first);
}

bool ring_read(const struct ring *ring, struct message **messages)
{
	struct walk walk = { ring, .damaged = true, .messages = messages };
	size_t first = arrlenu(*messages);

	if (ring_position_is_sound(ring) && ring->valid <= ring->reserve)
		return ring_read_laps(ring, 0, ring->reserve, messages);
	/* The writer has wrapped, and is overwriting the start of the only lap. */
	if (ring_position_is_sound(ring))
		return ring_read_laps(ring, ring->reserve, ring->length, messages);
	walk_previous_lap(&walk, 0);
	if (arrlenu(*messages) == first)
		walk_lap(&walk, 0, ring->length);
	return finish_walk(&walk, first);
}
