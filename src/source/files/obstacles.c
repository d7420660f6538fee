/* Finds out why a gauge's file cannot be read, and what the user can do about it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "source/files/files.h"
#include "source/settings.h"

#define DEBUGFS "/sys/kernel/debug"
#define AS_ROOT "run socscope as root"

const char *gauge_explanation(struct gauges *gauges, const struct gauge *gauge)
{
	if (!gauge->reason || !gauge->remedy)
		return gauge->reason;
	return arena_printf(&gauges->arena, "%s; %s", gauge->reason, gauge->remedy);
}

/* 0, or why the file cannot be read. Nothing is opened, since even that may block. */
static int access_error(const struct root *root, const char *path)
{
	char *real = root_locate(root, path);
	int number = faccessat(AT_FDCWD, real, R_OK, AT_EACCESS) < 0 ? errno : 0;

	free(real);
	return number;
}

static bool debugfs_is_empty(const struct root *root)
{
	char *real = root_locate(root, DEBUGFS);
	struct statfs status;
	bool empty = statfs(real, &status) == 0 && status.f_type == SYSFS_MAGIC;

	free(real);
	return empty;
}

void gauge_explain_absence(struct gauges *gauges, struct gauge *gauge, const struct root *root)
{
	const char *path = gauge->paths[0];
	bool in_debugfs = text_starts(text_of(path), DEBUGFS "/");

	if (in_debugfs && debugfs_is_empty(root)) {
		gauge->reason = "debugfs is not mounted";
		gauge->remedy = "as root, run 'mount -t debugfs none " DEBUGFS "'";
	} else if (in_debugfs && access_error(root, DEBUGFS) == EACCES) {
		gauge->reason = "only root may read " DEBUGFS;
		gauge->remedy = AS_ROOT;
	} else {
		gauge->reason = arena_printf(&gauges->arena, "there is no %s", path);
		gauge->remedy = gauge->rule->if_missing;
	}
}

/* A plain file in a tree that --root names has no device behind it. */
static bool is_copy(const struct root *root, const char *path)
{
	char *real = root_locate(root, path);
	struct statfs system;
	struct stat file;
	bool copy = *root->prefix && stat(real, &file) == 0 && S_ISREG(file.st_mode) &&
		    statfs(real, &system) == 0 && system.f_type != DEBUGFS_MAGIC &&
		    system.f_type != SYSFS_MAGIC && system.f_type != PROC_SUPER_MAGIC &&
		    system.f_type != FUSE_SUPER_MAGIC;

	free(real);
	return copy;
}

static void check_access(struct gauges *gauges, struct gauge *gauge, const struct root *root)
{
	int number = access_error(root, gauge->paths[0]);

	if (!number)
		return;
	gauge->reason = arena_printf(&gauges->arena, "cannot read %s: %s", gauge->paths[0],
				     strerror(number));
	gauge->remedy = number == EACCES ? AS_ROOT : NULL;
}

static void check_switch(struct gauges *gauges, struct gauge *gauge, const struct root *root,
			 const struct file_switch *wanted, struct settings *settings)
{
	const char *path = gauge_resolve(gauges, gauge, root, wanted->path);
	struct error error;
	char now[64];

	if (path && settings)
		settings_hold(settings, root, path);
	if (!path || root_read_line(root, path, now, sizeof(now)) < 0 ||
	    strcmp(now, wanted->value) == 0 || globs_match(wanted->accepted, text_of(now)))
		return;
	if (!settings) {
		gauge->reason = arena_printf(&gauges->arena, "%s is %s", path, now);
		gauge->remedy = arena_printf(&gauges->arena,
					     "as root, add --enable or write %s to that file",
					     wanted->value);
	} else if (settings_change(settings, root, path, wanted->value, &error) < 0) {
		gauge->remedy = errno == EACCES || errno == EPERM ? AS_ROOT : NULL;
		gauge->reason = arena_string(&gauges->arena, error.text);
	}
}

void gauge_admit(struct gauges *gauges, struct gauge *gauge, const struct root *root, bool named,
		 struct settings *settings)
{
	const struct file_rule *rule = gauge->rule;

	if (!gauge->reason)
		check_access(gauges, gauge, root);
	if (!gauge->reason && rule->disturbs && !named && !is_copy(root, gauge->paths[0])) {
		gauge->reason = arena_printf(&gauges->arena, "not read, since each read %s",
					     rule->disturbs);
		gauge->remedy = arena_printf(&gauges->arena, "ask for it with -e %s", gauge->name);
	}
	for (const struct file_switch *each = rule->switches; each->path && !gauge->reason; each++)
		check_switch(gauges, gauge, root, each, settings);
}
