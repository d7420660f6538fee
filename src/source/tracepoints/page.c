#include "source/tracepoints/page.h"

#define COMMIT_MISSED_EVENTS (UINT32_C(1) << 31)
#define COMMIT_MISSED_STORED (UINT32_C(1) << 30)
#define COMMIT_SIZE_MASK ((UINT32_C(1) << 27) - 1)
/* An absolute time stamp holds only the bits below these. */
#define TIME_HIGH_BITS (~UINT64_C(0) << 59)

enum { TYPE_LONG_EVENT = 0, TYPE_TIME_EXTEND = 30, TYPE_TIME_STAMP = 31, DELTA_BITS = 27 };

size_t page_long_size(struct text header_page)
{
	const char *commit = text_find(header_page, "commit;");
	struct text rest =
		commit ? text_between(commit, text_end(header_page)) : (struct text){ 0 };
	const char *size = text_find(rest, "size:");

	if (!size)
		return 0;
	rest = text_between(size, text_end(rest));
	return text_starts(rest, "size:8;") ? 8 : text_starts(rest, "size:4;") ? 4 : 0;
}

bool page_open(struct page *page, struct text bytes, size_t long_size)
{
	struct cursor cursor = { bytes };
	uint32_t commit;

	*page = (struct page){ .time = cursor_u64(&cursor) };
	commit = cursor_unsigned(&cursor, long_size);
	page->rest = cursor_bytes(&cursor, commit & COMMIT_SIZE_MASK);
	if (cursor.overrun)
		return false;
	page->after_loss = commit & COMMIT_MISSED_EVENTS;
	if (commit & COMMIT_MISSED_STORED)
		page->lost = cursor_unsigned(&cursor, long_size);
	return true;
}

bool page_next_of_any_type(struct page *page, struct text *event)
{
	struct cursor cursor = { page->rest };

	while (cursor.rest.size) {
		uint32_t word = cursor_u32(&cursor), type = word & ((1 << PAGE_TYPE_BITS) - 1);
		uint64_t delta = word >> PAGE_TYPE_BITS, size = type * 4;

		if (type == PAGE_TYPE_PADDING && !delta)
			break;
		if (type == TYPE_TIME_EXTEND || type == TYPE_TIME_STAMP) {
			delta += (uint64_t)cursor_u32(&cursor) << DELTA_BITS;
			size = 0;
		} else if (type == TYPE_LONG_EVENT || type == PAGE_TYPE_PADDING) {
			/* This length counts its own four bytes. */
			size = (uint32_t)(cursor_u32(&cursor) - 1) & ~UINT32_C(3);
		}
		*event = cursor_bytes(&cursor, size);
		if (cursor.overrun)
			break;
		page->time = (type == TYPE_TIME_STAMP ? page->time & TIME_HIGH_BITS : page->time) +
			     delta;
		if (type < PAGE_TYPE_PADDING) {
			page->rest = cursor.rest;
			return true;
		}
	}
	page->damaged |= cursor.overrun;
	page->rest.size = 0;
	return false;
}

void page_put(struct buffer *page, size_t long_size, uint64_t time, struct text event)
{
	size_t padding = -event.size % sizeof(uint32_t);

	if (!page->size) {
		buffer_put_u64(page, time);
		buffer_put_unsigned(page, 0, long_size);
	}
	buffer_put_u64(page, time << PAGE_TYPE_BITS | TYPE_TIME_STAMP);
	buffer_put_u32(page, TYPE_LONG_EVENT);
	buffer_put_u32(page, sizeof(uint32_t) + event.size + padding);
	buffer_put_text(page, event);
	buffer_fill(page, '\0', padding);
	store_u32(page->data + sizeof(time), page->size - sizeof(time) - long_size);
}
