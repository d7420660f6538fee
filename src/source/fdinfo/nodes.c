#include <stdio.h>
#include <unistd.h>

#include "source/fdinfo/nodes.h"

int nodes_watch(const struct root *root, uint32_t events)
{
	int fd = *root->prefix ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	bool graphics = inotify_add_watch(fd, "/dev/dri", events) >= 0;
	bool accelerators = inotify_add_watch(fd, "/dev/accel", events) >= 0;

	if (graphics || accelerators)
		return fd;
	close(fd);
	return -1;
}

bool nodes_take_events(int watch)
{
	char events[4 * KIB] __attribute__((aligned(__alignof__(struct inotify_event))));
	bool happened = false;

	for (ssize_t size; (size = read(watch, events, sizeof(events))) > 0;) {
		for (const char *at = events; at < events + size;) {
			const struct inotify_event *event = (const void *)at;

			/* Listing the folder is no use of a device. */
			happened |= !(event->mask & IN_ISDIR);
			at += sizeof(*event) + event->len;
		}
	}
	return happened;
}

/* A device has several nodes. sysfs links each of them to the same device name. */
void node_name_device(const struct root *root, uint32_t pid, uint32_t fd, char *name, size_t size)
{
	char path[320], node[256], device[256];

	snprintf(path, sizeof(path), "/proc/%u/fd/%u", pid, fd);
	if (root_readlink(root, path, node, sizeof(node)) < 0)
		return;
	snprintf(path, sizeof(path), "/sys/class/%s/%s/device",
		 strstr(node, "/accel/") ? "accel" : "drm", basename(node));
	if (root_readlink(root, path, device, sizeof(device)) == 0)
		text_copy(text_of(basename(device)), name, size);
}
