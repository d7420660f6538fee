#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "source/ftrace/live/tracefs.h"

#define MOUNT_POINT "/sys/kernel/tracing"
#define INSTANCE_PREFIX "instances/socscope-"

struct full_path {
	char text[PATH_MAX];
};

static struct full_path path_in(const struct tracefs *directory, const char *name)
{
	struct full_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", directory->path, name);
	return path;
}

int tracefs_open_file(const struct tracefs *directory, const char *name, int flags)
{
	return root_open(&directory->root, path_in(directory, name).text, flags);
}

int tracefs_read(const struct tracefs *directory, const char *name, struct buffer *contents)
{
	return root_read(&directory->root, path_in(directory, name).text, 4 * MIB, contents);
}

int tracefs_write(const struct tracefs *directory, const char *name, const char *value,
		  struct error *error)
{
	if (root_write(&directory->root, path_in(directory, name).text, value) < 0)
		return error_errno(error, "cannot write %s to tracefs's %s", value, name);
	return 0;
}

char **tracefs_glob(const struct tracefs *directory, const char *pattern)
{
	char **paths = root_glob(&directory->root, path_in(directory, pattern).text);
	size_t skipped = strlen(directory->path) + 1;

	array_each(path, paths)
		memmove(*path, *path + skipped, strlen(*path + skipped) + 1);
	return paths;
}

/* A detached mount lives on for as long as a descriptor leads into it, and shows nowhere. */
static int mount_privately(struct tracefs *top)
{
	char point[] = "/tmp/socscope-XXXXXX";
	int failure;

	if (!mkdtemp(point))
		return -1;
	if (mount("tracefs", point, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) == 0) {
		top->fd = open(point, O_PATH | O_CLOEXEC);
		umount2(point, MNT_DETACH);
	}
	failure = errno;
	rmdir(point);
	top->root = (struct root){ "" };
	snprintf(top->path, sizeof(top->path), "/proc/self/fd/%d", top->fd);
	errno = failure;
	return top->fd < 0 ? -1 : 0;
}

/* Returns 0, or an errno. */
static int try_path(struct tracefs *top, const char *path)
{
	snprintf(top->path, sizeof(top->path), "%s", path);
	return root_exists(&top->root, path_in(top, "events").text) ? 0 : errno;
}

int tracefs_open(struct tracefs *top, const struct root *root, struct probe *probe)
{
	int failure;

	*top = (struct tracefs){ *root, .fd = -1 };
	failure = try_path(top, MOUNT_POINT);
	if (!failure || !try_path(top, "/sys/kernel/debug/tracing"))
		return 0;
	if (failure == EACCES) {
		probe_set(probe, PROBE_BLOCKED, "no permission to read " MOUNT_POINT);
		probe_remedy(probe, TRACEFS_PERMISSION_REMEDY);
	} else if (*root->prefix || !root_exists(root, MOUNT_POINT)) {
		probe_set(probe, PROBE_ABSENT, "there is no tracefs at " MOUNT_POINT);
		probe_remedy(probe, "use a kernel with CONFIG_FTRACE and CONFIG_EVENT_TRACING");
	} else if (mount_privately(top) < 0) {
		probe_set(probe, PROBE_BLOCKED,
			  "tracefs is not mounted, and mounting it failed: %s", strerror(errno));
		probe_remedy(probe, "run as root, or with CAP_SYS_ADMIN and CAP_DAC_OVERRIDE");
	} else {
		return 0;
	}
	return -1;
}

void tracefs_close(struct tracefs *top)
{
	if (top->fd >= 0)
		close(top->fd);
	top->fd = -1;
}

int tracefs_check_access(const struct tracefs *top, struct probe *probe)
{
	char *path = root_path(&top->root, path_in(top, "instances").text);
	bool denied = faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) < 0 && errno != ENOENT;

	if (denied) {
		probe_set(probe, PROBE_BLOCKED, "cannot make a tracefs instance: %s",
			  strerror(errno));
		probe_remedy(probe, TRACEFS_PERMISSION_REMEDY);
	}
	free(path);
	return denied ? -1 : 0;
}

bool tracefs_is_live(const struct tracefs *top)
{
	char *path = root_path(&top->root, top->path);
	struct statfs status;
	bool live = statfs(path, &status) == 0 &&
		    (status.f_type == TRACEFS_MAGIC || status.f_type == DEBUGFS_MAGIC);

	free(path);
	return live;
}

static void remove_directory(const struct root *root, const char *path)
{
	char *real = root_path(root, path);

	rmdir(real);
	free(real);
}

/* The lock tells other recorders that the instance is not stale. */
int tracefs_start_copying(const struct tracefs *instance, struct error *error)
{
	int fd = tracefs_open_file(instance, TRACEFS_COPY_OPTION, O_WRONLY);

	if (fd >= 0 && flock(fd, LOCK_SH) == 0 && write_all(fd, text_of("1")) == 0)
		return fd;
	error_format_errno(error, "cannot set tracefs's " TRACEFS_COPY_OPTION);
	if (fd >= 0)
		close(fd);
	return -1;
}

/*
 * In the first kernels that have the option, a writer that is in the instance as the option is
 * cleared goes on copying to it until that fails. Stopping the instance lets it out.
 */
void tracefs_stop_copying(const struct tracefs *instance)
{
	struct error ignored; /* removing the instance ends it too */

	tracefs_write(instance, TRACEFS_COPY_OPTION, "0", &ignored);
	tracefs_write(instance, "tracing_on", "0", &ignored);
}

static void stop_stale_copying(const struct tracefs *top, const char *name)
{
	struct tracefs instance = { top->root };
	char set = '0';
	int fd;

	text_copy(text_of(path_in(top, name).text), instance.path, sizeof(instance.path));
	fd = tracefs_open_file(&instance, TRACEFS_COPY_OPTION, O_RDONLY);
	if (fd < 0)
		return;
	if (read(fd, &set, 1) == 1 && set == '1' && flock(fd, LOCK_EX | LOCK_NB) == 0)
		tracefs_stop_copying(&instance);
	close(fd);
}

/* The kernel refuses to remove an instance with an open file, which is any that is in use. */
static void remove_stale_instances(const struct tracefs *top)
{
	char **names = tracefs_glob(top, INSTANCE_PREFIX "??????");

	array_each(name, names) {
		stop_stale_copying(top, *name);
		remove_directory(&top->root, path_in(top, *name).text);
	}
	paths_free(names);
}

static int make_directory(const struct tracefs *top, struct tracefs *instance)
{
	char *real = root_path(&top->root, path_in(top, INSTANCE_PREFIX "XXXXXX").text);

	if (mkdtemp(real)) {
		snprintf(instance->path, sizeof(instance->path), "%s",
			 real + strlen(top->root.prefix));
		/* Closing this file, as a kill does, frees the instance's buffers. */
		instance->fd = tracefs_open_file(instance, "free_buffer", O_WRONLY);
	}
	free(real);
	return instance->fd;
}

int tracefs_make_instance(const struct tracefs *top, struct tracefs *instance, size_t ring_size,
			  struct error *error)
{
	int lock = tracefs_open_file(top, "instances", O_RDONLY | O_DIRECTORY);
	char kib[24];

	*instance = (struct tracefs){ top->root, .fd = -1 };
	/* Until it is open, a new instance would look stale to another recorder. */
	if (lock >= 0 && flock(lock, LOCK_EX) == 0) {
		remove_stale_instances(top);
		make_directory(top, instance);
	}
	if (instance->fd < 0)
		error_format(error, "cannot make a tracefs instance: %s%s", strerror(errno),
			     errno == EACCES ? "; " TRACEFS_PERMISSION_REMEDY : "");
	if (lock >= 0)
		close(lock);
	snprintf(kib, sizeof(kib), "%zu", ring_size / KIB);
	if (instance->fd < 0 || tracefs_write(instance, "tracing_on", "0", error) < 0 ||
	    tracefs_write(instance, "trace_clock", CLOCK_NAME_MONO, error) < 0 ||
	    tracefs_write(instance, "buffer_size_kb", kib, error) < 0)
		return -1;
	return tracefs_write(instance, "options/disable_on_free", "1", error);
}

void tracefs_remove_instance(struct tracefs *instance)
{
	tracefs_close(instance);
	if (instance->path[0])
		remove_directory(&instance->root, instance->path);
}

uint64_t tracefs_statistic(struct text stats, const char *name)
{
	uint64_t count;

	for (struct text line; text_take_line(&stats, &line);)
		if (text_take(&line, name) && text_take(&line, ": ") && text_to_u64(line, &count))
			return count;
	return 0;
}
