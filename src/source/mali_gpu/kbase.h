/*
 * Arm's own driver. Its two interfaces to the counters each give a reader: a new descriptor, with a
 * ring of samples to map. Readers do not disturb each other.
 */
#pragma once

#include "source/mali_gpu/device.h"

#define KBASE_REMARK "GPU counters cover all processes; reading them may keep the GPU from sleeping"

struct kbase {
	struct mali_device device;
	int reader; /* -1 if there is none */
	struct text ring;
	size_t stride; /* of vinstr's samples, or of kinstr_prfcnt's items of metadata */
};

extern const struct mali_driver vinstr_driver, kinstr_driver;

static inline struct kbase *kbase_of(struct mali_device *device)
{
	return container_of(device, struct kbase, device);
}

int kbase_map_ring(struct kbase *kbase, uint64_t size, struct error *error);
void kbase_stop(struct mali_device *device);
void kbase_close(struct mali_device *device);
