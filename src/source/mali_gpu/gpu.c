#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "dialect/dialect.h"
#include "source/mali_gpu/gpu.h"

#define KBASE_NODE "/dev/mali0"
#define DATABASE_REMEDY "--describe a newer specification/database of Arm's libGPUCounters"

/* Midgard's ids are whole, and kbase's for the T60x is this one. Later ones have revisions. */
enum { FIRST_BIFROST = 0x1000, T60X = 0x6956, PRODUCT_MASK = 0xf00f };

struct node {
	char path[64];
	char sysfs[96]; /* the directory of its device */
	struct mali_device *(*open)(int fd, const char *path, struct error *error);
};

/* Other drivers use panfrost's ioctl numbers for other things, so sysfs must name the driver. */
static bool find_render_node(const struct root *root, const char *driver, struct node *node)
{
	char **paths = root_glob(root, "/dev/dri/renderD*");
	char link[128], target[256];
	bool found = false;

	for (size_t i = 0; i < arrlenu(paths) && !found; i++) {
		snprintf(node->path, sizeof(node->path), "%s", paths[i]);
		snprintf(node->sysfs, sizeof(node->sysfs), "/sys/class/drm/%s/device",
			 basename(paths[i]));
		snprintf(link, sizeof(link), "%s/driver", node->sysfs);
		found = root_readlink(root, link, target, sizeof(target)) == 0 &&
			strcmp(basename(target), driver) == 0;
	}
	paths_free(paths);
	return found;
}

static bool find_node(const struct root *root, struct node *node)
{
	*node = (struct node){ KBASE_NODE, "/sys/class/misc/mali0/device", kbase_open };
	if (root_exists(root, KBASE_NODE))
		return true;
	node->open = panfrost_open;
	return find_render_node(root, "panfrost", node);
}

bool mali_is_present(const struct root *root)
{
	struct node node;

	return find_node(root, &node);
}

int mali_load_builtins(struct catalog *catalog, struct error *error)
{
	if (dialect_load_builtin(catalog, "mali-gpu-layouts", error) < 0)
		return -1;
	return dialect_load_builtin(catalog, "mali-gpu", error);
}

/* 0 if the GPU has no devfreq. */
static uint64_t highest_frequency(const struct root *root, const struct node *node)
{
	char *pattern = xasprintf("%s/devfreq/*/available_frequencies", node->sysfs);
	char **paths = root_glob(root, pattern), line[1024];
	uint64_t highest = 0, hz;
	struct text rest, word;

	if (paths && root_read_line(root, *paths, line, sizeof(line)) == 0)
		for (rest = text_of(line); text_take_word(&rest, &word);)
			if (text_to_u64(word, &hz))
				highest = MAX(highest, hz);
	paths_free(paths);
	free(pattern);
	return highest;
}

static int identify(struct mali_device *device, struct catalog *catalog, struct error *error)
{
	struct mali_config *config = &device->config;
	uint32_t id = device->product & PRODUCT_MASK, bus_bits = device->l2_features >> 24;

	if (device->product < FIRST_BIFROST || device->product == T60X)
		return error_set(error,
				 "the counters of Midgard GPUs (T600 to T880) are not known");
	if (!device->core_mask || !config->slices || config->slices > 16)
		return error_set(error, "%s does not tell the GPU's cores and L2 slices",
				 device->driver->name);
	if (mali_load_builtins(catalog, error) < 0)
		return -1;
	config->model = catalog_symbol(catalog, MALI_MODELS, id);
	config->family = catalog_symbol(catalog, MALI_FAMILIES, id) ?: config->model;
	config->cores = __builtin_popcountll(device->core_mask);
	config->beat_bytes = bus_bits < 16 ? (1u << bus_bits) / 8 : 0;
	if (!config->model)
		return error_set(error,
				 "the Mali with product id 0x%04" PRIx32
				 " is not known; " DATABASE_REMEDY,
				 id);
	if (!mali_has_layout(catalog, config->family))
		return error_set(error,
				 "the counters of the Mali-%s are not built in; " DATABASE_REMEDY,
				 config->model);
	return 0;
}

static struct mali_device *open_node(const struct root *root, const struct node *node,
				     struct error *error)
{
	char *path = root_path(root, node->path);
	int fd = open(path, O_RDWR | O_CLOEXEC);
	struct mali_device *device = fd < 0 ? NULL : node->open(fd, path, error);

	if (fd < 0)
		error_format(error, "cannot open %s: %s; run as root, or join the file's group",
			     node->path, strerror(errno));
	else if (!device)
		close(fd);
	free(path);
	return device;
}

struct mali_device *mali_open(const struct context *context, struct probe *probe)
{
	struct mali_device *device;
	struct error error;
	struct node node;

	if (!find_node(&context->root, &node)) {
		probe_set(probe, PROBE_ABSENT, "%s",
			  find_render_node(&context->root, "panthor", &node)
				  ? "the panthor driver gives no access to the Mali's counters; "
				    "only Arm's kbase driver does"
				  : "no Mali GPU: neither " KBASE_NODE
				    " nor a render node of the panfrost driver");
		return NULL;
	}
	device = open_node(&context->root, &node, &error);
	if (device && identify(device, context->catalog, &error) == 0) {
		device->config.peak_hz = highest_frequency(&context->root, &node);
		return device;
	}
	probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	mali_close(device);
	return NULL;
}

void mali_close(struct mali_device *device)
{
	if (device)
		device->driver->close(device);
}

bool mali_prepare(const struct mali_device *device, const struct root *root,
		  struct settings *settings, bool enable, struct probe *probe)
{
	return !device->driver->prepare || device->driver->prepare(root, settings, enable, probe);
}
