#include <math.h>

#include "dialect/description.h"
#include "dialect/dialect.h"
#include "source/fdinfo/decoder.h"
#include "source/fdinfo/encoding.h"
#include "source/fdinfo/queues.h"
#include "source/fdinfo/sums.h"

/* These hold devices open for others. */
#define BROKERS "systemd systemd-logind elogind seatd"

struct client_mark {
	const char *key;
};

struct fdinfo_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	const struct catalog *catalog;
	char *selected;
	struct text no_time_reasons;
	struct queues queues;
	struct usage_sums sums;
	bool tells_of_closes;
	bool by_name;
	bool told_of_hidden;

	int64_t time_ns;
	struct client_mark *counted; /* stb_ds map: this round's clients */
	struct arena arena;	     /* this round's strings */
};

static const char *keep_name(struct fdinfo_decoder *self, struct text name)
{
	return arena_text(&self->arena, text_head(name, USAGE_NAME_SIZE));
}

/* `part` is the label that names the queue or the region. NULL if the series is not wanted. */
static const struct series *series_of(struct fdinfo_decoder *self, const struct client *client,
				      struct series template, struct label part)
{
	struct label *label = template.labels;

	if (word_index(self->selected, template.name) < 0)
		return NULL;
	template.kind = SERIES_LEVEL;
	template.engine = client->driver ? client->driver->engine : "GPU";
	if (text_starts(text_of(template.name), "drm.process.")) {
		template.transient = true;
		*label++ = (struct label){ "pid", self->by_name ? "*" : client->pid };
		*label++ = (struct label){ "process", client->process };
	}
	*label++ = (struct label){ "device", client->device };
	*label = part;
	return outlet_series(self->outlet, template);
}

static void count_load(struct fdinfo_decoder *self, struct queue_load *load)
{
	struct series series = {
		.name = DRM_PROCESS_LOAD, .quantity = "load", .unit = "%", .method = load->method
	};
	struct label queue = { "queue", load->queue };

	load->own.series = series_of(self, &load->client, series, queue);
	usage_sums_add(&self->sums, load->own, 0);
	series.name = DRM_LOAD;
	series.aggregate = true;
	load->of_total.series = series_of(self, &load->client, series, queue);
	usage_sums_add(&self->sums, load->of_total, 0);
}

static void count_region(struct fdinfo_decoder *self, const struct client *client,
			 const struct usage_part *part)
{
	bool resident = part->has[USAGE_RESIDENT];
	struct label region = { "region", keep_name(self, part->name) };
	struct sample sample = {
		.begin_ns = TIME_UNKNOWN,
		.value = part->values[resident ? USAGE_RESIDENT : USAGE_ALLOCATED]
	};
	double shared = fmin(part->values[USAGE_SHARED], sample.value);
	struct series series = { .name = DRM_PROCESS_MEMORY,
				 .quantity = "memory",
				 .unit = "bytes" };

	series.method = resident ? "resident buffers in DRM fdinfo, shared ones counted once"
				 : "all buffers in DRM fdinfo, shared ones counted once";
	sample.series = series_of(self, client, series, region);
	usage_sums_add(&self->sums, sample, shared);
	series.name = DRM_MEMORY;
	series.aggregate = true;
	sample.series = series_of(self, client, series, region);
	usage_sums_add(&self->sums, sample, shared);
}

static void count_clock(struct fdinfo_decoder *self, const struct client *client,
			const struct usage_part *part)
{
	struct series series = { .name = DRM_FREQUENCY,
				 .quantity = "frequency",
				 .unit = "Hz",
				 .method = "DRM fdinfo",
				 .peak = part->values[USAGE_MAX_HZ] };
	struct sample sample = { series_of(self, client, series, (struct label){ 0 }), TIME_UNKNOWN,
				 part->values[USAGE_HZ] };

	usage_sums_add(&self->sums, sample, 0);
}

static void explain_missing_times(struct fdinfo_decoder *self, const struct client *client,
				  struct text driver)
{
	struct series series = {
		.name = DRM_LOAD, .quantity = "load", .unit = "%", .aggregate = true
	};
	struct sample sample = { series_of(self, client, series, (struct label){ 0 }), TIME_UNKNOWN,
				 NAN };

	sample.reason = arena_printf(
		&self->arena, "%s puts no engine time in fdinfo; %s", keep_name(self, driver),
		text_starts(driver, "pan")
			? "as root, add --enable to switch its profiling on"
			: "as root, the GPU scheduler's tracepoints may give it");
	for (struct cursor cursor = { self->no_time_reasons }; cursor.rest.size;) {
		struct text named = cursor_sized(&cursor), reason = cursor_sized(&cursor);

		if (text_same(named, driver))
			sample.reason = arena_text(&self->arena, reason);
	}
	usage_sums_add(&self->sums, sample, 0);
}

static void count_client(struct fdinfo_decoder *self, const struct client *client,
			 const struct usage *usage)
{
	bool timed = false;

	for (const struct usage_part *part = usage->parts; part < usage->parts + usage->part_count;
	     part++) {
		if (part->has[USAGE_BUSY_NS] || part->has[USAGE_CYCLES]) {
			queues_add(&self->queues, client, part, &self->arena);
			timed = true;
		}
		if (part->has[USAGE_RESIDENT] || part->has[USAGE_ALLOCATED])
			count_region(self, client, part);
		if (part->values[USAGE_HZ])
			count_clock(self, client, part);
	}
	/* A driver that is not described may be a display's, which has no load to miss. */
	if (!timed && client->driver)
		explain_missing_times(self, client, usage->driver);
}

/* Returns the fdinfo text. */
static struct text take_client(struct fdinfo_decoder *self, struct cursor *cursor,
			       struct client *client)
{
	*client = (struct client){ arena_printf(&self->arena, "%u", cursor_u32(cursor)) };
	client->fd = cursor_u32(cursor);
	client->process = keep_name(self, cursor_sized(cursor));
	client->device = keep_name(self, cursor_sized(cursor));
	return text_head(cursor_sized(cursor), FDINFO_SIZE_LIMIT);
}

/* Returns whether this is a client that the round has not seen under another pid or fd. */
static bool identify(struct fdinfo_decoder *self, struct client *client, const struct usage *usage)
{
	client->driver = catalog_gpu_driver(self->catalog, usage->driver);
	if (usage->pci_address.size || !*client->device)
		client->device = keep_name(self, usage->pci_address.size ? usage->pci_address
									 : usage->driver);
	if (!text_to_u64(usage->client_id, &client->id))
		client->id = 0;
	if (usage->client_id.size)
		client->key =
			arena_printf(&self->arena, "%s %s %.*s", keep_name(self, usage->driver),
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
	struct usage usage;

	for (size_t i = 0; cursor.rest.size && i < FDINFO_MAX_FILES; i++) {
		struct text text = take_client(self, &cursor, &client);
		size_t bad;

		if (cursor.overrun || brokers != (word_index(BROKERS, client.process) >= 0))
			continue;
		bad = usage_parse(text, &usage);
		if (bad)
			outlet_loss(self->outlet, self->time_ns, bad,
				    "lines of fdinfo could not be used");
		if (identify(self, &client, &usage))
			count_client(self, &client, &usage);
	}
	return !cursor.overrun && !cursor.rest.size;
}

static void decode_packet(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct fdinfo_decoder *self = container_of(decoder, struct fdinfo_decoder, decoder);
	struct usage_round round = { self->time_ns, time_ns };
	struct cursor cursor = { data };
	int64_t read_ns = time_ns - cursor_u32(&cursor) * NS_PER_US;
	bool hidden = cursor_u32(&cursor), closed = self->tells_of_closes && cursor_u32(&cursor);
	bool sound;

	if (self->queues.reading && read_ns <= self->queues.read_ns)
		return;
	self->time_ns = time_ns;
	if (hidden && !self->told_of_hidden)
		outlet_note(self->outlet, "other users' processes are hidden, so the drm figures "
					  "leave them out; run socscope as root");
	self->told_of_hidden |= hidden;
	queues_begin(&self->queues, read_ns, round.begin_ns);
	sound = count_clients(self, cursor, false) && count_clients(self, cursor, true);
	if (!sound)
		outlet_loss(self->outlet, time_ns, 1, "a packet of fdinfo is damaged");
	round.all_seen = sound && !hidden;
	round.all_stayed = queues_end(&self->queues, &self->arena) && !closed;
	array_each(load, self->queues.loads)
		count_load(self, load);
	usage_sums_emit(&self->sums, round);
	shfree(self->counted);
	arena_free(&self->arena);
	self->arena = (struct arena){ 0 };
}

static void close_decoder(struct decoder *decoder)
{
	struct fdinfo_decoder *self = container_of(decoder, struct fdinfo_decoder, decoder);

	usage_sums_free(&self->sums);
	queues_free(&self->queues);
	free(self->selected);
	free(self);
}

struct decoder *fdinfo_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct cursor layout = { stream->layout };
	struct text selected = text_head(cursor_sized(&layout), KIB);
	bool is_current = strcmp(stream->encoding, FDINFO_ENCODING) == 0;
	struct fdinfo_decoder *self;

	if (!is_current && strcmp(stream->encoding, FDINFO_ENCODING_1) != 0)
		return source_unknown_encoding(stream, error);
	if (context->catalog &&
	    dialect_load_board(context->catalog, NULL, "gpu_drivers", error) < 0)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){ .decode = decode_packet, .close = close_decoder };
	self->outlet = self->sums.outlet = outlet;
	self->catalog = context->catalog;
	self->tells_of_closes = is_current;
	self->by_name = context->processes_by_name;
	self->selected = xasprintf("%.*s", TEXT_ARGS(selected));
	self->no_time_reasons = text_head(layout.rest, 16 * KIB);
	return &self->decoder;
}
