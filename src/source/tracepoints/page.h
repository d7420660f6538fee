/* Walks the events of one ring buffer page, trusting none of its lengths. */
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

/* An event starts with a word of 5 bits of type and 27 of time. Types from 1 to 28 are lengths. */
enum { PAGE_TYPE_BITS = 5, PAGE_TYPE_PADDING = 29 };

struct page {
	uint64_t time; /* of the page, then of the event last returned; in the clock's ticks */
	struct text rest;
	bool after_loss;
	uint64_t lost; /* 0 if the kernel did not say how many */
	bool damaged;
};

/* The size of the kernel's long, from events/header_page: 4, 8, or 0 if that makes no sense. */
size_t page_long_size(struct text header_page);
/* Returns false if the header is impossible. */
bool page_open(struct page *page, struct text bytes, size_t long_size);
bool page_next_of_any_type(struct page *page, struct text *event);

/* Returns false at the end, which `damaged` may have brought forward. */
static inline bool page_next(struct page *page, struct text *event)
{
	uint32_t word = page->rest.size >= sizeof(word) ? load_u32(page->rest.data) : 0;
	uint32_t type = word & ((1 << PAGE_TYPE_BITS) - 1), size = type * 4;

	if (!type || type >= PAGE_TYPE_PADDING || sizeof(word) + size > page->rest.size)
		return page_next_of_any_type(page, event);
	*event = (struct text){ page->rest.data + sizeof(word), size };
	page->rest = (struct text){ text_end(*event), page->rest.size - sizeof(word) - size };
	page->time += word >> PAGE_TYPE_BITS;
	return true;
}

/* Adds an event to a page, or begins one with it in an empty buffer. */
void page_put(struct buffer *page, size_t long_size, uint64_t time, struct text event);
