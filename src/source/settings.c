#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/settings.h"

#define NOTE_PREFIX "/run/socscope"

enum { VALUE_SIZE = 128 };

/* The note for /proc/a/b is /run/socscope-proc-a-b. */
static char *note_path_of(const struct root *root, const char *path)
{
	char *name = xasprintf(NOTE_PREFIX "%s", path), *real;

	for (char *slash = name + strlen(NOTE_PREFIX); (slash = strchr(slash, '/'));)
		*slash = '-';
	real = root_locate(root, name);
	free(name);
	return real;
}

static bool is_removed(int note)
{
	struct stat status;

	return fstat(note, &status) == 0 && !status.st_nlink;
}

/*
 * The last user removes the note before it unlocks, so retry if the locked file has been removed.
 */
static int join_note(const char *path)
{
	for (;;) {
		int note = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

		if (note < 0 || flock(note, LOCK_SH) < 0 || !is_removed(note))
			return note;
		close(note);
	}
}

static struct setting *hold(struct settings *settings, const struct root *root, const char *path)
{
	struct setting setting = { root };

	array_each(held, settings->held)
		if (strcmp(held->path, path) == 0)
			return held;
	setting.path = xstrdup(path);
	setting.note_path = note_path_of(root, path);
	setting.note = join_note(setting.note_path);
	if (setting.note < 0) {
		free(setting.note_path);
		setting.note_path = NULL;
		setting.note = memfd_create("setting", MFD_CLOEXEC);
	}
	arrput(settings->held, setting);
	return &arrlast(settings->held);
}

void settings_hold(struct settings *settings, const struct root *root, const char *path)
{
	hold(settings, root, path);
}

/* A note is empty, or holds the old value and a newline. */
static bool recall(const struct setting *setting, char value[VALUE_SIZE])
{
	ssize_t size = pread(setting->note, value, VALUE_SIZE, 0);

	if (size > 0)
		value[size - 1] = '\0';
	return size > 0;
}

static int remember(const struct setting *setting, const char *value)
{
	char earlier[VALUE_SIZE];

	return recall(setting, earlier) ? 0 : dprintf(setting->note, "%s\n", value);
}

int settings_change(struct settings *settings, const struct root *root, const char *path,
		    const char *value, struct error *error)
{
	const struct setting *setting = hold(settings, root, path);
	char before[VALUE_SIZE];

	if (root_read_line(root, path, before, sizeof(before)) < 0)
		return error_errno(error, "cannot read %s", path);
	if (strcmp(before, value) == 0)
		return 0;
	if (remember(setting, before) < 0)
		return error_errno(error, "cannot note the value of %s", path);
	if (root_write(root, path, value) < 0)
		return error_errno(error, "cannot write %s to %s", value, path);
	return 0;
}

/*
 * Unlock before trying the exclusive lock, so that one of two recorders that end together gets it.
 */
static bool is_last(int note)
{
	flock(note, LOCK_UN);
	return flock(note, LOCK_EX | LOCK_NB) == 0 && !is_removed(note);
}

static void release(const struct setting *setting)
{
	char before[VALUE_SIZE];

	if (setting->note_path && !is_last(setting->note))
		return;
	if (recall(setting, before))
		root_write(setting->root, setting->path, before);
	if (setting->note_path)
		unlink(setting->note_path);
}

void settings_restore(struct settings *settings)
{
	while (arrlen(settings->held)) {
		struct setting setting = arrpop(settings->held);

		release(&setting);
		close(setting.note);
		free(setting.note_path);
		free(setting.path);
	}
	arrfree(settings->held);
}
