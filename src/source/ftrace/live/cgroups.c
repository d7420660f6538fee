#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "source/ftrace/live/cgroups.h"
#include "source/tracepoints/quotas.h"

/* The kernel counts a throttling as it ends, and a period may last a second. */
#define SPENT_FOR_NS (1100 * NS_PER_MS)
#define MIN_SCAN_PERIOD_NS (200 * NS_PER_MS)

enum { MAX_CGROUPS = 1024 };

struct cgroup_files {
	const char *top;
	const char *mark; /* a file of the top that shows this version */
	const char *quota;
	const char *period; /* NULL if it follows the quota */
	const char *threads;
};

struct cgroup {
	char *path;  /* below the top */
	int stat_fd; /* -1 unless it has a quota */
	uint64_t quota_us, period_us;
	uint64_t throttled_count;
	int64_t spent_until_ns;
};

void cgroups_open(struct cgroups *cgroups, const struct root *root)
{
	static const struct cgroup_files versions[] = {
		{ "/sys/fs/cgroup", "cgroup.controllers", "cpu.max", NULL, "cgroup.threads" },
		{ "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_quota_us", "cpu.cfs_period_us",
		  "tasks" },
	};
	char path[PATH_MAX];

	*cgroups = (struct cgroups){ root, .inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
				     .changed = true };
	for (size_t i = 0; i < ARRAY_SIZE(versions) && cgroups->inotify_fd >= 0; i++) {
		snprintf(path, sizeof(path), "%s/%s", versions[i].top, versions[i].mark);
		if (root_exists(root, path))
			cgroups->files = &versions[i];
	}
}

static void free_list(struct cgroup *list)
{
	array_each(cgroup, list) {
		if (cgroup->stat_fd >= 0)
			close(cgroup->stat_fd);
		free(cgroup->path);
	}
	arrfree(list);
}

void cgroups_close(struct cgroups *cgroups)
{
	if (cgroups->root && cgroups->inotify_fd >= 0)
		close(cgroups->inotify_fd);
	free_list(cgroups->list);
	buffer_free(&cgroups->contents);
}

static const char *file_of(const struct cgroups *cgroups, const char *cgroup, const char *name,
			   char *path)
{
	snprintf(path, PATH_MAX, "%s%s/%s", cgroups->files->top, cgroup, name);
	return path;
}

/* Empty if it cannot be read. Valid until the next call. */
static struct text read_file(struct cgroups *cgroups, const char *cgroup, const char *name)
{
	char path[PATH_MAX];

	if (root_read(cgroups->root, file_of(cgroups, cgroup, name, path), 64 * KIB,
		      &cgroups->contents) < 0)
		cgroups->contents.size = 0;
	return buffer_text(&cgroups->contents);
}

static uint64_t read_throttled_count(const struct cgroup *cgroup)
{
	char contents[512];
	ssize_t size = pread(cgroup->stat_fd, contents, sizeof(contents), 0);
	struct text rest = { contents, MAX(size, 0) };
	uint64_t count = 0;

	if (text_take_past(&rest, "nr_throttled "))
		text_take_u64(&rest, 10, &count);
	return count;
}

/* No quota reads "max" or "-1". Returns false if the CPU controller does not reach this far. */
static bool read_quota(struct cgroups *cgroups, struct cgroup *cgroup)
{
	struct text text = read_file(cgroups, cgroup->path, cgroups->files->quota);
	char path[PATH_MAX];

	if (!text_take_u64(&text, 10, &cgroup->quota_us))
		return text.size || !*cgroup->path;
	if (cgroups->files->period)
		text = read_file(cgroups, cgroup->path, cgroups->files->period);
	text = text_trim(text);
	text_take_u64(&text, 10, &cgroup->period_us);
	cgroup->stat_fd = root_open(cgroups->root, file_of(cgroups, cgroup->path, "cpu.stat", path),
				    O_RDONLY);
	return true;
}

static void add_children(struct cgroups *cgroups, const char *parent)
{
	char path[PATH_MAX];
	char *folder = root_locate(cgroups->root, file_of(cgroups, parent, "", path));
	DIR *entries;

	inotify_add_watch(cgroups->inotify_fd, folder, IN_CREATE | IN_DELETE | IN_MODIFY);
	entries = opendir(folder);
	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (entry->d_type == DT_DIR && *entry->d_name != '.' &&
		    !strchr(entry->d_name, '\n') && arrlen(cgroups->list) < MAX_CGROUPS)
			arrput(cgroups->list,
			       ((struct cgroup){ xasprintf("%s/%s", parent, entry->d_name), -1 }));
	if (entries)
		closedir(entries);
	free(folder);
}

/* A quota that has just been lifted still explains the wait that this ended. */
static void carry_over(struct cgroup *cgroup, const struct cgroup *known)
{
	cgroup->throttled_count = known->throttled_count;
	cgroup->spent_until_ns = known->spent_until_ns;
	if (cgroup->stat_fd < 0) {
		cgroup->quota_us = known->quota_us;
		cgroup->period_us = known->period_us;
	}
}

static void scan(struct cgroups *cgroups)
{
	struct cgroup *old = cgroups->list;

	cgroups->list = NULL;
	arrput(cgroups->list, ((struct cgroup){ xstrdup(""), -1 }));
	for (ptrdiff_t i = 0; i < arrlen(cgroups->list); i++)
		if (read_quota(cgroups, &cgroups->list[i]))
			add_children(cgroups, cgroups->list[i].path);
	array_each(cgroup, cgroups->list) {
		/* What was counted before the recording began is no news. */
		if (!old && cgroup->stat_fd >= 0)
			cgroup->throttled_count = read_throttled_count(cgroup);
		array_each(known, old)
			if (known->period_us && strcmp(known->path, cgroup->path) == 0)
				carry_over(cgroup, known);
	}
	free_list(old);
}

static void notice_changes(struct cgroups *cgroups)
{
	_Alignas(struct inotify_event) char events[4096];
	ssize_t size;

	while ((size = read(cgroups->inotify_fd, events, sizeof(events))) > 0) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			cgroups->changed |= !(event->mask & IN_MODIFY) || !event->len ||
					    text_starts(text_of(event->name), "cpu.") ||
					    strcmp(event->name, "cgroup.subtree_control") == 0;
			at += sizeof(*event) + event->len;
		}
	}
}

static void put_spent(struct cgroups *cgroups, const struct cgroup *spent, struct buffer *packet)
{
	buffer_printf(packet, "cgroup %" PRIu64 " %" PRIu64 " %s\n", spent->quota_us,
		      spent->period_us, *spent->path ? spent->path : "/");
	array_each(cgroup, cgroups->list) {
		struct text below = text_of(cgroup->path);

		if (text_take(&below, spent->path) && (!below.size || *below.data == '/') &&
		    packet->size < QUOTAS_MAX_THREADS * sizeof("4194304"))
			buffer_put_text(packet,
					read_file(cgroups, cgroup->path, cgroups->files->threads));
	}
}

bool cgroups_put_spent(struct cgroups *cgroups, int64_t now_ns, struct buffer *packet)
{
	if (!cgroups->files)
		return false;
	notice_changes(cgroups);
	if (cgroups->changed && now_ns >= cgroups->next_scan_ns) {
		cgroups->changed = false;
		cgroups->next_scan_ns = now_ns + MIN_SCAN_PERIOD_NS;
		scan(cgroups);
	}
	array_each(cgroup, cgroups->list) {
		uint64_t count = cgroup->stat_fd < 0 ? cgroup->throttled_count
						     : read_throttled_count(cgroup);

		if (count > cgroup->throttled_count)
			cgroup->spent_until_ns = now_ns + SPENT_FOR_NS;
		cgroup->throttled_count = count;
		if (now_ns < cgroup->spent_until_ns)
			put_spent(cgroups, cgroup, packet);
	}
	return arrlen(cgroups->list) < MAX_CGROUPS;
}
