#include <sys/mman.h>
#include <unistd.h>

#include "source/mali_gpu/abi.h"
#include "source/mali_gpu/kbase.h"

#define MAX_PROPERTIES_SIZE (64 * KIB)
#define MAX_RING_SIZE (64 * MIB)

/* From the G615 and G715 on, a block has more words than vinstr delivers. */
enum { FIRST_WIDE_PRODUCT = 0xb000 };

/* A job manager's driver answers one of these, and a command stream front end's the other. */
static const struct front_end {
	unsigned long request;
	/* The first version whose kinstr_prfcnt has no known fault. */
	struct kbase_version kinstr;
} front_ends[] = {
	{ KBASE_VERSION_JM, { 11, 37 } },
	{ KBASE_VERSION_CSF, { 1, 17 } },
};

int kbase_map_ring(struct kbase *kbase, uint64_t size, struct error *error)
{
	void *ring = MAP_FAILED;

	errno = EFBIG;
	if (size <= MAX_RING_SIZE)
		ring = mmap(NULL, size, PROT_READ, MAP_PRIVATE, kbase->reader, 0);
	if (ring == MAP_FAILED)
		return error_errno(error, "cannot map kbase's samples");
	kbase->ring = (struct text){ ring, size };
	return 0;
}

void kbase_stop(struct mali_device *device)
{
	struct kbase *self = kbase_of(device);

	if (self->ring.data)
		munmap((void *)self->ring.data, self->ring.size);
	if (self->reader >= 0)
		close(self->reader);
	self->ring = (struct text){ 0 };
	self->reader = -1;
}

void kbase_close(struct mali_device *device)
{
	kbase_stop(device);
	close(device->fd);
	free(kbase_of(device));
}

static const struct front_end *shake_hands(int fd, struct kbase_version *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(front_ends); i++) {
		*version = (struct kbase_version){ 0 };
		if (mali_ioctl(fd, front_ends[i].request, version) == 0 && version->major)
			return &front_ends[i];
	}
	return NULL;
}

/* A GPU_ID of 64 bits has its low word's top four bits set, and its parts elsewhere. */
static uint32_t product_of(uint64_t id)
{
	if ((id >> 28 & 15) == 15)
		return (id >> 56) << 12 | (id >> 32 & 0xff);
	return id >> 16 & 0xffff;
}

/* Each is a u32 key, and a value whose size is in the key's lowest two bits. */
static void parse_properties(struct mali_device *device, struct cursor cursor)
{
	while (cursor.rest.size) {
		uint32_t key = cursor_u32(&cursor);
		uint64_t value = cursor_unsigned(&cursor, 1 << (key & 3));

		if (key >> 2 == KBASE_PROPERTY_GPU_ID)
			device->product = product_of(value);
		else if (key >> 2 == KBASE_PROPERTY_CORE_MASK)
			device->core_mask = value;
		else if (key >> 2 == KBASE_PROPERTY_L2_FEATURES)
			device->l2_features = value;
		else if (key >> 2 == KBASE_PROPERTY_SLICES)
			device->config.slices = value;
	}
}

static int read_properties(struct mali_device *device, struct error *error)
{
	char *buffer = xcalloc(1, MAX_PROPERTIES_SIZE);
	struct kbase_properties request = { (uintptr_t)buffer, MAX_PROPERTIES_SIZE };
	int size = mali_ioctl(device->fd, KBASE_GET_PROPERTIES, &request);

	if (size < 0)
		error_format_errno(error, "kbase does not say which GPU it drives");
	else
		parse_properties(device, (struct cursor){ { buffer, MIN((size_t)size,
									MAX_PROPERTIES_SIZE) } });
	free(buffer);
	return size;
}

static bool is_at_least(struct kbase_version version, struct kbase_version least)
{
	return version.major != least.major ? version.major > least.major
					    : version.minor >= least.minor;
}

struct mali_device *kbase_open(int fd, const char *path, struct error *error)
{
	struct mali_device device = { &vinstr_driver, fd };
	uint32_t flags = KBASE_CONTEXT_MONITORS;
	struct kbase_version version;
	const struct front_end *front_end = shake_hands(fd, &version);
	struct kbase *self;

	if (!front_end) {
		error_format(error, "%s tells no version; kbase before r21 is not supported", path);
		return NULL;
	}
	/* Some releases refuse the flags and count all the same. If not, a later call says so. */
	mali_ioctl(fd, KBASE_SET_FLAGS, &flags);
	if (read_properties(&device, error) < 0)
		return NULL;
	if (is_at_least(version, front_end->kinstr) || device.product >= FIRST_WIDE_PRODUCT)
		device.driver = &kinstr_driver;
	self = xcalloc(1, sizeof(*self));
	*self = (struct kbase){ device, -1 };
	return &self->device;
}
