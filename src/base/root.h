/*
 * The one way to system files, so that --root can put a copied or made-up tree in their place.
 * Paths are absolute, as on the board. Failures return -1 and leave the cause in errno.
 */
#pragma once

#include "base/buffer.h"

struct root {
	const char *prefix; /* "" for the running system */
	/*
	 * If set, called with each path that is used, and whether it is opened. Any thread may call
	 * it.
	 */
	void (*observe)(void *observer, const char *path, bool opened);
	void *observer;
};

/* The path on this machine, for calls that have no wrapper here. The caller frees it. */
char *root_path(const struct root *root, const char *path);
/* Likewise, for calls such as stat() that do not open it. */
char *root_locate(const struct root *root, const char *path);
/* open(), with O_CLOEXEC added. */
int root_open(const struct root *root, const char *path, int flags);
bool root_exists(const struct root *root, const char *path);
/* Replaces the buffer's contents. A file above `limit` bytes fails with EFBIG. */
int root_read(const struct root *root, const char *path, size_t limit, struct buffer *contents);
/* A short attribute such as sysfs has, trimmed, as a C string. */
int root_read_line(const struct root *root, const char *path, char *line, size_t size);
int root_write(const struct root *root, const char *path, const char *value);
/* A link's target, as a C string. */
int root_readlink(const struct root *root, const char *path, char *target, size_t size);
/* The matching paths in natural order, as an stb_ds array for paths_free(). */
char **root_glob(const struct root *root, const char *pattern);
void paths_free(char **paths);

/* Appends all that is left of `fd`. More than `limit` bytes in all fails with EFBIG. */
int read_to_end(int fd, size_t limit, struct buffer *contents);
int write_all(int fd, struct text data);
