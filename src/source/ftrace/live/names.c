#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/ftrace/live/names.h"
#include "source/tracepoints/video_nodes.h"

#define SHORTEST_PAUSE_NS (50 * NS_PER_MS)
/* The kernel notes a thread's name only when that leaves its CPU, which may be long after. */
#define UNSETTLED_NS (500 * NS_PER_MS)
#define LONGEST_PAUSE_NS (5 * NS_PER_S)

enum { TID_OFFSET = 4 }; /* of common_pid, in every event */

/* The trace has the ids of the first namespace. Only there is thread 2 the kernel's kthreadd. */
static bool sees_kernel_ids(const struct root *root)
{
	char name[THREAD_NAME_SIZE];

	return root_read_line(root, "/proc/2/comm", name, sizeof(name)) == 0 &&
	       strcmp(name, "kthreadd") == 0;
}

void names_open(struct live_names *names, const struct root *root, const struct tracefs *top)
{
	*names = (struct live_names){ root, tracefs_open_file(top, "saved_cmdlines", O_RDONLY),
				      root_open(root, "/sys/kernel/uevent_seqnum", O_RDONLY),
				      sees_kernel_ids(root) };
}

void names_close(struct live_names *names)
{
	if (names->root && names->threads_fd >= 0)
		close(names->threads_fd);
	if (names->root && names->uevents_fd >= 0)
		close(names->uevents_fd);
	buffer_free(&names->threads);
	buffer_free(&names->processes);
	buffer_free(&names->reading);
	hmfree(names->listed);
	buffer_free(&names->video_nodes);
}

static bool is_listed(struct live_names *names, uint32_t tid)
{
	uint32_t *recent = &names->recent[tid % NAMES_RECENT];

	if (!tid || *recent == tid)
		return true;
	if (hmgeti(names->listed, tid) < 0)
		return false;
	*recent = tid;
	return true;
}

void names_see_page(struct live_names *names, struct page page)
{
	names->stale |= !names->rename_type || page.after_loss;
	for (struct text event; !names->stale && page_next(&page, &event);)
		names->stale = event.size < TID_OFFSET + sizeof(uint32_t) ||
			       load_u16(event.data) == names->rename_type ||
			       !is_listed(names, load_u32(event.data + TID_OFFSET));
}

void names_doubt(struct live_names *names)
{
	names->read_ns = 0;
	names->stale = true;
}

/* 0 if the thread has gone. The kernel's own table, saved_tgids, is slow to read. */
static uint32_t read_process(const struct root *root, uint32_t tid)
{
	char path[32], head[256];
	struct text rest = { head };
	uint64_t pid = 0;
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/status", tid);
	fd = root_open(root, path, O_RDONLY);
	if (fd < 0)
		return 0;
	size = read(fd, head, sizeof(head));
	close(fd);
	rest.size = MAX(size, 0);
	if (text_take_past(&rest, "\nTgid:\t"))
		text_take_u64(&rest, 10, &pid);
	return pid;
}

static void list_processes(struct live_names *names)
{
	struct buffer *packet = &names->processes;
	struct text rest = buffer_text(&names->threads), line;
	struct thread_process *listed = NULL;
	uint64_t number;

	packet->size = 0;
	while (text_take_line(&rest, &line)) {
		uint32_t tid = text_take_u64(&line, 10, &number) ? number : 0;
		ptrdiff_t known = hmgeti(names->listed, tid);
		uint32_t pid = known >= 0	 ? names->listed[known].value
			       : names->has_proc ? read_process(names->root, tid)
						 : 0;

		hmput(listed, tid, pid);
		if (!names->has_proc)
			continue;
		buffer_put_decimal(packet, tid);
		buffer_putc(packet, ' ');
		buffer_put_decimal(packet, pid);
		buffer_putc(packet, '\n');
	}
	hmfree(names->listed);
	names->listed = listed;
	memset(names->recent, 0, sizeof(names->recent));
}

/* A node that is made anew has a new inode, even under an old name. */
static uint64_t hash_video_folder(const struct root *root)
{
	char *path = root_locate(root, "/sys/class/video4linux");
	DIR *folder = opendir(path);
	uint64_t hash = 0;

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		hash = hash * 1000003 + entry->d_ino;
	if (folder)
		closedir(folder);
	free(path);
	return hash;
}

static bool has_uevent(struct live_names *names)
{
	char count[sizeof(names->uevents)] = "";
	bool known = pread(names->uevents_fd, count, sizeof(count), 0) > 0;
	bool same = memcmp(count, names->uevents, sizeof(count)) == 0;

	memcpy(names->uevents, count, sizeof(count));
	return !known || !same;
}

static bool refresh_video_nodes(struct live_names *names)
{
	uint64_t hash = hash_video_folder(names->root);

	if (hash == names->video_folder_hash)
		return false;
	names->video_folder_hash = hash;
	names->video_nodes.size = 0;
	video_nodes_read(names->root, &names->video_nodes);
	return true;
}

static bool refresh_threads(struct live_names *names)
{
	struct buffer former = names->threads;

	names->reading.size = 0;
	if (lseek(names->threads_fd, 0, SEEK_SET) != 0 ||
	    read_to_end(names->threads_fd, MIB, &names->reading) < 0 ||
	    text_same(buffer_text(&names->reading), buffer_text(&former)))
		return false;
	names->threads = names->reading;
	names->reading = former;
	list_processes(names);
	return true;
}

bool names_refresh(struct live_names *names, int64_t now_ns)
{
	bool changed = false;

	if (now_ns - names->read_ns < SHORTEST_PAUSE_NS)
		return false;
	if (has_uevent(names))
		changed = refresh_video_nodes(names);
	if (names->stale)
		names->unsettled_until_ns = now_ns + UNSETTLED_NS;
	if (now_ns >= names->unsettled_until_ns && now_ns - names->read_ns < LONGEST_PAUSE_NS)
		return changed;
	names->read_ns = now_ns;
	names->stale = false;
	return refresh_threads(names) || changed;
}
