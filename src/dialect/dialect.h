/* Loads descriptions into a catalog, choosing each one's language by its content. */
#pragma once

#include "base/error.h"
#include "base/root.h"
#include "catalog/catalog.h"

struct diagnostics;

/* A file or a directory that the user named. */
int dialect_load(struct catalog *catalog, const char *path, struct error *error);
/* data/NAME.json, once. It never overrides what the user's files say. */
int dialect_load_builtin(struct catalog *catalog, const char *name, struct error *error);
/*
 * Each built-in board file that has this section and suits the board: its "compatible", an array
 * within its first KiB, has a glob that matches the device tree, or "*", or one of its
 * "for_paths" exists. With a NULL root, as for a file from an unknown board, each that has the
 * section.
 */
int dialect_load_board(struct catalog *catalog, const struct root *root, const char *section,
		       struct error *error);
/* Whether the glob matches an entry of the device tree's `compatible`. */
bool dialect_board_is(const struct root *root, const char *glob);
/* Each whose "for_pmus" matches one of these PMU names or identifiers, which each end in a NUL. */
int dialect_load_for_pmus(struct catalog *catalog, struct text names, struct error *error);
/* Each whose "for_items" matches a name in the user's files. dialect_load() does this. */
int dialect_load_improvements(struct catalog *catalog, struct error *error);

/* Loads like dialect_load(), but keeps every finding. Fails only if the path cannot be read. */
int dialect_check(struct catalog *catalog, const char *path, struct diagnostics *diagnostics,
		  struct error *error);
