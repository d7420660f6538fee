#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/place.h"

#define NO_ID ((id_t)-1)

enum { MAX_LINKS = 40 };

struct walk {
	struct place *place;
	int links;
	struct error *error;
};

static id_t sudo_id(const char *variable)
{
	uint64_t id;

	if (geteuid() || !text_to_u64(text_of(empty_if_null(getenv(variable))), &id))
		return NO_ID;
	return MIN(id, NO_ID);
}

void give_to_caller(int fd, const char *name)
{
	/* FAT has no owners, which is no reason to lose the data. */
	if (sudo_id("SUDO_UID") != NO_ID)
		(void)!fchownat(fd, name, sudo_id("SUDO_UID"), sudo_id("SUDO_GID"),
				AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
}

/* In a user namespace, the system's own links belong to whoever owns "/". */
static bool is_trusted(uid_t user)
{
	struct stat top;

	return !user || user == geteuid() || user == sudo_id("SUDO_UID") ||
	       (stat("/", &top) == 0 && user == top.st_uid);
}

bool place_is_planted(const struct place *place)
{
	struct stat folder;

	return place->exists && !is_trusted(place->status.st_uid) &&
	       fstat(place->folder, &folder) == 0 && (folder.st_mode & S_ISVTX) &&
	       (folder.st_mode & S_IWOTH);
}

int place_open(const struct place *place, int flags, mode_t mode)
{
	return openat(place->folder, place->name,
		      flags | O_CLOEXEC | (place->is_descriptor ? 0 : O_NOFOLLOW), mode);
}

void place_close(struct place *place)
{
	if (place->name && place->folder >= 0)
		close(place->folder);
	free(place->name);
	place->name = NULL;
}

static int with_errno(struct walk *walk)
{
	return error_set(walk->error, "%s", strerror(errno));
}

static int move_to(struct walk *walk, int folder, struct text name)
{
	if (folder < 0)
		return with_errno(walk);
	place_close(walk->place);
	*walk->place = (struct place){ folder, xasprintf("%.*s", TEXT_ARGS(name)) };
	return 0;
}

static int follow_path(struct walk *walk, struct text path);

static int follow_link(struct walk *walk, int link)
{
	struct place *place = walk->place;
	char target[PATH_MAX];
	struct statfs system;
	ssize_t size;

	if (!is_trusted(place->status.st_uid))
		return error_set(walk->error,
				 "'%s' is a link that another user (%u) owns; name its target, if "
				 "that is what you mean",
				 place->name, place->status.st_uid);
	if (++walk->links > MAX_LINKS)
		return error_set(walk->error, "%s", strerror(ELOOP));
	/* Only the kernel can follow these: their text may be "pipe:[7]". */
	place->is_descriptor = fstatfs(link, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
	if (place->is_descriptor)
		return fstatat(place->folder, place->name, &place->status, 0) ? with_errno(walk)
									      : 0;
	size = readlinkat(link, "", target, sizeof(target));
	if (size < 0)
		return with_errno(walk);
	free(place->name);
	place->name = xstrdup(".");
	return follow_path(walk, (struct text){ target, size });
}

static int step(struct walk *walk, struct text name)
{
	struct place *place = walk->place;
	int entry, result = 0;

	if (move_to(walk, place_open(place, O_PATH | O_DIRECTORY, 0), name) < 0)
		return -1;
	entry = place_open(place, O_PATH, 0);
	if (entry < 0)
		return errno == ENOENT ? 0 : with_errno(walk);
	place->exists = true;
	if (fstat(entry, &place->status) < 0)
		result = with_errno(walk);
	else if (S_ISLNK(place->status.st_mode))
		result = follow_link(walk, entry);
	close(entry);
	return result;
}

static int follow_path(struct walk *walk, struct text path)
{
	struct text name;

	if (text_starts(path, "/") &&
	    (move_to(walk, open("/", O_PATH | O_CLOEXEC), text_of(".")) < 0 ||
	     step(walk, text_of(".")) < 0))
		return -1;
	while (text_take_until(&path, '/', &name))
		if (name.size && step(walk, name) < 0)
			return -1;
	return 0;
}

int place_find(struct place *place, const char *path, struct error *error)
{
	struct walk walk = { place, 0, error };

	*place = (struct place){ AT_FDCWD, xstrdup(".") };
	return *path ? follow_path(&walk, text_of(path)) : error_set(error, "the name is empty");
}
