#include "source/ttrace/ring.h"

#define PADDING_WORD UINT32_C(0xff000000)
/* The fourth word of an item that carries one u32. */
#define SINGLE_U32_WORD UINT32_C(0x00042001)

static bool is_well_formed(const struct ring_item *item, uint32_t first_word, size_t size,
			   size_t count)
{
	if (item->group == GROUP_PADDING)
		return first_word == PADDING_WORD && !item->stamp && !item->uid && !item->type &&
		       !count && size % 4 == 0;
	if (item->type == TYPE_SYNC)
		return item->class == CLASS_SYNC && count == 1 && (size == 32 || size == 44);
	return item->type > TYPE_U64 || size == count << item->type;
}

enum ring_item_state ring_item_take(struct text *rest, struct ring_item *item)
{
	struct cursor cursor = { *rest };
	uint32_t first_word = cursor_u32(&cursor), shape;
	size_t size;

	item->group = first_word >> 24;
	item->class = first_word >> 16;
	item->token = first_word;
	item->stamp = cursor_u32(&cursor);
	item->uid = cursor_u32(&cursor);
	shape = cursor_u32(&cursor);
	item->type = shape >> 12 & 15;
	size = shape >> 16;
	if (cursor.overrun)
		return ITEM_CUT;
	if (size > RING_MAX_SIZE || !is_well_formed(item, first_word, size, shape & 0xfff))
		return ITEM_MALFORMED;
	item->payload = text_head(cursor_bytes(&cursor, (size + 3) & ~(size_t)3), size);
	if (cursor.overrun)
		return ITEM_CUT;
	*rest = cursor.rest;
	return ITEM_WHOLE;
}

static bool chains_exactly(struct text bytes)
{
	struct ring_item item;

	while (ring_item_take(&bytes, &item) == ITEM_WHOLE)
		;
	return !bytes.size;
}

/* The latest UID that is known to be good. */
struct last_uid {
	bool known;
	uint32_t value;
};

/*
 * When reading starts a word or two early, an item's UID and type can look like other valid fields.
 * So the checks are strict.
 */
static bool may_follow(const struct ring_item *item, struct last_uid *last)
{
	if (item->group == GROUP_PADDING)
		return true;
	if (item->type > TYPE_U64 && item->type != TYPE_SYNC)
		return false;
	if (last->known ? (int32_t)(item->uid - last->value) <= 0 : item->uid == SINGLE_U32_WORD)
		return false;
	*last = (struct last_uid){ true, item->uid };
	return true;
}

/* Whether plausible items lead from the first byte to the end. If so, advances `last`. */
static bool chains_plausibly(struct text bytes, bool may_end_cut, struct last_uid *last)
{
	struct last_uid reached = *last, beyond;
	struct text rest = bytes;
	enum ring_item_state state;
	struct ring_item item;

	while ((state = ring_item_take(&rest, &item)) == ITEM_WHOLE)
		if (!may_follow(&item, &reached))
			return false;
	if (state == ITEM_MALFORMED || rest.size == bytes.size || (rest.size && !may_end_cut))
		return false;
	beyond = reached;
	if (rest.size >= ITEM_HEADER_SIZE && !may_follow(&item, &beyond))
		return false;
	*last = reached;
	return true;
}

static void put_run(struct buffer *packet, int64_t pid, struct text bytes)
{
	size_t start = packet->size, items_at;
	struct ring_item item;

	buffer_put_u64(packet, pid);
	buffer_put_u32(packet, 0);
	items_at = packet->size;
	for (const char *at = bytes.data; ring_item_take(&bytes, &item) == ITEM_WHOLE;
	     at = bytes.data)
		if (item.group != GROUP_PADDING)
			buffer_put_text(packet, text_between(at, bytes.data));
	if (packet->size == items_at)
		packet->size = start;
	else
		store_u32(packet->data + items_at - 4, packet->size - items_at);
}

bool ring_block_put_runs(const struct ring_block *block, struct buffer *packet)
{
	struct text all = buffer_text(&block->bytes);
	size_t gap_count = arrlenu(block->gaps);
	struct last_uid last = { 0 };

	if (!gap_count && !block->headless && !block->cut && chains_exactly(all)) {
		put_run(packet, block->pid, all);
		return true;
	}
	for (size_t i = 0; i <= gap_count; i++) {
		struct text stretch = i < gap_count ? text_head(all, block->gaps[i]) : all;

		stretch = text_after(stretch, i ? block->gaps[i - 1] : 0);
		while (stretch.size &&
		       !chains_plausibly(stretch, i < gap_count || block->cut, &last))
			stretch = text_after(stretch, 4);
		put_run(packet, block->pid, stretch);
	}
	return false;
}

void ring_block_free(struct ring_block *block)
{
	buffer_free(&block->bytes);
	arrfree(block->gaps);
}

bool ring_run_take(struct cursor *packet, struct ring_run *run)
{
	uint64_t pid;

	if (!packet->rest.size)
		return false;
	pid = cursor_u64(packet);
	run->pid = pid <= UINT32_MAX ? (int64_t)pid : PID_UNKNOWN;
	run->items = cursor_sized(packet);
	return !packet->overrun;
}
