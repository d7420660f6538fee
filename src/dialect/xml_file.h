/* A description in XML, as a tree of elements. Text beside elements is dropped. */
#pragma once

#include "dialect/description.h"

enum { XML_MAX_DEPTH = 64 };

struct element {
	const char *name;
	const struct attribute *attributes;
	unsigned line;
	struct element *parent, *children, *next;
	const char *text; /* its words, parted by single blanks; NULL if it has none, or children */
};

#define element_each(child, parent)                                                                \
	for (const struct element *(child) = (parent)->children; (child); (child) = (child)->next)

/*
 * Returns a made-up element that holds the top-level ones, of which there may be any number; or
 * reports why not. Document types, and with them entities, are refused.
 */
const struct element *xml_file_parse(struct description *file, struct arena *arena);
bool element_is(const struct element *element, const char *name);
const char *element_attribute(const struct element *element, const char *key);
/* Reports an attribute that is missing. */
const char *element_require(struct description *file, const struct element *element,
			    const char *key);
/* Decimal or 0x. Reports anything else, and gives `fallback` for that and if it is absent. */
uint64_t element_unsigned(struct description *file, const struct element *element, const char *key,
			  uint64_t fallback);
