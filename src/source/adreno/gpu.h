/* An Adreno GPU, behind either of its two kernel drivers. */
#pragma once

#include <errno.h>
#include <sys/ioctl.h>

#include "catalog/block.h"
#include "source/source.h"

#define ADRENO_NAME "adreno"

struct gpu_meter;

struct countable {
	const char *name;
	const struct block *group;
	uint32_t code;
	bool shared; /* a slot counts it already, so it needs no free one */
};

/* A driver's own state embeds this as its first member. */
struct gpu {
	const struct gpu_driver *driver;
	const struct root *root;
	int fd;
	int stream_fd; /* readable when there is something to read; -1 if there is no stream */
	uint32_t chip_id;
	uint64_t peak_hz; /* 0 if unknown */
	const char *chip; /* the generation whose tables it uses: "A7XX" */
};

struct gpu_driver {
	const char *name;
	const char *remark; /* what users should know about its counts */
	/* The kernel takes the samples, of an awake GPU only. Otherwise each read takes one. */
	bool streams;

	/* Returns NULL with the cause in `probe`, which it leaves alone if there is no device. */
	struct gpu *(*open)(const struct root *root, struct probe *probe);
	/* Whether it will count. Only `enable` lets it change a setting, until it is closed. */
	bool (*prepare)(struct gpu *gpu, bool enable, struct probe *probe);
	/*
	 * Returns how many of a group's slots can be had, or -1. It need not look for more than the
	 * countables of that group in `wanted`, an stb_ds array, and marks those that are shared.
	 */
	int (*find_room)(struct gpu *gpu, const struct block *group, struct countable *wanted,
			 struct error *error);
	/*
	 * Counts these from now on, in place of the last ones. Unless it streams, the first `kept`
	 * were there before and go on undisturbed. A stream takes a sample every `period_ns`.
	 */
	int (*select)(struct gpu *gpu, const struct countable *countables, size_t count,
		      size_t kept, int64_t period_ns, struct error *error);
	/* Gives the meter what is new. */
	int (*read)(struct gpu *gpu, struct gpu_meter *meter, struct error *error);
	void (*close)(struct gpu *gpu);
};

extern const struct gpu_driver msm_driver, kgsl_driver;

/* Whether the GPU is KGSL's, which wakes it for each reading, and also when it is first opened. */
bool kgsl_is_present(const struct root *root);

/* Finds the GPU and adds its countables and metrics to the catalog; or says why not in `probe`. */
struct gpu *gpu_open(const struct context *context, struct probe *probe);
void gpu_close(struct gpu *gpu);

/* ioctl(), again if a signal interrupts it. */
static inline int gpu_ioctl(const struct gpu *gpu, unsigned long request, void *argument)
{
	int result;

	do
		result = ioctl(gpu->fd, request, argument);
	while (result < 0 && errno == EINTR);
	return result;
}
