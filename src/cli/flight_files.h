/* The names of flight recordings, none of which replaces another, and the disk that they may use.
 */
#pragma once

#include "cli/capture_file.h"

/* Start from { invocation, path, disk_limit }. */
struct flight_files {
	struct invocation *invocation;
	const char *path;    /* "night.mcap", whose numbered files are "night.001.mcap" and so on */
	uint64_t disk_limit; /* if set, every file is numbered, and together they stay below it */
	char *numbered;	     /* the name that was chosen last */
	uint64_t room;	     /* what the limit left for it */
};

/* As capture_file_check(), with the first name that is free. */
int flight_files_check(struct flight_files *files, struct capture_file *file, struct error *error);
/* Chooses again, since others may have recorded meanwhile, and opens the file. */
int flight_files_open(struct flight_files *files, struct capture_file *file, struct error *error);
/* Whether another capture of this size would fit. */
bool flight_files_have_room(const struct flight_files *files, uint64_t size);
void flight_files_free(struct flight_files *files);
