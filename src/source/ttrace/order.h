/* Puts the items of a dump's rings in the order of their writing, and gives them times. */
#pragma once

#include "source/ttrace/ring.h"

struct entry {
	struct ring_item item; /* its payload is valid only while its dump is the latest */
	int64_t pid;
	int64_t time_ns;
	uint32_t position; /* in its dump */
	uint32_t rank;	   /* its UID, counted from the oldest */
	uint8_t age;	   /* how many dumps have come since one held it */
	bool starts_run;   /* what its process wrote just before it is unknown */
	bool repeat;	   /* of an item that came earlier */
};

enum dump_link {
	LINK_FIRST,
	LINK_CONTINUES,
	LINK_RESTARTS, /* its UIDs are behind the last dump's: the driver was loaded again */
};

/* Start from { 0 }. */
struct order {
	struct entry *entries; /* stb_ds array: the latest dump's and earlier ones', oldest first */
	int64_t tick_ns;       /* the kernel's jiffy as far as the stamps show it, or 0 */
	unsigned unfit_rates;  /* a bit for each usual HZ that the stamps rule out */
	enum dump_link link;
	bool damaged; /* the latest packet did not consist of whole items */
};

void order_free(struct order *order);

/*
 * Adds a packet's items, which get age 0. Unless the dump continues an earlier one, its oldest
 * item is at time 0 until order_shift() moves it. Returns false if there are none.
 */
bool order_add(struct order *order, struct text packet);
void order_shift(struct order *order, int64_t by_ns);
