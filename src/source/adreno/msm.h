/* What the two halves of the mainline driver's code share. */
#pragma once

#include "source/adreno/abi.h"
#include "source/adreno/gpu.h"

/* Reads the records of one stream. */
struct msm_reader {
	/* stb_ds arrays, with an element for each value of a record. */
	size_t *places; /* where a snapshot has it */
	uint64_t *values;
	int64_t period_ns;
	struct buffer bytes; /* read but not yet used, since a record may come in pieces */

	bool started;
	uint32_t seqno;
	uint64_t suspends; /* of the driver's count, those that are accounted for */
	int64_t device_ns;
	int64_t offset_ns; /* from the GPU's clock to CLOCK_MONOTONIC */
	int64_t heard_ns;  /* when the stream opened, or last gave a record */
};

static inline size_t msm_record_size(size_t values)
{
	return sizeof(struct msm_record) + values * sizeof(uint64_t);
}

static inline int msm_get_param(const struct gpu *gpu, uint32_t param, uint64_t *value)
{
	struct drm_msm_param request = { MSM_PIPE_3D0, param };

	if (gpu_ioctl(gpu, DRM_IOCTL_MSM_GET_PARAM, &request) < 0)
		return -1;
	*value = request.value;
	return 0;
}

/* Before a stream opens. The caller has set `places`. */
void msm_reader_start(struct msm_reader *reader, const struct gpu *gpu, int64_t period_ns);
int msm_reader_drain(struct msm_reader *reader, const struct gpu *gpu, struct gpu_meter *meter,
		     struct error *error);
void msm_reader_free(struct msm_reader *reader);
