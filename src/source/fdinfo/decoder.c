#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "dialect/description.h"
#include "source/fdinfo/decoder.h"
#include "source/fdinfo/encoding.h"
#include "source/fdinfo/sums.h"
#include "source/fdinfo/usage.h"

#define NPU_DRIVERS "amdxdna amdxdna_accel_driver ethosu intel_vpu ivpu qaic rknpu rocket"
/*
 * Drivers of GPUs, as opposed to displays. If one of these reports no engine time, the user is
 * told.
 */
#define GPU_DRIVERS "etnaviv lima msm panfrost panthor powervr tegra v3d"
/* These hold devices open for others. */
#define BROKERS "systemd systemd-logind elogind seatd"

/*
 * Drivers add a job's time when it ends, so a total may grow by this much more than the time that
 * has passed.
 */
#define LONGEST_JOB_NS (60 * NS_PER_S)

enum { NAME_SIZE = 64 };

/* One client's running totals on one queue: the highest seen, since they may step back. */
struct queue {
	char *key;
	uint64_t round;
	uint64_t values[USAGE_KEY_COUNT];
};

struct client_mark {
	char *key;
};

struct fdinfo_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	char *selected;
	struct text no_time_reasons;
	struct queue *queues; /* stb_ds map */
	struct usage_sums sums;
	bool by_name;
	bool told_of_hidden;

	uint64_t round;
	int64_t time_ns, before_ns;
	int64_t read_ns, elapsed_ns;
	struct client_mark *counted; /* stb_ds map: this round's clients */
	struct arena arena;	     /* this round's strings */
};

struct client {
	uint32_t fd;
	char pid[16];
	char process[NAME_SIZE];
	char driver[NAME_SIZE];
	char device[NAME_SIZE];
	char *key;
	struct usage usage;
};

/* `part` is the label that names the queue or the region. */
static void add(struct fdinfo_decoder *self, const struct client *client, struct series template,
		struct label part, struct sample sample)
{
	struct label *label = template.labels;

	if (word_index(self->selected, template.name) < 0)
		return;
	template.kind = SERIES_LEVEL;
	template.engine = word_index(NPU_DRIVERS, client->driver) < 0 ? "GPU" : "NPU";
	if (text_starts(text_of(template.name), "drm.process.")) {
		template.transient = true;
		*label++ = (struct label){ "pid", self->by_name ? "*" : client->pid };
		*label++ = (struct label){ "process", client->process };
	}
	*label++ = (struct label){ "device", client->device };
	*label = part;
	sample.series = outlet_series(self->outlet, template);
	usage_sums_add(&self->sums, sample);
}

static void add_load(struct fdinfo_decoder *self, const struct client *client, struct label queue,
		     const char *method, struct sample sample)
{
	struct series series = { .quantity = "load", .unit = "%", .method = method };

	series.name = DRM_PROCESS_LOAD;
	add(self, client, series, queue, sample);
	series.name = DRM_LOAD;
	series.aggregate = true;
	add(self, client, series, queue, sample);
}

/* Raises the queue's totals, and gives their growth. Returns false for its first reading. */
static bool advance(struct fdinfo_decoder *self, const struct client *client,
		    const struct usage_part *part, double *growth)
{
	char *key = arena_printf(&self->arena, "%s %.*s", client->key, TEXT_ARGS(part->name));
	struct queue *queue = shgetp_null(self->queues, key);
	bool known = queue;

	if (!known) {
		shputs(self->queues, (struct queue){ key });
		queue = shgetp(self->queues, key);
	}
	queue->round = self->round;
	for (size_t i = 0; i < USAGE_KEY_COUNT; i++) {
		uint64_t highest = MAX(queue->values[i], part->values[i]);

		growth[i] = highest - queue->values[i];
		queue->values[i] = highest;
	}
	return known;
}

/* The busy share of the queue's capacity, from the most exact values that the driver gives. */
static double busy_share(const struct usage_part *part, const double *growth, int64_t elapsed_ns,
			 const char **method)
{
	double capacity = MAX(part->values[USAGE_CAPACITY], 1);

	if (part->has[USAGE_BUSY_NS]) {
		*method = "engine time in DRM fdinfo";
		return growth[USAGE_BUSY_NS] / elapsed_ns / capacity;
	}
	if (part->has[USAGE_TOTAL_CYCLES]) {
		*method = "busy cycles in DRM fdinfo";
		return growth[USAGE_CYCLES] / growth[USAGE_TOTAL_CYCLES] / capacity;
	}
	*method = "cycles in DRM fdinfo, as a share of the highest clock";
	return growth[USAGE_CYCLES] * NS_PER_S / elapsed_ns / part->values[USAGE_MAX_HZ] / capacity;
}

static void count_queue(struct fdinfo_decoder *self, const struct client *client,
			const struct usage_part *part, const char *name)
{
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = NAN };
	double growth[USAGE_KEY_COUNT];
	bool known = advance(self, client, part, growth);
	const char *method;
	double share = busy_share(part, growth, self->elapsed_ns, &method);

	if (!known) {
		sample.reason = "it takes two readings";
	} else if (!isfinite(share)) {
		sample.reason = "the driver gives cycles, but nothing to compare them with";
	} else if ((share - 1) * self->elapsed_ns > LONGEST_JOB_NS) {
		sample.impossible = true;
		sample.reason = arena_printf(
			&self->arena,
			"/proc/%s/fdinfo/%u read %" PRIu64 " for %s, which means %.6g %%",
			client->pid, client->fd,
			part->values[part->has[USAGE_BUSY_NS] ? USAGE_BUSY_NS : USAGE_CYCLES], name,
			100 * share);
	} else {
		sample.begin_ns = self->before_ns;
		sample.value = 100 * share;
	}
	add_load(self, client, (struct label){ "queue", name }, method, sample);
}

static void count_region(struct fdinfo_decoder *self, const struct client *client,
			 const struct usage_part *part, const char *name)
{
	bool resident = part->has[USAGE_RESIDENT];
	struct sample sample = { .begin_ns = TIME_UNKNOWN };
	struct series series = { .name = DRM_PROCESS_MEMORY,
				 .quantity = "memory",
				 .unit = "bytes" };

	series.method = resident ? "resident buffers in DRM fdinfo" : "all buffers in DRM fdinfo";
	sample.value = part->values[resident ? USAGE_RESIDENT : USAGE_ALLOCATED];
	add(self, client, series, (struct label){ "region", name }, sample);
	series.name = DRM_MEMORY;
	series.aggregate = true;
	add(self, client, series, (struct label){ "region", name }, sample);
}

static void count_clock(struct fdinfo_decoder *self, const struct client *client,
			const struct usage_part *part)
{
	struct series series = { .name = DRM_FREQUENCY,
				 .quantity = "frequency",
				 .unit = "Hz",
				 .method = "DRM fdinfo",
				 .peak = part->values[USAGE_MAX_HZ] };

	add(self, client, series, (struct label){ 0 },
	    (struct sample){ .begin_ns = TIME_UNKNOWN, .value = part->values[USAGE_HZ] });
}

static void explain_missing_times(struct fdinfo_decoder *self, const struct client *client)
{
	struct series series = {
		.name = DRM_LOAD, .quantity = "load", .unit = "%", .aggregate = true
	};
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = NAN };

	if (word_index(GPU_DRIVERS " " NPU_DRIVERS, client->driver) < 0)
		return;
	sample.reason =
		arena_printf(&self->arena, "%s puts no engine time in fdinfo; %s", client->driver,
			     text_starts(text_of(client->driver), "pan")
				     ? "as root, add --enable to switch its profiling on"
				     : "as root, the GPU scheduler's tracepoints may give it");
	for (struct cursor cursor = { self->no_time_reasons }; cursor.rest.size;) {
		struct text driver = cursor_sized(&cursor), reason = cursor_sized(&cursor);

		if (text_is(driver, client->driver))
			sample.reason = arena_text(&self->arena, reason);
	}
	add(self, client, series, (struct label){ 0 }, sample);
}

static void count_client(struct fdinfo_decoder *self, const struct client *client)
{
	bool timed = false;
	char name[NAME_SIZE];

	for (size_t i = 0; i < client->usage.part_count; i++) {
		const struct usage_part *part = &client->usage.parts[i];

		text_copy(part->name, name, sizeof(name));
		if (part->has[USAGE_BUSY_NS] || part->has[USAGE_CYCLES]) {
			count_queue(self, client, part, name);
			timed = true;
		}
		if (part->has[USAGE_RESIDENT] || part->has[USAGE_ALLOCATED])
			count_region(self, client, part, name);
		if (part->values[USAGE_HZ])
			count_clock(self, client, part);
	}
	if (!timed)
		explain_missing_times(self, client);
}

/* Returns the fdinfo text. */
static struct text take_client(struct cursor *cursor, struct client *client)
{
	snprintf(client->pid, sizeof(client->pid), "%u", cursor_u32(cursor));
	client->fd = cursor_u32(cursor);
	text_copy(cursor_sized(cursor), client->process, NAME_SIZE);
	text_copy(cursor_sized(cursor), client->device, NAME_SIZE);
	return text_head(cursor_sized(cursor), FDINFO_SIZE_LIMIT);
}

/* Returns whether this is a client that the round has not seen under another pid or fd. */
static bool identify(struct fdinfo_decoder *self, struct client *client, struct text text)
{
	const struct usage *usage = &client->usage;
	size_t bad = usage_parse(text, &client->usage);

	if (bad)
		outlet_loss(self->outlet, self->time_ns, bad, "lines of fdinfo could not be used");
	text_copy(usage->driver, client->driver, NAME_SIZE);
	if (usage->pci_address.size || !*client->device)
		text_copy(usage->pci_address.size ? usage->pci_address : usage->driver,
			  client->device, NAME_SIZE);
	if (usage->client_id.size)
		client->key = arena_printf(&self->arena, "%s %s %.*s", client->driver,
					   client->device, TEXT_ARGS(usage->client_id));
	else
		client->key = arena_printf(&self->arena, "%s/%u", client->pid, client->fd);
	if (!usage->driver.size || shgeti(self->counted, client->key) >= 0)
		return false;
	shputs(self->counted, (struct client_mark){ client->key });
	return true;
}

/* A shared client goes to the first process that holds it, brokers last. False if damaged. */
static bool count_clients(struct fdinfo_decoder *self, struct cursor cursor, bool brokers)
{
	struct client client;

	for (size_t i = 0; cursor.rest.size && i < FDINFO_MAX_FILES; i++) {
		struct text text = take_client(&cursor, &client);

		if (!cursor.overrun && brokers == (word_index(BROKERS, client.process) >= 0) &&
		    identify(self, &client, text))
			count_client(self, &client);
	}
	return !cursor.overrun && !cursor.rest.size;
}

static void end_round(struct fdinfo_decoder *self)
{
	for (ptrdiff_t i = shlen(self->queues); i--;)
		if (self->queues[i].round != self->round)
			(void)shdel(self->queues, self->queues[i].key);
	shfree(self->counted);
	arena_free(&self->arena);
	self->arena = (struct arena){ 0 };
	self->round++;
}

static void decode_packet(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct fdinfo_decoder *self = container_of(decoder, struct fdinfo_decoder, decoder);
	struct cursor cursor = { data };
	int64_t read_ns = time_ns - cursor_u32(&cursor) * NS_PER_US;
	bool hidden = cursor_u32(&cursor), sound;

	if (self->round && read_ns <= self->read_ns)
		return;
	self->before_ns = self->time_ns;
	self->time_ns = time_ns;
	self->elapsed_ns = read_ns - self->read_ns;
	self->read_ns = read_ns;
	if (hidden && !self->told_of_hidden)
		outlet_note(self->outlet, "other users' processes are hidden, so the drm figures "
					  "leave them out; run socscope as root");
	self->told_of_hidden |= hidden;
	sound = count_clients(self, cursor, false) && count_clients(self, cursor, true);
	if (!sound)
		outlet_loss(self->outlet, time_ns, 1, "a packet of fdinfo is damaged");
	usage_sums_emit(&self->sums, self->before_ns, time_ns, sound && !hidden);
	end_round(self);
}

static void close_decoder(struct decoder *decoder)
{
	struct fdinfo_decoder *self = container_of(decoder, struct fdinfo_decoder, decoder);

	usage_sums_free(&self->sums);
	shfree(self->queues);
	free(self->selected);
	free(self);
}

struct decoder *fdinfo_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct cursor layout = { stream->layout };
	struct text selected = text_head(cursor_sized(&layout), KIB);
	struct fdinfo_decoder *self;

	if (strcmp(stream->encoding, FDINFO_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){ .decode = decode_packet, .close = close_decoder };
	self->outlet = self->sums.outlet = outlet;
	self->by_name = context->processes_by_name;
	self->selected = xasprintf("%.*s", TEXT_ARGS(selected));
	self->no_time_reasons = text_head(layout.rest, 16 * KIB);
	sh_new_strdup(self->queues);
	return &self->decoder;
}
