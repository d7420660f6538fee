#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/settings.h"

/* The second is for a user or a confined service that cannot write to /run. */
static const char *const note_prefixes[] = { "/run/socscope", "/dev/shm/socscope.setting" };

#define MAX_NOTE_SIZE (16 * KIB)

/* The note for /proc/a/b is /run/socscope-proc-a-b. */
static char *note_path_of(const struct root *root, const char *prefix, const char *path)
{
	char *name = xasprintf("%s%s%s", root->prefix, prefix, path);

	for (char *slash = name + strlen(name) - strlen(path); (slash = strchr(slash, '/'));)
		*slash = '-';
	return name;
}

/* A note says what to write where, so another user's must not be believed. */
static int open_note(const char *path, int flags)
{
	int note =
		open(path, flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat status;

	if (note < 0 || (fstat(note, &status) == 0 && S_ISREG(status.st_mode) &&
			 status.st_uid == geteuid() && status.st_nlink <= 1))
		return note;
	close(note);
	return -1;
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
		int note = open_note(path, O_CREAT);

		if (note < 0 || flock(note, LOCK_SH) < 0 || !is_removed(note))
			return note;
		close(note);
	}
}

static struct setting *hold(struct settings *settings, const struct root *root, const char *path)
{
	struct setting setting = { root, .note = -1 };

	array_each(held, settings->held)
		if (strcmp(held->path, path) == 0)
			return held;
	setting.path = xstrdup(path);
	for (size_t i = 0; i < ARRAY_SIZE(note_prefixes) && setting.note < 0; i++) {
		free(setting.note_path);
		setting.note_path = note_path_of(root, note_prefixes[i], path);
		setting.note = join_note(setting.note_path);
	}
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

/*
 * A note is empty, or holds the old value, the setting's path, and each value that it was given
 * since. Each ends in a NUL, as a value may have several lines.
 */
static bool recall(int note, struct setting_change *change)
{
	char contents[MAX_NOTE_SIZE];
	ssize_t size = pread(note, contents, sizeof(contents), 0);
	struct text rest = { contents, MAX(size, 0) }, before, path, value;

	if (!text_take_until(&rest, '\0', &before) || !text_take_until(&rest, '\0', &path))
		return false;
	text_copy(before, change->before, sizeof(change->before));
	text_copy(path, change->path, sizeof(change->path));
	*change->now = '\0';
	while (text_take_until(&rest, '\0', &value))
		text_copy(value, change->now, sizeof(change->now));
	return true;
}

static int note_value(const struct setting *setting, const char *value)
{
	return write_all(setting->note, (struct text){ value, strlen(value) + 1 });
}

/* In one write, since two recorders may start together. */
static int remember(const struct setting *setting, const char *value)
{
	struct setting_change earlier;

	if (recall(setting->note, &earlier))
		return 0;
	return dprintf(setting->note, "%s%c%s%c", value, '\0', setting->path, '\0');
}

/* Of a list of choices, as in "a [b] c", the value is the one in brackets. */
static int read_value(const struct root *root, const char *path, char value[SETTING_VALUE_SIZE])
{
	char line[SETTING_VALUE_SIZE];
	struct text rest, chosen;

	if (root_read_line(root, path, line, sizeof(line)) < 0)
		return -1;
	rest = chosen = text_of(line);
	if (text_take_past(&rest, "[") && text_find(rest, "]"))
		text_take_until(&rest, ']', &chosen);
	text_copy(chosen, value, SETTING_VALUE_SIZE);
	return 0;
}

int settings_change(struct settings *settings, const struct root *root, const char *path,
		    const char *value, struct error *error)
{
	const struct setting *setting = hold(settings, root, path);
	char before[SETTING_VALUE_SIZE], after[SETTING_VALUE_SIZE];

	if (read_value(root, path, before) < 0)
		return error_errno(error, "cannot read %s", path);
	if (strcmp(before, value) == 0)
		return 0;
	if (remember(setting, before) < 0)
		return error_errno(error, "cannot note the value of %s", path);
	if (root_write(root, path, value) < 0)
		return error_errno(error, "cannot write %s to %s", value, path);
	/* A driver may spell the value in its own way. */
	if (read_value(root, path, after) == 0)
		note_value(setting, after);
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
	struct setting_change change;

	if (setting->note_path && !is_last(setting->note))
		return;
	if (recall(setting->note, &change))
		root_write(setting->root, setting->path, change.before);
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

/* A tree for --root may come from anyone, and its notes and links must not lead out of it. */
static bool is_setting(const struct root *root, const char *path)
{
	char *top = realpath(*root->prefix ? root->prefix : "/", NULL);
	char *named = root_locate(root, path), *real = realpath(named, NULL);
	struct text rest = text_of(empty_if_null(real));
	bool inside = top && text_take(&rest, strcmp(top, "/") == 0 ? "" : top);

	inside = inside && (text_starts(rest, "/sys/") || text_starts(rest, "/proc/"));
	free(top);
	free(named);
	free(real);
	return inside;
}

/* A value that somebody has set since is theirs. */
static bool still_stands(const struct root *root, struct setting_change *change)
{
	char now[SETTING_VALUE_SIZE];

	if (!is_setting(root, change->path) || read_value(root, change->path, now) < 0 ||
	    strcmp(now, change->before) == 0 || (*change->now && strcmp(now, change->now) != 0))
		return false;
	memcpy(change->now, now, sizeof(now));
	return true;
}

static void examine_note(const struct root *root, const char *note_path, bool put_back,
			 struct setting_change **changes)
{
	struct setting_change change = { 0 };
	int note = open_note(note_path, 0);

	if (note < 0)
		return;
	if (is_last(note)) {
		if (recall(note, &change) && still_stands(root, &change)) {
			if (put_back && root_write(root, change.path, change.before) < 0)
				change.failure = errno;
			arrput(*changes, change);
		}
		if (put_back && !change.failure)
			unlink(note_path);
	}
	close(note);
}

struct setting_change *settings_left_behind(const struct root *root, bool put_back)
{
	const struct root unobserved = { root->prefix }; /* a bundle has no use for notes */
	struct setting_change *changes = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(note_prefixes); i++) {
		char *pattern = xasprintf("%s-{sys,proc}-*", note_prefixes[i]);
		char **names = root_glob(&unobserved, pattern);

		array_each(name, names) {
			char *note_path = root_locate(&unobserved, *name);

			examine_note(&unobserved, note_path, put_back, &changes);
			free(note_path);
		}
		paths_free(names);
		free(pattern);
	}
	return changes;
}
