/* kbase's newer interface, kinstr_prfcnt, whose samples are lists that say where each block is. */
#include "source/mali_gpu/abi.h"
#include "source/mali_gpu/kbase.h"

static int command(const struct kbase *kbase, uint16_t number)
{
	struct kinstr_command request = { number };

	return mali_ioctl(kbase->reader, KINSTR_COMMAND, &request);
}

static int start(struct mali_device *device, const struct mali_sample *sample, struct error *error)
{
	struct kbase *kbase = kbase_of(device);
	/* The mode, each type of block, and the end of the list. */
	struct kinstr_request requests[1 + MALI_BLOCKS + 1];
	union kinstr_setup setup = { .in = { ARRAY_SIZE(requests), sizeof(*requests),
					     (uintptr_t)requests } };

	memset(requests, 0, sizeof(requests));
	requests[0].type = KINSTR_REQUEST_MODE;
	requests[0].mode = KINSTR_MANUAL;
	for (enum mali_block block = 0; block < MALI_BLOCKS; block++) {
		requests[1 + block].type = KINSTR_REQUEST_ENABLE;
		requests[1 + block].enable.block = block;
		mali_sample_mask(sample, block, 1, requests[1 + block].enable.mask);
	}
	kbase->reader = mali_ioctl(device->fd, KBASE_KINSTR_SETUP, &setup);
	if (kbase->reader < 0 || command(kbase, KINSTR_START) < 0)
		return error_errno(error, "kbase gives no kinstr_prfcnt reader of the counters");
	kbase->stride = MAX(setup.out.item_size, sizeof(struct kinstr_metadata));
	return kbase_map_ring(kbase, setup.out.map_size, error);
}

static int add_item(const struct kbase *kbase, const struct kinstr_metadata *item,
		    struct mali_sample *sample, struct error *error)
{
	if (item->type == KINSTR_SAMPLE && item->sample.flags & KINSTR_SAMPLE_FAILED)
		return error_set(error, "the GPU did not deliver its counters, as after a reset");
	if (item->type == KINSTR_SAMPLE)
		sample->end_ns = item->sample.end_ns;
	if (item->type != KINSTR_BLOCK || item->block.type >= MALI_BLOCKS)
		return 0;
	return mali_sample_add(sample, item->block.type,
			       text_after(kbase->ring, item->block.offset), sizeof(uint64_t),
			       error);
}

static int add_items(const struct kbase *kbase, struct text list, struct mali_sample *sample,
		     struct error *error)
{
	struct kinstr_metadata item;

	for (; list.size >= sizeof(item); list = text_after(list, kbase->stride)) {
		memcpy(&item, list.data, sizeof(item));
		if (item.type == KINSTR_END)
			return 0;
		if (add_item(kbase, &item, sample, error) < 0)
			return -1;
	}
	return error_set(error, "a sample of kbase's runs past the end of its ring");
}

static int take_sample(struct mali_device *device, struct mali_sample *sample, struct error *error)
{
	struct kbase *kbase = kbase_of(device);
	struct kinstr_access access = { 0 };
	int result;

	if (command(kbase, KINSTR_SAMPLE_NOW) < 0 ||
	    mali_ioctl(kbase->reader, KINSTR_GET, &access) < 0)
		return error_errno(error, "cannot read kbase's counters");
	result = add_items(kbase, text_after(kbase->ring, MIN(access.offset, kbase->ring.size)),
			   sample, error);
	mali_ioctl(kbase->reader, KINSTR_PUT, &access);
	return result;
}

const struct mali_driver kinstr_driver = {
	.name = "kbase (kinstr_prfcnt)",
	.remark = KBASE_REMARK,
	.start = start,
	.sample = take_sample,
	.stop = kbase_stop,
	.close = kbase_close,
};
