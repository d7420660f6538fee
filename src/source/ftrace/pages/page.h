/* Walks the events of one ring buffer page, trusting none of its lengths. */
#pragma once

#include "base/bytes.h"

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
/* Returns false at the end, which `damaged` may have brought forward. */
bool page_next(struct page *page, struct text *event);
