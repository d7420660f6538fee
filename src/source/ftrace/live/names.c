#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/ftrace/live/names.h"
#include "source/tracepoints/video_nodes.h"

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
				      sees_kernel_ids(root) };
}

void names_close(struct live_names *names)
{
	if (names->root && names->threads_fd >= 0)
		close(names->threads_fd);
	buffer_free(&names->threads);
	hmfree(names->processes);
	buffer_free(&names->video_nodes);
}

void names_put_threads(struct live_names *names, struct buffer *packet)
{
	names->threads.size = 0;
	if (lseek(names->threads_fd, 0, SEEK_SET) == 0 &&
	    read_to_end(names->threads_fd, MIB, &names->threads) == 0)
		buffer_put_text(packet, buffer_text(&names->threads));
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

void names_put_processes(struct live_names *names, struct buffer *packet)
{
	struct text rest = buffer_text(&names->threads), line;
	struct thread_process *listed = NULL;
	uint64_t number;

	while (names->has_proc && text_take_line(&rest, &line)) {
		uint32_t tid = text_take_u64(&line, 10, &number) ? number : 0;
		ptrdiff_t known = hmgeti(names->processes, tid);
		uint32_t pid =
			known < 0 ? read_process(names->root, tid) : names->processes[known].value;

		hmput(listed, tid, pid);
		buffer_put_decimal(packet, tid);
		buffer_putc(packet, ' ');
		buffer_put_decimal(packet, pid);
		buffer_putc(packet, '\n');
	}
	hmfree(names->processes);
	names->processes = listed;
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

void names_put_video_nodes(struct live_names *names, struct buffer *packet)
{
	uint64_t hash = hash_video_folder(names->root);

	if (hash != names->video_folder_hash) {
		names->video_nodes.size = 0;
		video_nodes_read(names->root, &names->video_nodes);
	}
	names->video_folder_hash = hash;
	buffer_put_text(packet, buffer_text(&names->video_nodes));
}
