/* The names of groups, classes and tokens, as a stream's layout holds them. */
#pragma once

#include "catalog/catalog.h"
#include "source/ttrace/ring.h"
#include "timeline/outlet.h"

/* Start from { 0 }. */
struct names {
	struct {
		uint32_t key;
		const char *value;
	} * by_key;
};

void names_write(const struct catalog *catalog, struct buffer *layout);
/* Returns false if the layout is damaged. */
bool names_read(struct names *names, struct text layout, const struct outlet *outlet);
void names_free(struct names *names);

/* Each is NULL for a number that the description lacks. */
const char *names_group(struct names *names, const struct ring_item *item);
const char *names_class(struct names *names, const struct ring_item *item);
const char *names_token(struct names *names, const struct ring_item *item);

/* "KICK.DOKICK" and the suffix, with numbers for missing names. It lasts with the pipeline. */
const char *names_label(struct names *names, const struct outlet *outlet,
			const struct ring_item *item, const char *suffix);
