/*
 * What the catalog's items mean on one Mali GPU. A name may have a different item for each family
 * of GPUs. A counter's item names a word, and the family's layout says where that word lies.
 */
#pragma once

#include "catalog/catalog.h"
#include "catalog/expression.h"

#define MALI_SOURCE "mali_gpu"
/* gator calls a word by this, a model, '_' and the word's name. */
#define MALI_GATOR_PREFIX "ARM_Mali-"
/* Tables of symbols, by product id. A model with no family is a family of its own. */
#define MALI_MODELS "mali.model"
#define MALI_FAMILIES "mali.family"

/* In the order of a sample, and with the numbers of kbase. */
enum mali_block { MALI_FRONT_END, MALI_TILER, MALI_MEMORY, MALI_CORE, MALI_BLOCKS };
#define MALI_BLOCK_NAMES "front_end tiler memory core"

/* A block's first words are its header. */
enum { MALI_HEADER_WORDS = 4, MALI_MAX_BLOCK_WORDS = 128, MALI_MAX_SHIFT = 16 };
enum { MALI_MAX_NAME = 64, MALI_MAX_FAMILIES = 64, MALI_MAX_WORDS = 65536 };

struct mali_word {
	const char *name;
	const char *family;
	enum mali_block block;
	unsigned index;
	unsigned shift; /* it counts in units of 1 << shift */
};

struct mali_config {
	const char *model;  /* "G57" */
	const char *family; /* "G77" */
	unsigned cores;
	unsigned slices; /* of the L2 cache */
	unsigned beat_bytes;
	uint64_t peak_hz; /* 0 if unknown */
};

/* Copies the word. One that is not built in replaces its namesake. Fails past the limit. */
bool mali_add_word(struct catalog *catalog, struct mali_word word, bool builtin);
/* Of all families: an stb_ds array, in the order of adding. */
const struct mali_word *mali_words(const struct catalog *catalog);
bool mali_has_layout(const struct catalog *catalog, const char *family);
/* Where the item counts, or NULL. Valid until a word is added. */
const struct mali_word *mali_word_of(const struct catalog *catalog, const char *family,
				     const struct item *counter);

bool mali_suits(const struct mali_config *config, const struct item *item);
/* Of the items of that name that suit the GPU: the latest of the user's, or else the built-in. */
const struct item *mali_find(const struct catalog *catalog, const struct mali_config *config,
			     const char *name);
/* A metric's formula, with the GPU's literals and its other metrics put in. */
const struct expression *mali_expand(const struct catalog *catalog,
				     const struct mali_config *config, const struct item *metric,
				     struct arena *arena, struct error *error);
