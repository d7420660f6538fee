/*
 * Our own board files: a JSON object with "socscope_board": 1, and sections that each have a
 * loader.
 *
 * To add a section, write board_SECTION.c with a board_section_loader, and name it in the table in
 * board.c. It reads its JSON with json_file.h, reports with error_at() and warning_at(), and keeps
 * what it learns in catalog_section() and catalog_arena(). Users' files are loaded before built-in
 * ones: when `file->builtin` is set, leave alone what is already there under the same name. Its
 * source then calls dialect_load_board() and reads the result with catalog_find_section().
 */
#pragma once

#include "dialect/json_file.h"

/* `section` is the member's value, of any type. */
typedef void board_section_loader(struct description *file, json_t *section);

board_section_loader board_adreno_load;
board_section_loader board_bounds_load;
board_section_loader board_cameras_load;
board_section_loader board_waits_load;
board_section_loader board_plumbing_load;
board_section_loader board_faults_load;
board_section_loader board_items_load;
board_section_loader board_mali_load;
board_section_loader board_pmus_load;
board_section_loader board_files_load;
board_section_loader board_gpu_drivers_load;
board_section_loader board_tracepoints_load;

void board_load(struct description *file);

/* The array `key` in a board file's first KiB, to be released, or NULL. The rest is not parsed. */
json_t *board_head_array(struct text board_file, const char *key);
/* Whether a glob in it matches one of `names`, which each end in a NUL. "*" matches even none. */
bool board_head_matches(struct text board_file, const char *key, struct text names);
/* Whether the glob is "*", or matches one of the names, which each end in a NUL. */
bool board_glob_matches(const char *pattern, struct text names);
