/* Where a path to be written leads, found without following another user's link. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* The folder is held open, so a link that is swapped in later changes nothing. */
struct place {
	int folder; /* O_PATH */
	char *name; /* in the folder */
	bool exists;
	/* The name is a link in /proc, as behind /dev/stdout. `status` is of what it stands for. */
	bool is_descriptor;
	struct stat status;
};

/* Only the last name may be missing. Call place_close() after a failure too. */
int place_find(struct place *place, const char *path, struct error *error);
void place_close(struct place *place);
/* Whether another user has put it in a folder where anyone may, such as /tmp. */
bool place_is_planted(const struct place *place);
/* openat(), with O_CLOEXEC, and through no link but a descriptor's. */
int place_open(const struct place *place, int flags, mode_t mode);

/* Under sudo, makes a new file the caller's. An empty `name` stands for `fd` itself. */
void give_to_caller(int fd, const char *name);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
