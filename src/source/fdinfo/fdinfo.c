#include "base/units.h"
#include "catalog/catalog.h"
#include "source/fdinfo/clients.h"
#include "source/fdinfo/decoder.h"
#include "source/fdinfo/encoding.h"
#include "source/readers.h"
#include "source/selection.h"
#include "source/settings.h"

/* In this order, so that a new client is read in the period in which it is found. */
enum { JOB_SCAN, JOB_READ, JOB_COUNT };

static const struct item items[] = {
	{ DRM_LOAD, .quantity = "load", .unit = "%",
	  .description = "Time in which a DRM device's queue worked for any process" },
	{ DRM_FREQUENCY, .quantity = "frequency", .unit = "Hz",
	  .description = "A DRM device's clock, if its driver tells its clients" },
	{ DRM_MEMORY, .quantity = "memory", .unit = "bytes",
	  .description = "Buffers that all processes hold on a DRM device" },
	{ DRM_PROCESS_LOAD, .quantity = "load", .unit = "%",
	  .description = "Time in which a DRM device's queue worked for each process" },
	{ DRM_PROCESS_MEMORY, .quantity = "memory", .unit = "bytes",
	  .description = "Buffers that each process holds on a DRM device" },
};

/* Drivers that count engine time only while their file `profiling` has a bit set. */
static const struct profiling_switch {
	const char *driver;
	const char *value;
	unsigned time_bit;
} switches[] = {
	{ "panfrost", "1", 1 },
	{ "panthor", "3", 2 },
};

struct fdinfo_collector {
	struct collector collector;
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	struct packet_sink *sink;
	struct readers *readers;
	struct clients *clients; /* the readers' */
	struct settings settings;
};

/* One for each of the driver's devices, for paths_free(). */
static char **switch_paths(const struct root *root, const struct profiling_switch *wanted)
{
	char *glob = xasprintf("/sys/bus/platform/drivers/%s/*/profiling", wanted->driver);
	char **paths = root_glob(root, glob);

	free(glob);
	return paths;
}

static bool is_off(const struct root *root, const char *path, const struct profiling_switch *wanted)
{
	char line[32];

	return root_read_line(root, path, line, sizeof(line)) == 0 &&
	       !(strtoul(line, NULL, 0) & wanted->time_bit);
}

static void probe_switch(const struct root *root, const struct profiling_switch *wanted,
			 struct probe *probe)
{
	char **paths = switch_paths(root, wanted);

	array_each(path, paths) {
		if (!is_off(root, *path, wanted))
			continue;
		probe_set(probe, PROBE_BLOCKED, "%s reports only memory while profiling is off",
			  wanted->driver);
		probe_remedy(probe, "as root, add --enable or write %s to %s", wanted->value,
			     *path);
	}
	paths_free(paths);
}

/* NULL if there is nothing to watch: no device, and in a copied tree no client either. */
static struct clients *open_clients(const struct root *root)
{
	bool has_nodes = root_exists(root, "/dev/dri") || root_exists(root, "/dev/accel");
	struct clients *clients = has_nodes || *root->prefix ? clients_open(root) : NULL;

	if (clients && !has_nodes && !clients_file_count(clients)) {
		clients_close(clients);
		return NULL;
	}
	return clients;
}

static void probe_fdinfo(const struct context *context, struct probe *probe)
{
	struct clients *clients = open_clients(&context->root);
	size_t files, hidden;

	if (!clients) {
		probe_set(probe, PROBE_ABSENT, "there is no /dev/dri or /dev/accel");
		return;
	}
	files = clients_file_count(clients);
	hidden = clients_hidden_count(clients);
	clients_close(clients);
	probe_set(probe, PROBE_WORKS, "%zu open file%s with usage figures%s", files, plural(files),
		  hidden ? "; other users' processes are hidden" : "");
	if (hidden)
		probe_remedy(probe, "run socscope as root");
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		probe_switch(&context->root, &switches[i], probe);
}

static int survey(const struct context *context, struct error *error)
{
	struct clients *clients = open_clients(&context->root);

	for (size_t i = 0; clients && i < ARRAY_SIZE(items); i++) {
		struct item item = items[i];

		item.class = CLASS_ABSOLUTE;
		item.source = item.group = item.scope = "fdinfo";
		item_set_reason(catalog_add(context->catalog, &item), NULL);
	}
	clients_close(clients);
	return 0;
}

static int run_job(void *clients, size_t job, struct buffer *contents)
{
	if (job == JOB_READ)
		clients_read(clients, contents);
	else
		clients_scan(clients);
	return 0;
}

/* On a board whose display is not in use, there is nothing to wake a thread for. */
static bool run_empty_job(void *clients, size_t job, struct buffer *contents)
{
	if (job == JOB_SCAN)
		return clients_skip_scan(clients);
	return clients_are_absent(clients) && run_job(clients, job, contents) == 0;
}

static void release_clients(void *clients)
{
	clients_close(clients);
}

static void put_reading(void *context, const struct read_result *reading)
{
	struct fdinfo_collector *self = context;
	int64_t now_ns = monotonic_now();

	if (reading->job != JOB_READ)
		return;
	if (reading->error) {
		packet_put(self->sink, packet_loss(&self->stream, now_ns, 1,
						   "reading a DRM client's fdinfo hangs"));
		return;
	}
	if (clients_take_excess(self->clients))
		packet_put(self->sink,
			   packet_loss(&self->stream, now_ns, 0,
				       "DRM clients were left out: more than 4096 files are open, "
				       "or an fdinfo is larger than 16 KiB"));
	self->packet.size = 0;
	buffer_put_u32(&self->packet, (now_ns - reading->time_ns) / NS_PER_US);
	buffer_put_text(&self->packet, reading->contents);
	packet_put(self->sink, packet_data(&self->stream, now_ns, buffer_text(&self->packet)));
}

static struct fdinfo_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct fdinfo_collector, collector);
}

static void poll_clients(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct fdinfo_collector *self = self_of(collector);

	self->sink = sink;
	(now_ns >= collector->deadline_ns ? readers_sample : readers_gather)(self->readers,
									     put_reading, self);
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	self_of(collector)->sink = sink;
	readers_finish(self_of(collector)->readers, put_reading, self_of(collector));
}

static void close_collector(struct collector *collector)
{
	struct fdinfo_collector *self = self_of(collector);

	readers_free(self->readers);
	settings_restore(&self->settings);
	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

/* Turns the switch on if that is allowed, or else tells the decoder why times are missing. */
static void handle_switch(struct fdinfo_collector *self, const struct root *root,
			  const struct profiling_switch *wanted, bool enable)
{
	char **paths = switch_paths(root, wanted);
	struct error why;

	array_each(path, paths) {
		if (enable)
			settings_hold(&self->settings, root, *path);
		if (!is_off(root, *path, wanted))
			continue;
		error_format(&why, "%s's profiling is off; as root, add --enable or write %s to %s",
			     wanted->driver, wanted->value, *path);
		if (!enable ||
		    settings_change(&self->settings, root, *path, wanted->value, &why) < 0) {
			buffer_put_sized(&self->layout, text_of(wanted->driver));
			buffer_put_sized(&self->layout, text_of(why.text));
			break;
		}
	}
	paths_free(paths);
}

/* Returns the selected items' names, for the caller to free. */
static struct buffer claim(struct selection *selection)
{
	struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		if (selection_claim(selection, items[i].name) || selection_is_default(selection))
			buffer_printf(&names, "%s ", items[i].name);
	return names;
}

static bool is_wanted(const struct selection *selection)
{
	array_each(term, selection->terms)
		for (size_t i = 0; i < ARRAY_SIZE(items); i++)
			if (item_matches(&items[i], term->text))
				return true;
	return selection_is_default(selection);
}

static int collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct clients *clients = is_wanted(selection) ? open_clients(&context->root) : NULL;
	struct fdinfo_collector *self;
	struct buffer names;

	if (!clients)
		return 0;
	self = xcalloc(1, sizeof(*self));
	names = claim(selection);
	buffer_put_sized(&self->layout, buffer_text(&names));
	buffer_free(&names);
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		handle_switch(self, &context->root, &switches[i], selection->enable);
	self->clients = clients;
	self->readers = readers_new(
		(struct read_jobs){ JOB_COUNT, run_job, release_clients, clients, run_empty_job });
	self->stream = (struct stream){ "fdinfo", FDINFO_ENCODING, "clients", CLOCK_NAME_MONO,
					.layout = buffer_text(&self->layout) };
	self->collector = (struct collector){
		.period_ns = selection->period_ns,
		.fd = readers_fd(self->readers),
		.poll = poll_clients,
		.stop = stop,
		.close = close_collector,
	};
	*collector = &self->collector;
	return 0;
}

const struct source fdinfo_source = {
	.name = "fdinfo",
	.summary = "GPU and NPU time and memory by process, from DRM drivers",
	.validation = "against the panfrost driver over a modelled GPU, and the samples in the "
		      "kernel's documentation",
	.probe = probe_fdinfo,
	.survey = survey,
	.collect = collect,
	.decode = fdinfo_decode,
};
