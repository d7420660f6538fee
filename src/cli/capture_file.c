#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/mcap.h"
#include "cli/capture_file.h"

/* A pause between syncs, so that a slow disk can catch up. */
#define MIN_SYNC_GAP_NS (100 * NS_PER_MS)

enum { LOCK_TRIES = 200 };

void capture_file_check_usage(const struct invocation *invocation, const char *path)
{
	if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
		die_usage(invocation, "a capture is not for a terminal: use -o FILE, or a pipe");
}

/* If the path is a symbolic link, such as /dev/stdout, its target is renamed and not the link. */
static int keep_old(const char *path, struct error *error)
{
	char *real = realpath(path, NULL), *old;
	struct stat status;
	int result = 0;

	if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode) && status.st_size) {
		old = xasprintf("%s.old", real);
		if (rename(real, old) < 0)
			result = error_errno(error, "cannot keep %s as %s", path, old);
		free(old);
	}
	free(real);
	return result;
}

/* Its writer holds a lock on a capture. */
static bool is_in_use(const char *path)
{
	struct stat status;
	bool in_use;
	int fd;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	in_use = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	close(fd);
	return in_use;
}

/* Returns a descriptor, -1 or CAPTURE_FILE_IN_USE. */
static int create_locked(const char *path, struct error *error)
{
	int fd;

	if (is_in_use(path)) {
		error_format(error, "another socscope is writing %s; name another file with -o",
			     path);
		return CAPTURE_FILE_IN_USE;
	}
	if (keep_old(path, error) < 0)
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_errno(error, "cannot write %s", path);
	flock(fd, LOCK_EX | LOCK_NB);
	return fd;
}

/*
 * Locking the directory keeps two recorders that start together from racing. The directory is also
 * synced: otherwise a power cut could lose the file's name, and with it the data.
 */
static int create(const char *path, struct error *error)
{
	char *copy = xstrdup(path);
	int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd;

	free(copy);
	/* The wait is limited, because any process can hold this lock. */
	for (int tries = 0;
	     tries < LOCK_TRIES && flock(directory, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	     tries++)
		usleep(1000);
	fd = create_locked(path, error);
	if (directory >= 0) {
		flock(directory, LOCK_UN);
		fsync(directory);
		close(directory);
	}
	return fd;
}

int capture_file_open(struct capture_file *file, struct invocation *invocation, const char *path,
		      struct error *error)
{
	bool standard = strcmp(path, "-") == 0;
	struct stat status;

	*file = (struct capture_file){
		.invocation = invocation,
		.name = standard ? "standard output" : path,
		.fd = standard ? STDOUT_FILENO : create(path, error),
	};
	if (file->fd < 0)
		return file->fd;
	file->on_disk = fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode);
	file->writer = capture_writer_new(file->fd);
	/* Lets a second Ctrl-C abandon this output if its reader is stuck. */
	if (!file->on_disk)
		invocation->writer.fd = file->fd;
	return 0;
}

bool capture_file_put(struct capture_file *file, const struct packet *packet)
{
	if (!file->failure)
		file->failure = capture_writer_put(file->writer, packet);
	return !file->failure;
}

static void sync_file(struct capture_file *file)
{
	if (file->on_disk && fdatasync(file->fd) < 0 && errno != EINVAL && !file->failure)
		file->failure = errno;
	file->synced_ns = monotonic_now();
}

bool capture_file_commit(struct capture_file *file)
{
	if (!file->failure)
		file->failure = capture_writer_flush(file->writer);
	if (monotonic_now() - file->synced_ns >= MIN_SYNC_GAP_NS)
		sync_file(file);
	return !file->failure;
}

static int explain(const struct capture_file *file, struct error *error)
{
	if (file->failure == E2BIG)
		return error_set(error,
				 "cannot write %s: past the limit of %d streams, %zu MiB for their "
				 "layouts, or %zu MiB for a packet",
				 file->name, CAPTURE_MAX_CHANNELS,
				 CAPTURE_MAX_DEFINITIONS_SIZE / MIB, CAPTURE_MAX_PACKET_SIZE / MIB);
	return error_set(error, "cannot write %s: %s%s", file->name, strerror(file->failure),
			 file->on_disk ? "; what it holds so far can be read. Make room, or name "
					 "another file with -o"
				       : "");
}

int capture_file_close(struct capture_file *file, bool whole, struct error *error)
{
	uint64_t size;

	if (!file->failure)
		file->failure = whole ? capture_writer_finish(file->writer)
				      : capture_writer_flush(file->writer);
	sync_file(file);
	size = capture_writer_size(file->writer);
	capture_writer_free(file->writer);
	file->writer = NULL;
	file->invocation->writer.fd = -1;
	if (file->fd != STDOUT_FILENO && close(file->fd) < 0 && !file->failure)
		file->failure = errno;
	/* A reader that closes the pipe early is not a failure. */
	if (file->failure && file->failure != EPIPE)
		return explain(file, error);
	if (whole && file->on_disk)
		complain("wrote %s, %s", file->name, format_quantity(size, "bytes").text);
	return 0;
}
