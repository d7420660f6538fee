/* The mainline driver, which streams samples after DRM_IOCTL_MSM_PERFCNTR_CONFIG. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/adreno/msm.h"

/* The kernel allocates the ring in one piece, so it holds a second's records and little more. */
enum { MIN_RING_SHIFT = 12, MAX_RING_SHIFT = 20 };

struct msm {
	struct gpu gpu;
	/* stb_ds arrays, for the request. */
	struct drm_msm_perfcntr_group *groups;
	uint32_t *codes;
	struct msm_reader reader;
};

static bool is_msm(const struct gpu *gpu)
{
	char name[8] = "";
	struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };

	return gpu_ioctl(gpu, DRM_IOCTL_VERSION, &version) == 0 && strcmp(name, "msm") == 0;
}

static bool open_node(struct gpu *gpu, const char *path, struct probe *probe)
{
	char link[128], target[256];
	uint64_t chip_id;
	bool named;

	/*
	 * Opening a node may wake its GPU, so skip those that sysfs shows to have another driver.
	 */
	snprintf(link, sizeof(link), "/sys/class/drm/%s/device/driver", basename(path));
	named = root_readlink(gpu->root, link, target, sizeof(target)) == 0;
	if (named && !strstr(basename(target), "msm") && !strstr(basename(target), "adreno"))
		return false;
	gpu->fd = root_open(gpu->root, path, O_RDWR);
	if (gpu->fd < 0) {
		if (named) {
			probe_set(probe, PROBE_BLOCKED, "cannot open %s: %s", path,
				  strerror(errno));
			probe_remedy(probe, "run as root");
		}
		return false;
	}
	if (!is_msm(gpu) || msm_get_param(gpu, MSM_PARAM_CHIP_ID, &chip_id) < 0) {
		close(gpu->fd);
		return false;
	}
	gpu->chip_id = (uint32_t)chip_id; /* above that is a speed bin */
	msm_get_param(gpu, MSM_PARAM_MAX_FREQ, &gpu->peak_hz);
	return true;
}

static struct gpu *open_msm(const struct root *root, struct probe *probe)
{
	char **paths = root_glob(root, "/dev/dri/renderD*");
	struct gpu gpu = { &msm_driver, root, .stream_fd = -1 };
	struct msm *self = NULL;

	array_each(path, paths) {
		if (open_node(&gpu, *path, probe)) {
			self = xcalloc(1, sizeof(*self));
			self->gpu = gpu;
			break;
		}
	}
	paths_free(paths);
	return self ? &self->gpu : NULL;
}

static void close_stream(struct gpu *gpu)
{
	if (gpu->stream_fd >= 0)
		close(gpu->stream_fd);
	gpu->stream_fd = -1;
}

static void close_msm(struct gpu *gpu)
{
	struct msm *self = container_of(gpu, struct msm, gpu);

	close_stream(gpu);
	close(gpu->fd);
	arrfree(self->groups);
	arrfree(self->codes);
	msm_reader_free(&self->reader);
	free(self);
}

/* Returns the stream's descriptor. After E2BIG, the groups say how many slots are free. */
static int request_stream(const struct gpu *gpu, struct drm_msm_perfcntr_group *groups,
			  size_t group_count, int64_t period_ns)
{
	struct drm_msm_perfcntr_config config = {
		.flags = MSM_PERFCNTR_STREAM | MSM_PERFCNTR_UPDATE,
		.nr_groups = group_count,
		.groups = (uintptr_t)groups,
		.period = period_ns,
		.bufsz_shift = MIN_RING_SHIFT,
		.group_stride = sizeof(*groups),
	};
	uint64_t wanted;
	size_t values = 0;
	int fd;

	for (size_t i = 0; i < group_count; i++)
		values += groups[i].nr_countables;
	wanted = (uint64_t)msm_record_size(values) * (NS_PER_S / period_ns + 1);
	while (config.bufsz_shift < MAX_RING_SHIFT && wanted >> config.bufsz_shift)
		config.bufsz_shift++;
	while ((fd = gpu_ioctl(gpu, DRM_IOCTL_MSM_PERFCNTR_CONFIG, &config)) < 0 &&
	       errno == ENOMEM && config.bufsz_shift > MIN_RING_SHIFT)
		config.bufsz_shift--;
	return fd;
}

static struct drm_msm_perfcntr_group group_entry(const char *name, const uint32_t *codes,
						 size_t count)
{
	struct drm_msm_perfcntr_group entry = { .nr_countables = count,
						.countables = (uintptr_t)codes };

	text_copy(text_of(name), entry.group_name, sizeof(entry.group_name));
	return entry;
}

static void explain_refusal(int cause, struct probe *probe)
{
	switch (cause) {
	case EPERM:
		probe_set(probe, PROBE_BLOCKED, "the GPU's counters need CAP_PERFMON");
		probe_remedy(probe, "run as root, or 'setcap cap_perfmon+ep' on socscope");
		break;
	case EBUSY:
		probe_set(probe, PROBE_BLOCKED,
			  "another profiler has the GPU's one counter stream");
		probe_remedy(probe, "stop it (fdperf, pps-producer or another socscope)");
		break;
	case E2BIG:
		probe_set(probe, PROBE_BLOCKED, "an application has taken the GPU's counter slots");
		probe_remedy(probe, "start again, to share what is left");
		break;
	case EINVAL:
		probe_set(probe, PROBE_BLOCKED,
			  "the msm driver lacks such a group or so many slots");
		probe_remedy(probe, "use --describe with this kernel's own aNxx_perfcntrs.json");
		break;
	default:
		probe_set(probe, PROBE_BLOCKED, "cannot stream the GPU's counters: %s",
			  strerror(cause));
	}
}

static int fail_refused(int cause, struct error *error)
{
	struct probe probe = { 0 };

	explain_refusal(cause, &probe);
	return error_from_probe(error, &probe);
}

static bool has_interface(const struct gpu *gpu, struct probe *probe)
{
	struct drm_msm_perfcntr_config nothing = { 0 };

	if (gpu_ioctl(gpu, DRM_IOCTL_MSM_PERFCNTR_CONFIG, &nothing) >= 0)
		return true;
	if (errno == EINVAL || errno == ENOTTY) {
		probe_set(probe, PROBE_BLOCKED, "this kernel's msm driver has no PERFCNTR_CONFIG");
		probe_remedy(probe, "use Linux 7.2 or later");
	} else if (errno == ENXIO) {
		probe_set(probe, PROBE_BLOCKED, "the msm driver has no counters for this GPU");
	} else {
		explain_refusal(errno, probe);
	}
	return false;
}

/* Only asking for a stream shows whether there will be one. */
static bool prepare(struct gpu *gpu, bool enable, struct probe *probe)
{
	const uint32_t code = 0;
	struct drm_msm_perfcntr_group group = group_entry("CP", &code, 1);
	int first_unused, fd;

	if (!has_interface(gpu, probe))
		return false;
	first_unused = fcntl(gpu->fd, F_DUPFD_CLOEXEC, 0);
	close(first_unused);
	fd = request_stream(gpu, &group, 1, NS_PER_S);
	if (fd < 0 && errno == E2BIG)
		return true;
	if (fd < 0) {
		explain_refusal(errno, probe);
		return false;
	}
	/* A shim that returns 0 for every ioctl would make us read and close standard input. */
	if (fd < first_unused || close(fd) < 0) {
		probe_set(probe, PROBE_BLOCKED,
			  "the msm driver gave descriptor %d, which is not new, for its counters",
			  fd);
		probe_remedy(probe, "if a shim such as Mesa's drm-shim is preloaded, remove it");
		return false;
	}
	return true;
}

static int find_room(struct gpu *gpu, const struct block *group, struct countable *wanted,
		     struct error *error)
{
	uint32_t codes[BLOCK_MAX_SLOTS];
	struct drm_msm_perfcntr_group entry;
	int usable = __builtin_popcountll(block_open_slots(group)), count = 0, fd;

	array_each(countable, wanted)
		if (countable->group == group && count < usable)
			codes[count++] = countable->code;
	if (!count)
		return 0;
	entry = group_entry(group->name, codes, count);
	fd = request_stream(gpu, &entry, 1, NS_PER_S);
	if (fd >= 0)
		close(fd);
	else if (errno != E2BIG)
		return fail_refused(errno, error);
	return (int)MIN(entry.nr_countables, (uint32_t)count);
}

static bool is_first_of_group(const struct countable *countables, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (countables[i].group == countables[index].group)
			return false;
	return true;
}

/* A request names each group once, so it has an order of its own. Returns the number of groups. */
static size_t build_request(struct msm *self, const struct countable *countables, size_t count)
{
	size_t groups = 0, placed = 0;

	arrsetlen(self->groups, count);
	arrsetlen(self->codes, count);
	arrsetlen(self->reader.places, count);
	for (size_t first = 0; first < count; first++) {
		const struct block *group = countables[first].group;
		size_t begin = placed;

		if (!is_first_of_group(countables, first))
			continue;
		for (size_t i = first; i < count; i++) {
			if (countables[i].group == group) {
				self->reader.places[placed] = i;
				self->codes[placed++] = countables[i].code;
			}
		}
		self->groups[groups++] =
			group_entry(group->name, &self->codes[begin], placed - begin);
	}
	return groups;
}

static int select_countables(struct gpu *gpu, const struct countable *countables, size_t count,
			     size_t kept, int64_t period_ns, struct error *error)
{
	struct msm *self = container_of(gpu, struct msm, gpu);
	size_t groups = build_request(self, countables, count);

	close_stream(gpu);
	msm_reader_start(&self->reader, gpu, period_ns);
	gpu->stream_fd = request_stream(gpu, self->groups, groups, period_ns);
	if (gpu->stream_fd < 0 || fcntl(gpu->stream_fd, F_SETFL, O_NONBLOCK) < 0)
		return fail_refused(errno, error);
	return 0;
}

static int read_stream(struct gpu *gpu, struct gpu_meter *meter, struct error *error)
{
	return msm_reader_drain(&container_of(gpu, struct msm, gpu)->reader, gpu, meter, error);
}

const struct gpu_driver msm_driver = {
	.name = "msm",
	.remark = "GPU counters cover all processes, and only the time when the GPU was awake",
	.streams = true,
	.open = open_msm,
	.prepare = prepare,
	.find_room = find_room,
	.select = select_countables,
	.read = read_stream,
	.close = close_msm,
};
