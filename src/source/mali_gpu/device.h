/* A Mali GPU's device file, and what each of its kernel drivers does with it. */
#pragma once

#include <errno.h>
#include <sys/ioctl.h>

#include "source/mali_gpu/sample.h"
#include "source/settings.h"
#include "source/source.h"

/* A driver's own state embeds this as its first member. */
struct mali_device {
	const struct mali_driver *driver;
	int fd;
	uint32_t product; /* 0x7212 */
	uint64_t core_mask;
	uint32_t l2_features;
	struct mali_config config; /* of which the driver fills in `slices` */
};

/* From `start` on, these may block, and they use nothing but the device. */
struct mali_driver {
	const char *name;
	const char *remark; /* what users should know about its counts */

	/* Whether it will count; may be NULL. Only `enable` lets it change a setting. */
	bool (*prepare)(const struct root *root, struct settings *settings, bool enable,
			struct probe *probe);
	/* Counts at least the sample's words from now on. After a failure it needs a `stop` too. */
	int (*start)(struct mali_device *device, const struct mali_sample *sample,
		     struct error *error);
	/* Adds to the sample's sums, and sets its time. */
	int (*sample)(struct mali_device *device, struct mali_sample *sample, struct error *error);
	void (*stop)(struct mali_device *device);
	void (*close)(struct mali_device *device);
};

/* Each takes over the open file at that path, or leaves it and fails. */
struct mali_device *panfrost_open(int fd, const char *path, struct error *error);
struct mali_device *kbase_open(int fd, const char *path, struct error *error);

/* ioctl(), again if a signal interrupts it. */
static inline int mali_ioctl(int fd, unsigned long request, void *argument)
{
	int result;

	do
		result = ioctl(fd, request, argument);
	while (result < 0 && errno == EINTR);
	return result;
}
