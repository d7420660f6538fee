/* Qualcomm's own driver, which lends out slots one by one and reads them when asked. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "source/adreno/abi.h"
#include "source/adreno/gpu.h"
#include "source/adreno/meter.h"
#include "source/settings.h"

#define DEVICE "/dev/kgsl-3d0"
#define SWITCH "/sys/class/kgsl/kgsl-3d0/perfcounter"
#define FREQUENCIES "/sys/class/kgsl/kgsl-3d0/gpu_available_frequencies"

struct kgsl {
	struct gpu gpu;
	struct settings settings;
	/* stb_ds arrays. The entries are the slots that we hold; the first is the timestamp. */
	struct kgsl_perfcounter_read_group *entries;
	uint64_t *values;

	/* Of the last read. */
	int64_t before_ns, after_ns;
	int64_t always_on_ns;
	uint64_t device_ns;
};

static uint64_t highest_frequency(const struct root *root)
{
	char line[512];
	struct text rest, word;
	uint64_t highest = 0, hz;

	if (root_read_line(root, FREQUENCIES, line, sizeof(line)) < 0)
		return 0;
	for (rest = text_of(line); text_take_word(&rest, &word);)
		if (text_to_u64(word, &hz))
			highest = MAX(highest, hz);
	return highest;
}

bool kgsl_is_present(const struct root *root)
{
	return root_exists(root, DEVICE);
}

static struct gpu *open_kgsl(const struct root *root, struct probe *probe)
{
	struct gpu gpu = { &kgsl_driver, root, root_open(root, DEVICE, O_RDWR), -1 };
	struct kgsl_devinfo info = { 0 };
	struct kgsl_device_getproperty property = { KGSL_PROP_DEVICE_INFO, &info, sizeof(info) };
	struct kgsl *self;

	if (gpu.fd < 0) {
		if (errno == ENOENT || errno == ENOTDIR)
			return NULL;
		probe_set(probe, PROBE_BLOCKED, "cannot open " DEVICE ": %s", strerror(errno));
		probe_remedy(probe, "run as root");
		return NULL;
	}
	if (gpu_ioctl(&gpu, IOCTL_KGSL_DEVICE_GETPROPERTY, &property) < 0) {
		probe_set(probe, PROBE_BLOCKED, DEVICE " does not say which GPU it is: %s",
			  strerror(errno));
		close(gpu.fd);
		return NULL;
	}
	gpu.chip_id = info.chip_id;
	gpu.peak_hz = highest_frequency(root);
	self = xcalloc(1, sizeof(*self));
	self->gpu = gpu;
	return &self->gpu;
}

static void close_kgsl(struct gpu *gpu)
{
	struct kgsl *self = container_of(gpu, struct kgsl, gpu);

	close(gpu->fd); /* which gives the slots back */
	settings_restore(&self->settings);
	arrfree(self->entries);
	arrfree(self->values);
	free(self);
}

/* Older drivers have no switch, and always let counters be read. */
static bool prepare(struct gpu *gpu, bool enable, struct probe *probe)
{
	struct kgsl *self = container_of(gpu, struct kgsl, gpu);
	struct error error;
	char state[16];

	if (root_read_line(gpu->root, SWITCH, state, sizeof(state)) < 0 || strcmp(state, "0") != 0)
		return true;
	if (!enable) {
		probe_set(probe, PROBE_BLOCKED, "KGSL's counters are switched off");
		probe_remedy(probe,
			     "add --enable, or write 1 to " SWITCH "; either power-cycles the GPU");
		return false;
	}
	if (settings_change(&self->settings, gpu->root, SWITCH, "1", &error) == 0)
		return true;
	probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	probe_remedy(probe, "run as root");
	return false;
}

/* Ask the driver and not the tables: some A7XX have twice as many UCHE slots. */
static int find_room(struct gpu *gpu, const struct block *group, struct countable *wanted,
		     struct error *error)
{
	uint32_t slots[BLOCK_MAX_SLOTS];
	struct kgsl_perfcounter_query query = { group->driver_id, slots, ARRAY_SIZE(slots) };
	int room = 0;

	if (gpu_ioctl(gpu, IOCTL_KGSL_PERFCOUNTER_QUERY, &query) < 0)
		return errno == EINVAL ? 0 : error_errno(error, "cannot ask KGSL for its slots");
	for (size_t slot = 0; slot < MIN(query.max_counters, ARRAY_SIZE(slots)); slot++) {
		room += slots[slot] == KGSL_SLOT_FREE;
		array_each(countable, wanted)
			if (countable->group == group && countable->code == slots[slot])
				countable->shared = true;
	}
	return room;
}

/*
 * Reading a counter that was not reserved gives 0 and no error, so only reserved ones are listed.
 */
static int get(struct kgsl *self, uint32_t group, uint32_t code, const char *name,
	       struct error *error)
{
	struct kgsl_perfcounter_get request = { group, code };

	if (gpu_ioctl(&self->gpu, IOCTL_KGSL_PERFCOUNTER_GET, &request) == 0) {
		arrput(self->entries, ((struct kgsl_perfcounter_read_group){ group, code }));
		return 0;
	}
	if (errno == EBUSY)
		return error_set(error, "another program has taken the last slot for %s", name);
	return error_errno(error, "KGSL will not count %s", name);
}

static int select_countables(struct gpu *gpu, const struct countable *countables, size_t count,
			     size_t kept, int64_t period_ns, struct error *error)
{
	struct kgsl *self = container_of(gpu, struct kgsl, gpu);

	if (!self->entries && get(self, KGSL_GROUP_ALWAYSON, 0, "time", error) < 0)
		return -1;
	while (arrlenu(self->entries) > 1 + kept) {
		struct kgsl_perfcounter_read_group last = arrpop(self->entries);
		struct kgsl_perfcounter_put request = { last.groupid, last.countable };

		gpu_ioctl(gpu, IOCTL_KGSL_PERFCOUNTER_PUT, &request);
	}
	for (const struct countable *each = countables + kept; each < countables + count; each++)
		if (get(self, each->group->driver_id, each->code, each->name, error) < 0)
			return -1;
	arrsetlen(self->values, count);
	return 0;
}

static int read_entries(struct kgsl *self, struct error *error)
{
	size_t count = arrlenu(self->entries);

	for (size_t at = 0; at < count; at += KGSL_MAX_READS) {
		struct kgsl_perfcounter_read request = { &self->entries[at],
							 MIN(count - at, KGSL_MAX_READS) };

		if (gpu_ioctl(&self->gpu, IOCTL_KGSL_PERFCOUNTER_READ, &request) == 0)
			continue;
		if (errno == EPERM)
			return error_set(error,
					 "KGSL's counters are switched off; write 1 to " SWITCH);
		return error_errno(error, "cannot read KGSL's counters");
	}
	return 0;
}

/*
 * The GPU's clock is read together with the counters, so it is exact even if the call is slow. But
 * it may stop or restart while the GPU is off, so it is used only if it agrees with the times of
 * the calls.
 */
static void advance_clock(struct kgsl *self, int64_t before_ns, int64_t after_ns)
{
	int64_t always_on_ns = ticks_to_ns(self->entries[0].value, ALWAYS_ON_HZ);
	int64_t step_ns = always_on_ns - self->always_on_ns;

	if (step_ns < before_ns - self->after_ns || step_ns > after_ns - self->before_ns)
		step_ns = after_ns - self->after_ns;
	self->device_ns += step_ns;
	self->always_on_ns = always_on_ns;
	self->before_ns = before_ns;
	self->after_ns = after_ns;
}

static int read_counters(struct gpu *gpu, struct gpu_meter *meter, struct error *error)
{
	struct kgsl *self = container_of(gpu, struct kgsl, gpu);
	int64_t before_ns = monotonic_now();

	if (read_entries(self, error) < 0)
		return -1;
	advance_clock(self, before_ns, monotonic_now());
	for (size_t i = 0; i < arrlenu(self->values); i++)
		self->values[i] = self->entries[1 + i].value;
	gpu_meter_take(meter, &(struct snapshot){ self->after_ns, self->device_ns, self->values });
	return 0;
}

const struct gpu_driver kgsl_driver = {
	.name = "KGSL",
	.remark = "GPU counters cover all processes; under KGSL, each reading wakes the GPU",
	.open = open_kgsl,
	.prepare = prepare,
	.find_room = find_room,
	.select = select_countables,
	.read = read_counters,
	.close = close_kgsl,
};
