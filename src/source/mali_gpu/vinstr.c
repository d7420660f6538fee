/* kbase's older interface, whose samples have the raw layout. */
#include "source/mali_gpu/abi.h"
#include "source/mali_gpu/kbase.h"

/* Each sample is read as soon as it is taken. */
enum { BUFFERS = 2, WORDS_PER_BIT = 4 };

static uint32_t mask_of(const struct mali_sample *sample, enum mali_block block)
{
	uint64_t mask[2];

	mali_sample_mask(sample, block, WORDS_PER_BIT, mask);
	return mask[0];
}

static int start(struct mali_device *device, const struct mali_sample *sample, struct error *error)
{
	struct kbase *kbase = kbase_of(device);
	struct vinstr_setup setup = {
		.buffers = BUFFERS,
		.front_end = mask_of(sample, MALI_FRONT_END),
		.core = mask_of(sample, MALI_CORE),
		.tiler = mask_of(sample, MALI_TILER),
		.memory = mask_of(sample, MALI_MEMORY),
	};
	uint32_t size = 0;

	kbase->reader = mali_ioctl(device->fd, KBASE_VINSTR_SETUP, &setup);
	if (kbase->reader < 0 || mali_ioctl(kbase->reader, VINSTR_BUFFER_SIZE, &size) < 0)
		return error_errno(error, "kbase gives no vinstr reader of the counters");
	kbase->stride = size;
	return kbase_map_ring(kbase, (uint64_t)BUFFERS * size, error);
}

static int take_sample(struct mali_device *device, struct mali_sample *sample, struct error *error)
{
	struct kbase *kbase = kbase_of(device);
	struct vinstr_buffer buffer = { 0 };
	struct text dump;
	int result;

	if (mali_ioctl(kbase->reader, VINSTR_DUMP, NULL) < 0 ||
	    mali_ioctl(kbase->reader, VINSTR_GET, &buffer) < 0)
		return error_errno(error, "cannot read kbase's counters");
	sample->end_ns = buffer.end_ns;
	dump = text_after(kbase->ring, MIN(buffer.index, BUFFERS) * kbase->stride);
	result = mali_sample_add_raw(sample, text_head(dump, kbase->stride), device->config.slices,
				     device->core_mask, error);
	mali_ioctl(kbase->reader, VINSTR_PUT, &buffer);
	return result;
}

const struct mali_driver vinstr_driver = {
	.name = "kbase (vinstr)",
	.remark = KBASE_REMARK,
	.start = start,
	.sample = take_sample,
	.stop = kbase_stop,
	.close = kbase_close,
};
