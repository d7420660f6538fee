/* Reads the rings of a running Tegra kernel, one for each engine. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "source/eventlib/eventlib.h"
#include "source/eventlib/sysfs.h"
#include "source/rings/mapping.h"
#include "source/selection.h"

#define SCAN_PERIOD_NS NS_PER_S

enum { MAX_STREAMS = 128 };

/* A provider as it was found once. One that comes back with another schema is a new one. */
struct device {
	struct stream stream;
	struct destination destination;
	struct mapping mapping; /* empty while the provider is gone */
	ino_t inode;
	bool failed; /* and the user has been told */
};

struct providers {
	struct collector collector;
	const struct context *context;
	char **chosen; /* providers' names; NULL for all, those that appear later too */
	struct device **devices;
	struct drain drain;
	int64_t scan_ns;
	struct arena arena;
};

static struct device *device_for(struct providers *providers, const char *name, struct text layout)
{
	struct device *device;

	array_each(known, providers->devices)
		if (strcmp((*known)->stream.name, name) == 0 &&
		    text_same((*known)->stream.layout, layout))
			return *known;
	if (arrlen(providers->devices) == MAX_STREAMS)
		return NULL;
	device = arena_alloc(&providers->arena, sizeof(*device));
	device->stream = (struct stream){
		.source = "eventlib",
		.encoding = EVENTLIB_MESSAGES,
		.name = arena_string(&providers->arena, name),
		.clock = CLOCK_NAME_MONO,
		.tick_rate = sysfs_tick_rate(&providers->context->root),
		.layout = { arena_text(&providers->arena, layout), layout.size },
	};
	device->destination =
		(struct destination){ &device->stream, device->stream.name,
				      "the driver overwrote records before they could be read" };
	arrput(providers->devices, device);
	return device;
}

static const char *explain_stand_in(struct providers *providers, const struct provider *given,
				    const struct error *error)
{
	if (given)
		return arena_printf(&providers->arena, "%s; the one from --describe is used: %s",
				    error->text, given->path);
	return arena_printf(&providers->arena,
			    "%s; its records stay undecoded, unless --describe gives a schema",
			    error->text);
}

/* The device's own schema is the one that fits; --describe stands in for a missing one. */
static struct device *identify(struct providers *providers, const char *name,
			       struct packet_sink *sink)
{
	const struct provider *given = catalog_provider(providers->context->catalog);
	size_t known = arrlenu(providers->devices);
	struct buffer schema = { 0 };
	struct error error;
	struct provider *own = sysfs_read_schema(&providers->context->root, name, &schema, &error);
	struct text layout = own     ? buffer_text(&schema)
			     : given ? given->json
				     : text_of(EMPTY_SCHEMA);
	struct device *device = device_for(providers, name, layout);

	if (!own && arrlenu(providers->devices) > known)
		packet_put(sink, packet_note(NULL, explain_stand_in(providers, given, &error)));
	provider_free(own);
	buffer_free(&schema);
	return device;
}

static int map_device(struct providers *providers, struct device *device, struct error *error)
{
	struct stat file;
	int result, fd = sysfs_open_events(&providers->context->root, device->stream.name, &file);

	if (fd < 0)
		return error_errno(error, "cannot open its events");
	device->inode = file.st_ino;
	result = mapping_open(&device->mapping, fd, file.st_size, &providers->drain, error);
	close(fd);
	return result;
}

static void attach(struct providers *providers, const char *name, bool skip_history,
		   struct packet_sink *sink)
{
	struct device *device = identify(providers, name, sink);
	struct error error;
	int result;

	if (!device) {
		packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0,
					     "providers past the limit of 128 were left out"));
		return;
	}
	skip_history |= device->failed;
	result = map_device(providers, device, &error);
	if (result < 0 && !device->failed)
		destination_lose(&device->destination, sink, 0, error.text);
	device->failed = result < 0;
	if (skip_history)
		mapping_skip_history(&device->mapping);
	drain_hurry(&providers->drain);
}

static void detach(struct device *device, const char *reason, struct packet_sink *sink)
{
	destination_lose(&device->destination, sink, 0, reason);
	mapping_close(&device->mapping);
}

static bool is_wanted(const struct providers *providers, const char *name)
{
	array_each(device, providers->devices)
		if ((*device)->mapping.base && strcmp((*device)->stream.name, name) == 0)
			return false;
	array_each(chosen, providers->chosen)
		if (strcmp(*chosen, name) == 0)
			return true;
	return !providers->chosen;
}

static void attach_new(struct providers *providers, bool skip_history, struct packet_sink *sink)
{
	char **names = sysfs_provider_names(&providers->context->root);

	array_each(name, names)
		if (is_wanted(providers, *name))
			attach(providers, *name, skip_history, sink);
	paths_free(names);
}

static bool has_vanished(const struct providers *providers, const struct device *device)
{
	struct stat file;
	int fd = sysfs_open_events(&providers->context->root, device->stream.name, &file);

	if (fd < 0)
		return errno == ENOENT;
	close(fd);
	return file.st_ino != device->inode;
}

static void drain_all(struct providers *providers, bool check, struct packet_sink *sink)
{
	array_each(entry, providers->devices) {
		struct device *device = *entry;

		if (!mapping_drain(&device->mapping, &providers->drain, &device->destination,
				   sink)) {
			detach(device, "its ring was cut short or removed while being read", sink);
			device->failed = true;
		} else if (check && device->mapping.base && has_vanished(providers, device)) {
			detach(device, "the provider has vanished", sink);
		}
	}
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct providers *providers = container_of(collector, struct providers, collector);

	attach_new(providers, true, sink);
	providers->scan_ns = now_ns + SCAN_PERIOD_NS;
	return 0;
}

static void poll_rings(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct providers *providers = container_of(collector, struct providers, collector);
	bool scan = now_ns >= providers->scan_ns;

	drain_all(providers, scan, sink);
	if (scan) {
		attach_new(providers, false, sink);
		providers->scan_ns = now_ns + SCAN_PERIOD_NS;
	}
	collector->deadline_ns = providers->devices ? drain_next_round(&providers->drain, now_ns,
								       DRAIN_ALERT_PAUSE_NS)
						    : providers->scan_ns;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct providers *providers = container_of(collector, struct providers, collector);

	drain_all(providers, true, sink);
	attach_new(providers, false, sink);
	drain_all(providers, false, sink);
}

static void close_collector(struct collector *collector)
{
	struct providers *providers = container_of(collector, struct providers, collector);

	array_each(device, providers->devices)
		mapping_close(&(*device)->mapping);
	arrfree(providers->devices);
	paths_free(providers->chosen);
	drain_free(&providers->drain);
	arena_free(&providers->arena);
	free(providers);
}

/* A task needs all its records, so naming one event type selects the whole provider. */
static bool claim(const struct root *root, struct selection *selection, const char *name)
{
	bool claimed = selection_claim(selection, name);
	struct buffer schema = { 0 };
	struct error ignored;
	struct provider *provider = sysfs_read_schema(root, name, &schema, &ignored);

	for (size_t i = 0; provider && i < provider->event_count; i++)
		claimed |= selection_claim(selection, provider->events[i].name);
	provider_free(provider);
	buffer_free(&schema);
	return claimed;
}

int providers_collect(const struct context *context, struct selection *selection,
		      struct collector **collector, struct error *error)
{
	bool all = selection_is_default(selection);
	char **names, **chosen = NULL;
	struct providers *providers;

	if (!root_exists(&context->root, EVENTLIB_SYSFS))
		return 0;
	names = all ? NULL : sysfs_provider_names(&context->root);
	array_each(name, names)
		if (claim(&context->root, selection, *name))
			arrput(chosen, xstrdup(*name));
	paths_free(names);
	if (selection_claim(selection, "eventlib") || all) {
		paths_free(chosen);
		chosen = NULL;
	} else if (!chosen) {
		return 0;
	}
	providers = xcalloc(1, sizeof(*providers));
	providers->collector = (struct collector){
		.fd = -1, .start = start, .poll = poll_rings, .stop = stop, .close = close_collector
	};
	providers->context = context;
	providers->chosen = chosen;
	*collector = &providers->collector;
	return 0;
}
