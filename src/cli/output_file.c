#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/console.h"
#include "cli/evidence.h"
#include "cli/output_file.h"
#include "timeline/clock.h"

#define DESCRIPTORS "/proc/self/fd/"
#define ELSEWHERE "name another file"

/* Enough for a few false starts, while a recording that is made every hour cannot fill the disk. */
enum { OLD_CAPTURES = 5 };

static bool is_capture(const struct output_file *file)
{
	return file->kind == OUTPUT_CAPTURE || file->kind == OUTPUT_NEW_CAPTURE;
}

static int cannot_write(const struct output_file *file, struct error *error)
{
	return error_errno(error, "cannot write %s", file->name);
}

static int in_use(const struct output_file *file, struct error *error)
{
	error_format(error, "another socscope is writing %s; " ELSEWHERE, file->name);
	return OUTPUT_TAKEN;
}

static bool is_locked(int fd, int wanted)
{
	return flock(fd, wanted | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}

static int refuse_evidence(const struct output_file *file, struct error *error)
{
	error_format(error,
		     "%s holds a capture or a trace, which would be lost; " ELSEWHERE
		     ", or remove it first",
		     file->name);
	return OUTPUT_TAKEN;
}

/* What the shell has opened is only added to. That harms no log, but spoils a binary file. */
static int check_descriptor(const struct output_file *file, const char *path, struct error *error)
{
	return evidence_at(path) == EVIDENCE_CERTAIN ? refuse_evidence(file, error) : 0;
}

/* Whether the plain file that has the name now, if any, may give way. */
static int check_earlier(struct output_file *file, struct error *error)
{
	struct place *place = &file->place;
	enum evidence evidence;
	bool locked;
	int fd;

	file->keeps_earlier = false;
	place->exists =
		fstatat(place->folder, place->name, &place->status, AT_SYMLINK_NOFOLLOW) == 0;
	if (!place->exists)
		return 0;
	if (!S_ISREG(place->status.st_mode) || place_is_planted(place)) {
		error_format(error, "%s is another user's, or no longer a plain file; " ELSEWHERE,
			     file->name);
		return OUTPUT_TAKEN;
	}
	fd = file->claim < 0 ? place_open(place, O_RDONLY | O_NONBLOCK, 0) : -1;
	locked = fd >= 0 && is_locked(fd, LOCK_SH);
	if (fd >= 0)
		close(fd);
	if (locked)
		return in_use(file, error);
	if (!place->status.st_size)
		return 0;
	if (file->kind == OUTPUT_NEW_CAPTURE) {
		error_format(error, "%s is there already; " ELSEWHERE, file->name);
		return OUTPUT_TAKEN;
	}
	evidence = is_capture(file) ? EVIDENCE_LIKELY : evidence_at(file->name);
	file->keeps_earlier = evidence == EVIDENCE_LIKELY;
	return evidence == EVIDENCE_CERTAIN ? refuse_evidence(file, error) : 0;
}

static mode_t mode_of(const struct output_file *file)
{
	return file->kind == OUTPUT_RESULT ? 0666 : 0600;
}

static void choose_temporary(struct output_file *file)
{
	snprintf(file->temporary, sizeof(file->temporary), ".socscope-%x-%" PRIx32, getpid(),
		 (uint32_t)monotonic_now());
}

/* A file with no name leaves nothing behind after a kill, but FAT and NFS have none. */
static int open_staged(struct output_file *file)
{
	const int flags = O_WRONLY | O_CLOEXEC, folder = file->place.folder;

	if (access(DESCRIPTORS, X_OK) == 0)
		file->fd = openat(folder, ".", flags | O_TMPFILE, mode_of(file));
	if (file->fd >= 0)
		return 0;
	choose_temporary(file);
	file->fd = openat(folder, file->temporary, flags | O_CREAT | O_EXCL, mode_of(file));
	if (file->fd < 0)
		*file->temporary = '\0';
	return file->fd < 0 ? -1 : 0;
}

static int close_file(struct output_file *file)
{
	int failure =
		file->fd >= 0 && file->way != OUTPUT_STANDARD && close(file->fd) < 0 ? errno : 0;

	if (*file->temporary)
		unlinkat(file->place.folder, file->temporary, 0);
	*file->temporary = '\0';
	file->fd = -1;
	return failure;
}

/* Only a real write finds a full disk or a spent quota. */
static int try_staging(struct output_file *file)
{
	int failure = open_staged(file) < 0 || write(file->fd, "", 1) < 0 ? errno : 0;

	close_file(file);
	errno = failure;
	return failure ? -1 : 0;
}

static bool is_writable(const struct place *place)
{
	return faccessat(place->folder, place->name, W_OK, 0) == 0;
}

/* As when a single file is handed to a container. */
static bool is_mount_point(const struct place *place)
{
	struct statx status;

	return statx(place->folder, place->name, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static int check_plain(struct output_file *file, struct error *error)
{
	const struct place *place = &file->place;
	int result = check_earlier(file, error);

	file->way = OUTPUT_STAGED;
	if (result < 0)
		return result;
	if (place->exists && !is_capture(file) && !is_writable(place))
		return cannot_write(file, error);
	if (is_mount_point(place))
		errno = EBUSY;
	else if (try_staging(file) == 0)
		return 0;
	/* The name cannot be given to a new file, but the one that has it may do. */
	if (!place->exists || errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
		return cannot_write(file, error);
	if (file->keeps_earlier)
		return error_errno(error, "cannot keep %s as %s.old", file->name, file->name);
	file->way = OUTPUT_IN_PLACE;
	return is_writable(place) ? 0 : cannot_write(file, error);
}

static int check_standard(struct output_file *file, struct error *error)
{
	file->name = "standard output";
	file->way = OUTPUT_STANDARD;
	if (fcntl(STDOUT_FILENO, F_GETFL) < 0)
		return cannot_write(file, error);
	return check_descriptor(file, DESCRIPTORS "1", error);
}

static int check_stream(struct output_file *file, struct error *error)
{
	const struct place *place = &file->place;

	file->way = OUTPUT_STREAM;
	if (place_is_planted(place))
		return error_set(error, "%s is another user's; " ELSEWHERE, file->name);
	if (check_descriptor(file, file->name, error) < 0)
		return -1;
	/* Opening a pipe waits for its reader. */
	if (S_ISFIFO(place->status.st_mode))
		return is_writable(place) ? 0 : cannot_write(file, error);
	if (output_file_open(file, error) < 0)
		return -1;
	return write(file->fd, "", 0) < 0 ? cannot_write(file, error) : 0;
}

int output_file_check(struct output_file *file, const char *path, enum output_kind kind,
		      struct error *error)
{
	struct place *place = &file->place;
	struct stat standard;

	*file = (struct output_file){ path, kind, .fd = -1, .claim = -1 };
	if (strcmp(path, "-") == 0)
		return check_standard(file, error);
	if (place_find(place, path, error) < 0)
		return error_place(error, "cannot write %s", path);
	if (text_ends(text_of(path), "/") || (place->exists && S_ISDIR(place->status.st_mode)))
		return error_set(error, "cannot write %s: it names a directory; name a file in it",
				 path);
	if (place->is_descriptor && fstat(STDOUT_FILENO, &standard) == 0 &&
	    is_same_file(&place->status, &standard))
		return check_standard(file, error);
	if (place->is_descriptor || (place->exists && !S_ISREG(place->status.st_mode)))
		return check_stream(file, error);
	return check_plain(file, error);
}

static int open_in_place(struct output_file *file)
{
	const struct place *place = &file->place;

	file->way = OUTPUT_IN_PLACE;
	file->fd =
		place_open(place, O_WRONLY | (place->exists ? 0 : O_CREAT | O_EXCL), mode_of(file));
	file->created = file->fd >= 0 && !place->exists;
	return file->fd < 0 ? -1 : 0;
}

/* These fail on FAT, and for an ordinary user who replaces another's file. Neither matters. */
static void set_access(const struct output_file *file)
{
	const struct stat *earlier = &file->place.status;

	if (file->kind != OUTPUT_RESULT) {
		fchmod(file->fd, mode_of(file));
		give_to_caller(file->fd, "");
	} else if (file->place.exists && file->way == OUTPUT_STAGED) {
		fchmod(file->fd, earlier->st_mode & ACCESSPERMS);
		(void)!fchown(file->fd, earlier->st_uid, earlier->st_gid);
	}
}

static int open_plain(struct output_file *file, struct error *error)
{
	const struct place *place = &file->place;
	int result = check_earlier(file, error);
	/* `tail -f` stays with the file that it has opened. */
	bool followed = file->live && (!place->exists || place->status.st_nlink == 1) &&
			!file->keeps_earlier;

	if (result < 0)
		return result;
	result = followed || file->way == OUTPUT_IN_PLACE ? open_in_place(file) : open_staged(file);
	if (result < 0)
		return errno == EEXIST ? in_use(file, error) : cannot_write(file, error);
	if (is_capture(file) && file->way == OUTPUT_STAGED)
		file->claim = place_open(place, O_RDONLY | O_NONBLOCK, 0);
	if (is_capture(file) && (is_locked(file->fd, LOCK_EX) || is_locked(file->claim, LOCK_EX))) {
		file->created = false;
		return in_use(file, error);
	}
	set_access(file);
	return 0;
}

int output_file_open(struct output_file *file, struct error *error)
{
	if (file->fd >= 0)
		return 0;
	if (file->way >= OUTPUT_STAGED)
		return open_plain(file, error);
	if (file->way == OUTPUT_STANDARD)
		file->fd = STDOUT_FILENO;
	else if (S_ISREG(file->place.status.st_mode))
		file->fd = place_open(&file->place, O_WRONLY | O_APPEND, 0);
	else
		file->fd = place_open(&file->place, O_WRONLY | O_NOCTTY, 0);
	return file->fd < 0 ? cannot_write(file, error) : 0;
}

/* Renames `name` to FILE.old, after that has become FILE.old.2, and so on. */
static int keep_old(const struct place *place, const char *name, int age)
{
	char *older = age == 1 ? xasprintf("%s.old", place->name)
			       : xasprintf("%s.old.%d", place->name, age);
	struct stat status;
	int result = 0;

	if (age < OLD_CAPTURES && fstatat(place->folder, older, &status, AT_SYMLINK_NOFOLLOW) == 0)
		result = keep_old(place, older, age + 1);
	if (result == 0)
		result = renameat(place->folder, name, place->folder, older);
	free(older);
	return result;
}

static int name_staged(struct output_file *file)
{
	char path[sizeof(DESCRIPTORS) + 16];

	if (*file->temporary)
		return 0;
	snprintf(path, sizeof(path), DESCRIPTORS "%d", file->fd);
	choose_temporary(file);
	if (linkat(AT_FDCWD, path, file->place.folder, file->temporary, AT_SYMLINK_FOLLOW) == 0)
		return 0;
	*file->temporary = '\0';
	return -1;
}

static int publish_staged(struct output_file *file, struct error *error)
{
	const struct place *place = &file->place;

	if (name_staged(file) < 0)
		return cannot_write(file, error);
	if (file->keeps_earlier && keep_old(place, place->name, 1) < 0)
		return error_errno(error, "cannot keep %s as %s.old", file->name, file->name);
	if (renameat(place->folder, file->temporary, place->folder, place->name) < 0)
		return cannot_write(file, error);
	*file->temporary = '\0';
	if (file->keeps_earlier)
		complain("the earlier %s is kept as %s.old", place->name, place->name);
	return 0;
}

/* Otherwise a power cut could lose the file's name, and with it the data. */
static void sync_name(const struct output_file *file)
{
	int folder = openat(file->place.folder, ".", O_RDONLY | O_CLOEXEC);

	fsync(file->fd);
	if (folder >= 0) {
		fsync(folder);
		close(folder);
	}
}

int output_file_publish(struct output_file *file, struct error *error)
{
	if (file->published || file->way < OUTPUT_STAGED)
		return 0;
	/* A capture may have taken the name during a long run. */
	if (file->way == OUTPUT_STAGED &&
	    (check_earlier(file, error) < 0 || publish_staged(file, error) < 0))
		return -1;
	if (file->way == OUTPUT_IN_PLACE && output_file_replaces(file) &&
	    ftruncate(file->fd, 0) < 0)
		return cannot_write(file, error);
	if (is_capture(file))
		sync_name(file);
	file->published = true;
	return 0;
}

static bool still_has_its_name(const struct output_file *file)
{
	struct stat named, own;

	return fstatat(file->place.folder, file->place.name, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
	       fstat(file->fd, &own) == 0 && is_same_file(&named, &own);
}

int output_file_close(struct output_file *file)
{
	int failure;

	if (!file->name)
		return 0;
	if (file->created && !file->published && still_has_its_name(file))
		unlinkat(file->place.folder, file->place.name, 0);
	failure = close_file(file);
	if (file->claim >= 0)
		close(file->claim);
	place_close(&file->place);
	file->name = NULL;
	return failure;
}
