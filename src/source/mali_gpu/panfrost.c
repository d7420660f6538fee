/* The mainline driver, which gives all counters to one open file, behind a module parameter. */
#include <fcntl.h>
#include <unistd.h>

#include "source/mali_gpu/abi.h"
#include "source/mali_gpu/device.h"

#define SWITCH "/sys/module/panfrost/parameters/unstable_ioctls"
#define SWITCHED_OFF "panfrost's counters are switched off"
#define SWITCH_REMEDY                                                                              \
	"add --enable as root, or write Y to " SWITCH "; either taints the kernel until it "       \
	"reboots"

struct panfrost {
	struct mali_device device;
	char *path;
	/* The ioctl takes no length, so there is room for the largest GPU. */
	char dump[MALI_RAW_MAX_BLOCKS * MALI_RAW_BLOCK_SIZE];
};

static bool prepare(const struct root *root, struct settings *settings, bool enable,
		    struct probe *probe)
{
	struct error error;
	char state[8] = "";
	bool hidden;

	if (settings)
		settings_hold(settings, root, SWITCH);
	hidden = root_read_line(root, SWITCH, state, sizeof(state)) < 0 && errno == EACCES;
	/* Only root can read the switch, but anyone can count once it is on: so others just try. */
	if (strcmp(state, "Y") == 0 || (hidden && settings))
		return true;
	if (!enable) {
		probe_set(probe, PROBE_BLOCKED, "%s",
			  hidden ? "only root can see whether panfrost's counters are on"
				 : SWITCHED_OFF);
		probe_remedy(probe, SWITCH_REMEDY);
		return false;
	}
	if (settings_change(settings, root, SWITCH, "Y", &error) == 0)
		return true;
	probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	probe_remedy(probe, "that takes root, and a kernel that is not locked down");
	return false;
}

static int explain(struct error *error, const char *action)
{
	switch (errno) {
	case ENOSYS:
		return error_set(error, SWITCHED_OFF "; " SWITCH_REMEDY);
	case EBUSY:
		return error_set(
			error, "another program holds the GPU's counters, and panfrost allows one "
			       "reader; stop the other profiler");
	case ETIMEDOUT:
		return error_set(error, "the GPU did not deliver its counters, as after a reset");
	default:
		return error_errno(error, "cannot %s panfrost's counters", action);
	}
}

static int start(struct mali_device *device, const struct mali_sample *sample, struct error *error)
{
	struct panfrost *self = container_of(device, struct panfrost, device);
	struct panfrost_enable request = { .enable = 1 };

	if (device->fd < 0 && (device->fd = open(self->path, O_RDWR | O_CLOEXEC)) < 0)
		return error_errno(error, "cannot open %s", self->path);
	if (mali_ioctl(device->fd, PANFROST_PERFCNT_ENABLE, &request) < 0)
		return explain(error, "enable");
	return 0;
}

static int take_sample(struct mali_device *device, struct mali_sample *sample, struct error *error)
{
	struct panfrost *self = container_of(device, struct panfrost, device);
	uint64_t address = (uintptr_t)self->dump;

	/* The GPU samples at once; the call then waits for its caches to be cleaned. */
	sample->end_ns = monotonic_now();
	/* A dump that is interrupted has taken its counts with it, so it is not tried again. */
	if (ioctl(device->fd, PANFROST_PERFCNT_DUMP, &address) < 0)
		return explain(error, "read");
	return mali_sample_add_raw(sample, (struct text){ self->dump, sizeof(self->dump) },
				   device->config.slices, device->core_mask, error);
}

/* The driver does not set the counters up again after a reset, but it does for a new file. */
static void stop(struct mali_device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	device->fd = -1;
}

static void close_panfrost(struct mali_device *device)
{
	struct panfrost *self = container_of(device, struct panfrost, device);

	stop(device);
	free(self->path);
	free(self);
}

static const struct mali_driver driver = {
	.name = "panfrost",
	.remark = "GPU counters cover all processes, and keep the GPU from sleeping; panfrost's "
		  "switch for them taints the kernel until it reboots",
	.prepare = prepare,
	.start = start,
	.sample = take_sample,
	.stop = stop,
	.close = close_panfrost,
};

static bool get_param(int fd, uint32_t param, uint64_t *value)
{
	struct panfrost_param request = { param };

	if (mali_ioctl(fd, PANFROST_GET_PARAM, &request) < 0)
		return false;
	*value = request.value;
	return true;
}

struct mali_device *panfrost_open(int fd, const char *path, struct error *error)
{
	uint64_t product, core_mask, l2_features, mem_features;
	struct panfrost *self;

	if (!get_param(fd, PANFROST_PARAM_PRODUCT, &product) ||
	    !get_param(fd, PANFROST_PARAM_CORE_MASK, &core_mask) ||
	    !get_param(fd, PANFROST_PARAM_L2_FEATURES, &l2_features) ||
	    !get_param(fd, PANFROST_PARAM_MEM_FEATURES, &mem_features)) {
		error_format_errno(error, "panfrost does not say which GPU it drives");
		return NULL;
	}
	self = xcalloc(1, sizeof(*self));
	self->device = (struct mali_device){ &driver, fd, product, core_mask, l2_features };
	self->device.config.slices = (mem_features >> 8 & 15) + 1;
	self->path = xstrdup(path);
	return &self->device;
}
