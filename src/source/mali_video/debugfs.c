#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/mali_video/debugfs.h"
#include "source/mali_video/mali_video.h"
#include "source/mali_video/meters.h"

#define DEBUGFS "/sys/kernel/debug"
#define RING "drain/ram0/msg"
#define MESSAGES "group/firmware_interface"
#define MARKERS "group/session"
#define REPORTS "group/perf"
#define DRIVER_SIGNS "{/dev/mv500,/sys/module/amvx,/sys/module/amvx_if}"

enum { SEVERITY_INFO = 3, PERF_REPORTS = 1 };

static const struct log_home homes[] = {
	{ DRIVER_MV500, DEBUGFS "/mve" },
	{ DRIVER_MVX, DEBUGFS "/amvx/log" },
	{ DRIVER_MVX, DEBUGFS "/amvx_if/log" },
};

struct home_path {
	char text[128];
};

static struct home_path path_in(const struct log_home *home, const char *folder, const char *file)
{
	struct home_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s%s", home->path, folder, file);
	return path;
}

const struct log_home *log_home_find(const struct root *root)
{
	for (size_t i = 0; i < ARRAY_SIZE(homes); i++)
		if (root_exists(root, path_in(&homes[i], RING, "").text))
			return &homes[i];
	return NULL;
}

/* Not mv500's `pipe`, which blocks even with O_NONBLOCK. */
int log_home_open(const struct root *root, const struct log_home *home)
{
	return root_open(root, path_in(home, RING, "").text, O_RDONLY | O_NONBLOCK);
}

/* -1 if the switch cannot be read. */
static long read_number(const struct root *root, const char *path)
{
	char line[32];

	return root_read_line(root, path, line, sizeof(line)) < 0 ? -1 : strtol(line, NULL, 0);
}

static bool group_is_on(const struct root *root, const struct log_home *home, const char *group)
{
	long severity = read_number(root, path_in(home, group, "/severity").text);
	char drain[32];

	if (root_read_line(root, path_in(home, group, "/drain").text, drain, sizeof(drain)) == 0 &&
	    strcmp(drain, "ram0") != 0)
		return false;
	return severity < 0 || severity >= SEVERITY_INFO;
}

bool log_home_is_on(const struct root *root, const struct log_home *home)
{
	return group_is_on(root, home, MESSAGES);
}

/* If the driver has no switch for frame reports, the application decides whether there are any. */
unsigned log_home_signs(const struct root *root, const struct log_home *home)
{
	bool reports = read_number(root, path_in(home, REPORTS, "/enable").text) & PERF_REPORTS;

	return (group_is_on(root, home, MARKERS) ? SIGN_MARKER : 0) |
	       (reports ? SIGN_REPORT | SIGN_FULL_REPORT : 0);
}

/* Set the drain first, so that the extra text does not flood the console. */
static int enable_group(const struct root *root, const struct log_home *home, const char *group,
			struct settings *settings, struct error *error)
{
	struct home_path severity = path_in(home, group, "/severity");

	if (!root_exists(root, severity.text))
		return 0;
	if (settings_change(settings, root, path_in(home, group, "/drain").text, "ram0", error) < 0)
		return -1;
	settings_hold(settings, root, severity.text);
	if (read_number(root, severity.text) >= SEVERITY_INFO)
		return 0;
	return settings_change(settings, root, severity.text, "3", error);
}

int log_home_enable(const struct root *root, const struct log_home *home, struct settings *settings,
		    struct error *error)
{
	struct home_path reports = path_in(home, REPORTS, "/enable");
	long bits = read_number(root, reports.text);
	char value[24];

	if (enable_group(root, home, MESSAGES, settings, error) < 0 ||
	    enable_group(root, home, MARKERS, settings, error) < 0)
		return -1;
	/* Only some trees have this switch. Its other bit is not ours to clear. */
	if (bits < 0)
		return 0;
	snprintf(value, sizeof(value), "%ld", bits | PERF_REPORTS);
	return settings_change(settings, root, reports.text, value, error);
}

static void probe_without_log(const struct root *root, struct probe *probe)
{
	char **signs = root_glob(root, DRIVER_SIGNS);

	if (!signs) {
		probe_set(probe, PROBE_ABSENT, "no mv500 or amvx video driver is loaded");
	} else if (!root_exists(root, DEBUGFS "/.") && errno == EACCES) {
		probe_set(probe, PROBE_BLOCKED, "cannot enter " DEBUGFS ": %s", strerror(EACCES));
		probe_remedy(probe, "run as root");
	} else {
		probe_set(probe, PROBE_BLOCKED, "%s is there, but its log is not in " DEBUGFS,
			  signs[0]);
		probe_remedy(probe, "mount -t debugfs none " DEBUGFS);
	}
	paths_free(signs);
}

void mali_video_probe(const struct context *context, struct probe *probe)
{
	const struct root *root = &context->root;
	const struct log_home *home = log_home_find(root);
	int fd;

	if (!home) {
		probe_without_log(root, probe);
		return;
	}
	fd = log_home_open(root, home);
	if (fd < 0) {
		probe_set(probe, PROBE_BLOCKED, "cannot read %s/" RING ": %s", home->path,
			  strerror(errno));
		probe_remedy(probe, "run as root");
		return;
	}
	close(fd);
	if (log_home_is_on(root, home)) {
		probe_set(probe, PROBE_WORKS, "firmware log in %s", home->path);
		return;
	}
	probe_set(probe, PROBE_BLOCKED, "the firmware's messages are not being logged");
	probe_remedy(probe, "add --enable, or set drain to ram0 and severity to 3 in %s/" MESSAGES,
		     home->path);
}
