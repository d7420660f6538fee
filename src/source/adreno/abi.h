/*
 * The ioctls of the msm and KGSL drivers, under the kernel's names. Distributions' headers lack the
 * newest of the first, and all of the second. The types give each word size its own layout.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

/* The rate of both drivers' timestamps. */
#define ALWAYS_ON_HZ 19200000

struct drm_version {
	int version_major, version_minor, version_patchlevel;
	size_t name_len;
	char *name;
	size_t date_len;
	char *date;
	size_t desc_len;
	char *desc;
};

enum { MSM_PIPE_3D0 = 0x10 };
enum { MSM_PARAM_CHIP_ID = 3, MSM_PARAM_MAX_FREQ = 4, MSM_PARAM_SUSPENDS = 0xa };

struct drm_msm_param {
	uint32_t pipe;
	uint32_t param;
	uint64_t value;
	uint32_t len;
	uint32_t pad;
};

enum { MSM_PERFCNTR_STREAM = 1, MSM_PERFCNTR_UPDATE = 2 };

struct drm_msm_perfcntr_config {
	uint32_t flags;
	uint32_t nr_groups;
	uint64_t groups;
	uint64_t period; /* ns */
	uint32_t bufsz_shift;
	uint32_t group_stride;
};

struct drm_msm_perfcntr_group {
	char group_name[16];
	uint32_t nr_countables;
	uint32_t pad;
	uint64_t countables;
};

/* What a stream gives. The values are in the order of the request. */
struct msm_record {
	uint64_t timestamp;
	uint32_t seqno;
	uint32_t zero;
	uint64_t values[];
};

#define DRM_IOCTL_VERSION _IOWR('d', 0x00, struct drm_version)
#define DRM_IOCTL_MSM_GET_PARAM _IOWR('d', 0x40, struct drm_msm_param)
#define DRM_IOCTL_MSM_PERFCNTR_CONFIG _IOW('d', 0x4e, struct drm_msm_perfcntr_config)

enum { KGSL_PROP_DEVICE_INFO = 1 };
enum { KGSL_GROUP_VBIF = 0xd, KGSL_GROUP_ALWAYSON = 0x1b };
enum { KGSL_MAX_READS = 100 };
#define KGSL_SLOT_FREE UINT32_MAX

struct kgsl_device_getproperty {
	uint32_t type;
	void *value;
	size_t sizebytes;
};

struct kgsl_devinfo {
	uint32_t device_id;
	uint32_t chip_id;
	uint32_t mmu_enabled;
	unsigned long gmem_gpubaseaddr;
	uint32_t gpu_id;
	size_t gmem_sizebytes;
};

struct kgsl_perfcounter_get {
	uint32_t groupid;
	uint32_t countable;
	uint32_t offset;
	uint32_t offset_hi;
	uint32_t pad;
};

struct kgsl_perfcounter_put {
	uint32_t groupid;
	uint32_t countable;
	uint32_t pad[2];
};

struct kgsl_perfcounter_query {
	uint32_t groupid;
	uint32_t *countables;
	uint32_t count;
	uint32_t max_counters;
	uint32_t pad[2];
};

struct kgsl_perfcounter_read_group {
	uint32_t groupid;
	uint32_t countable;
	uint64_t value;
};

struct kgsl_perfcounter_read {
	struct kgsl_perfcounter_read_group *reads;
	uint32_t count;
	uint32_t pad[2];
};

#define IOCTL_KGSL_DEVICE_GETPROPERTY _IOWR(9, 0x02, struct kgsl_device_getproperty)
#define IOCTL_KGSL_PERFCOUNTER_GET _IOWR(9, 0x38, struct kgsl_perfcounter_get)
#define IOCTL_KGSL_PERFCOUNTER_PUT _IOW(9, 0x39, struct kgsl_perfcounter_put)
#define IOCTL_KGSL_PERFCOUNTER_QUERY _IOWR(9, 0x3a, struct kgsl_perfcounter_query)
#define IOCTL_KGSL_PERFCOUNTER_READ _IOWR(9, 0x3b, struct kgsl_perfcounter_read)
