/* Reads the rings of a running Tegra kernel, one for each engine. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include "base/units.h"
#include "catalog/catalog.h"
#include "dialect/description.h"
#include "dialect/event_provider.h"
#include "source/eventlib/eventlib.h"
#include "source/eventlib/mapping.h"
#include "source/selection.h"

#define DIRECTORY "/sys/kernel/eventlib"
#define SELF_TEST "test"
#define SCAN_PERIOD_NS NS_PER_S

enum { MAX_STREAMS = 128, SELF_TEST_RECORDS = 32, SELF_TEST_DATA_OFFSET = 12 };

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

/* For paths_free(). */
static char **provider_names(const struct root *root)
{
	char **paths = root_glob(root, DIRECTORY "/*/events"), **names = NULL;

	array_each(path, paths) {
		struct text rest = text_after(text_of(*path), strlen(DIRECTORY "/")), name;

		if (text_take_until(&rest, '/', &name) && !text_is(name, SELF_TEST))
			arrput(names, xasprintf("%.*s", TEXT_ARGS(name)));
	}
	paths_free(paths);
	return names;
}

static int open_events(const struct root *root, const char *name, struct stat *file)
{
	char *path = xasprintf(DIRECTORY "/%s/events", name);
	int fd = root_open(root, path, O_RDONLY | O_NONBLOCK);

	free(path);
	*file = (struct stat){ 0 };
	if (fd >= 0)
		fstat(fd, file);
	return fd;
}

/* `schema` is left holding the text, if there is one. */
static struct provider *read_schema(const struct root *root, const char *name,
				    struct buffer *schema, struct error *error)
{
	char *path = xasprintf(DIRECTORY "/%s/schema", name);
	struct provider *provider = NULL;

	if (root_read(root, path, DESCRIPTION_SIZE_LIMIT, schema) < 0)
		error_format_errno(error, "%s", path);
	else
		provider = provider_parse(buffer_text(schema), path, error);
	free(path);
	return provider;
}

/* The rate of this machine's counter, if the rings are this machine's; or else 0. */
static uint64_t own_tick_rate(const struct root *root)
{
	char *path = root_path(root, DIRECTORY);
	struct statfs system;
	uint64_t rate = 0;

	if (statfs(path, &system) == 0 && system.f_type == SYSFS_MAGIC) {
#ifdef __aarch64__
		__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(rate));
#endif
	}
	free(path);
	return (uint32_t)rate;
}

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
		.tick_rate = own_tick_rate(&providers->context->root),
		.layout = { arena_text(&providers->arena, layout), layout.size },
	};
	device->destination =
		(struct destination){ &device->stream, device->stream.name,
				      "the driver overwrote records before they could be read" };
	arrput(providers->devices, device);
	return device;
}

/* The device's own schema is the one that fits; --describe stands in for a missing one. */
static struct device *identify(struct providers *providers, const char *name,
			       struct packet_sink *sink)
{
	const struct provider *given = catalog_provider(providers->context->catalog);
	size_t known = arrlenu(providers->devices);
	struct buffer schema = { 0 };
	struct error error;
	struct provider *own = read_schema(&providers->context->root, name, &schema, &error);
	struct text layout = own     ? buffer_text(&schema)
			     : given ? given->json
				     : text_of(EMPTY_SCHEMA);
	struct device *device = device_for(providers, name, layout);

	if (!own && arrlenu(providers->devices) > known)
		packet_put(sink,
			   packet_note(NULL,
				       arena_printf(&providers->arena, "%s; %s", error.text,
						    given ? "the one from --describe is used"
							  : "its records stay undecoded, "
							    "unless --describe gives a schema")));
	provider_free(own);
	buffer_free(&schema);
	return device;
}

static int map_device(struct providers *providers, struct device *device, struct error *error)
{
	struct stat file;
	int result, fd = open_events(&providers->context->root, device->stream.name, &file);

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
	char **names = provider_names(&providers->context->root);

	array_each(name, names)
		if (is_wanted(providers, *name))
			attach(providers, *name, skip_history, sink);
	paths_free(names);
}

static bool has_vanished(const struct providers *providers, const struct device *device)
{
	struct stat file;
	int fd = open_events(&providers->context->root, device->stream.name, &file);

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
	collector->deadline_ns = providers->devices ? drain_next_round(&providers->drain, now_ns)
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
	struct provider *provider = read_schema(root, name, &schema, &ignored);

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

	if (!root_exists(&context->root, DIRECTORY))
		return 0;
	names = all ? NULL : provider_names(&context->root);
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

static void add_item(struct catalog *catalog, const char *name, const char *description)
{
	struct arena *arena = catalog_arena(catalog);

	catalog_add(catalog,
		    &(struct item){ arena_string(arena, name), ITEM_EVENT, CLASS_INCIDENT,
				    "eventlib", "eventlib", arena_string(arena, description) });
}

int providers_survey(const struct context *context, struct error *error)
{
	char **names = provider_names(&context->root);
	struct buffer schema = { 0 };

	array_each(name, names) {
		struct provider *provider = read_schema(&context->root, *name, &schema, error);

		add_item(context->catalog, *name, "Every record of this Tegra engine");
		for (size_t i = 0; provider && i < provider->event_count; i++)
			add_item(context->catalog, provider->events[i].name,
				 provider->events[i].comment);
		provider_free(provider);
	}
	buffer_free(&schema);
	paths_free(names);
	return 0;
}

struct self_test {
	struct packet_sink sink;
	size_t right;
	bool wrong;
};

/* Each record is a signature, a length, the data's CRC-32, and the data. */
static void check_records(struct packet_sink *sink, const struct packet *packet)
{
	struct self_test *test = container_of(sink, struct self_test, sink);
	struct cursor cursor = { packet->data };
	struct message message;

	test->wrong |= packet->kind != PACKET_DATA;
	while (!test->wrong && message_take(&cursor, &message)) {
		struct text data = text_after(message.payload, SELF_TEST_DATA_OFFSET);

		test->wrong = !data.size || load_u32(message.payload.data + 8) !=
						    crc32(0, (const Bytef *)data.data, data.size);
		test->right += !test->wrong;
	}
}

/* Maps the provider's ring, and checks the records of the self-test. */
static int try_provider(const struct root *root, const char *name, struct error *error)
{
	struct self_test test = { .sink.put = check_records };
	struct mapping mapping = { 0 };
	struct drain drain = { 0 };
	struct stat file;
	int result, fd = open_events(root, name, &file);

	if (fd < 0)
		return error_errno(error, DIRECTORY "/%s/events", name);
	result = mapping_open(&mapping, fd, file.st_size, &drain, error);
	close(fd);
	if (result == 0 && strcmp(name, SELF_TEST) == 0 &&
	    (!mapping_drain(&mapping, &drain, &(struct destination){ NULL, name, "" },
			    &test.sink) ||
	     test.wrong || test.right != SELF_TEST_RECORDS))
		result = error_set(error, "the kernel's self-test records do not read back");
	mapping_close(&mapping);
	drain_free(&drain);
	return result < 0 ? error_place(error, DIRECTORY "/%s/events", name) : 0;
}

void providers_probe(const struct context *context, struct probe *probe)
{
	const struct root *root = &context->root;
	bool has_test = root_exists(root, DIRECTORY "/" SELF_TEST "/events");
	char **names = provider_names(root);
	struct error error;
	int result;

	errno = 0;
	result = has_test ? try_provider(root, SELF_TEST, &error) : 0;
	for (size_t i = 0; i < arrlenu(names) && result == 0; i++)
		result = try_provider(root, names[i], &error);
	if (result < 0) {
		bool denied = errno == EACCES;

		probe_set(probe, PROBE_BLOCKED, "%s", error.text);
		if (denied)
			probe_remedy(probe, "run as root");
	} else if (!names) {
		probe_set(probe, PROBE_ABSENT,
			  "no engine has a ring in " DIRECTORY
			  "; JetPack 6 has tracepoints instead");
	} else {
		probe_set(probe, PROBE_WORKS, "%zu engine ring%s in " DIRECTORY "%s",
			  arrlenu(names), plural(arrlenu(names)),
			  has_test ? "; the kernel's self-test reads back" : "");
	}
	paths_free(names);
}
