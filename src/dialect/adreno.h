/*
 * Adreno's counters. Each group becomes a block of the catalog, and each countable an item named
 * GROUP.NAME whose `compat` is the chip, whose `code` is its number and whose `block` is its group.
 * The built-in ones are "adreno-a6xx", "adreno-a7xx" and "adreno-a8xx".
 */
#pragma once

#include "dialect/json_file.h"

/* The kernel's and Mesa's aNxx_perfcntrs.json. */
void adreno_load(struct description *file);

/* What that loader shares with the "adreno" section of board files. */
void adreno_add_countable(struct description *file, unsigned line, const struct block *group,
			  const char *name, uint64_t number);
/* The "adreno" section of the chip's built-in file, for json_decref(); or NULL. */
json_t *adreno_builtin_section(const char *chip);
/* Loads the chip's built-in metrics, if it has any. */
void adreno_load_metrics(struct description *file, const char *chip);
/* The group's entry in such a section, or NULL. */
json_t *adreno_section_group(json_t *section, const char *name);
/* Adds the countables that the section lists for that entry. */
void adreno_add_listed(struct description *file, unsigned line, const struct block *group,
		       json_t *section, json_t *entry);
/* Copies the member "pipe", which must be BR, BV, LPAC or NONE; NULL for the last. */
const char *adreno_member_pipe(struct description *file, json_t *object);
