/* The kernel's tracing directory, and an instance of our own in it. */
#pragma once

#include "source/source.h"

#define TRACEFS_PERMISSION_REMEDY "run as root, or with CAP_DAC_OVERRIDE"
#define TRACEFS_COPY_OPTION "options/copy_trace_marker"

/* A directory of tracefs: the top, or an instance. */
struct tracefs {
	struct root root;
	char path[96];
	int fd; /* keeps a private mount, or an instance, alive; or -1 */
};

/* Says in `probe` why not, if it fails. Where tracefs is not mounted, mounts it out of sight. */
int tracefs_open(struct tracefs *top, const struct root *root, struct probe *probe);
void tracefs_close(struct tracefs *top);
/* Whether this user may make an instance. */
int tracefs_check_access(const struct tracefs *top, struct probe *probe);
/* False for a copy under --root, which can be listed but not traced with. */
bool tracefs_is_live(const struct tracefs *top);

/* Makes a stopped instance on the monotonic clock, and removes those that killed recorders left. */
int tracefs_make_instance(const struct tracefs *top, struct tracefs *instance, size_t ring_size,
			  struct error *error);
/*
 * Has the instance get copies of the top buffer's markers. Returns a descriptor to keep open until
 * tracefs_stop_copying(), or -1.
 */
int tracefs_start_copying(const struct tracefs *instance, struct error *error);
void tracefs_stop_copying(const struct tracefs *instance);
/* Close its files first. */
void tracefs_remove_instance(struct tracefs *instance);

/* As root.h's functions, with names relative to the directory. */
int tracefs_open_file(const struct tracefs *directory, const char *name, int flags);
int tracefs_read(const struct tracefs *directory, const char *name, struct buffer *contents);
int tracefs_write(const struct tracefs *directory, const char *name, const char *value,
		  struct error *error);
char **tracefs_glob(const struct tracefs *directory, const char *pattern);

/* One figure from the text of a per_cpu stats file, or 0. */
uint64_t tracefs_statistic(struct text stats, const char *name);
