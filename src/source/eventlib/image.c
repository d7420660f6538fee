/* Imports a saved copy of a provider's region. */
#include "base/arena.h"
#include "base/embedded.h"
#include "catalog/catalog.h"
#include "dialect/event_provider.h"
#include "source/eventlib/eventlib.h"
#include "source/tegra.h"

#define SELF_TEST_SIGNATURE "\x44\x33\x22\x11"

#define MAX_PADDING (64 * KIB)

enum { MESSAGES_PER_PACKET = 512 };

struct image_importer {
	struct importer importer;
	struct stream stream;
	struct packet *remarks; /* sent first */
	size_t remarks_sent;
	struct message *messages;
	uint64_t *watermarks; /* for each packet, the earliest ticks in it or after it */
	size_t packets_sent;
	struct buffer packet;
	struct arena arena;
};

static void add_note(struct image_importer *importer, const char *text)
{
	arrput(importer->remarks, packet_note(&importer->stream, text));
}

static void add_loss(struct image_importer *importer, uint64_t lost, const char *reason)
{
	arrput(importer->remarks, packet_loss(&importer->stream, TIME_UNKNOWN, lost,
					      arena_string(&importer->arena, reason)));
}

static void read_ring(struct image_importer *importer, const struct ring *ring)
{
	size_t first = arrlenu(importer->messages);
	bool whole = ring_read(ring, &importer->messages);
	size_t count = arrlenu(importer->messages) - first;
	uint64_t written = ring->next_sequence - 1 - (ring->reserve != ring->valid);

	if (!whole)
		add_loss(importer,
			 written > count && written < UINT64_C(1) << 48 ? written - count : 0,
			 "the image is cut or damaged");
	else if (count && importer->messages[first].sequence > 1)
		add_loss(importer, importer->messages[first].sequence - 1,
			 "the ring had overwritten its oldest records");
}

static int read_region(struct image_importer *importer, struct input *input, struct error *error)
{
	struct text image = input_peek(input, REGION_HEADER_SIZE);
	struct region region;
	struct ring ring;

	if (region_open(&region, image, error) < 0) {
		if (!text_starts(image, REGION_MAGIC))
			return -1;
		add_loss(importer, 0, error->text);
		return 0;
	}
	image = input_peek(input, region_size(&region) + MAX_PADDING);
	if (text_find(text_after(image, region_size(&region)), REGION_MAGIC))
		add_loss(importer, 0, JOINED_FILES);
	for (uint32_t i = 0; i < region.ring_count; i++) {
		if (ring_open(&ring, &region, i, image, error) < 0)
			add_loss(importer, 0, error->text);
		else
			read_ring(importer, &ring);
	}
	return 0;
}

static const struct message *first_misfit(const struct image_importer *importer,
					  const struct provider *provider)
{
	array_each(message, importer->messages)
		if (message->type < provider->event_count &&
		    message->payload.size != provider->events[message->type].size)
			return message;
	return NULL;
}

static bool explains_all(const struct image_importer *importer, const struct provider *provider)
{
	array_each(message, importer->messages)
		if (message->type >= provider->event_count)
			return false;
	return !first_misfit(importer, provider);
}

/*
 * An image does not say which release wrote it, so the schema is chosen by the sizes of its
 * records.
 */
static const struct provider *choose_among(struct image_importer *importer, struct provider **given)
{
	const struct provider *chosen = arrlast(given);
	size_t fitting = 0;

	if (arrlen(given) == 1)
		return chosen;
	array_each(provider, given) {
		if (explains_all(importer, *provider)) {
			chosen = *provider;
			fitting++;
		}
	}
	add_note(importer, arena_printf(&importer->arena,
					"records were read with %s, and fit %zu of the %zu schemas "
					"given; name the device's own with --describe to be sure",
					chosen->path, fitting, arrlenu(given)));
	return chosen;
}

/* Without a description, R32's is used if every record has the size that it gives. */
static int choose_layout(struct image_importer *importer, const struct context *context,
			 struct error *error)
{
	struct provider **given = catalog_providers(context->catalog);
	const struct message *misfit;
	struct text built_in;
	struct provider *r32;

	if (given) {
		importer->stream.layout = choose_among(importer, given)->json;
		return 0;
	}
	if (!importer->messages ||
	    text_starts(importer->messages[0].payload, SELF_TEST_SIGNATURE)) {
		/* The kernel's provider `test` has no schema, and no types. */
		importer->stream.layout = text_of(EMPTY_SCHEMA);
		return 0;
	}
	built_in = embedded_read(embedded_data, "tegra-r32.json", &importer->arena);
	r32 = provider_parse(built_in, "the built-in R32 layout", error);
	if (!r32)
		return -1;
	misfit = first_misfit(importer, r32);
	if (misfit) {
		add_note(importer,
			 arena_printf(&importer->arena,
				      "records of type %u have %zu bytes, not the %u of the "
				      "built-in R32 layout, so all are "
				      "left undecoded; give the device's schema with --describe",
				      misfit->type, misfit->payload.size,
				      r32->events[misfit->type].size));
	} else {
		importer->stream.layout = built_in;
		add_note(importer,
			 "Tegra records were read with the built-in R32 layout; --describe "
			 "takes the device's own schema");
	}
	provider_free(r32);
	return 0;
}

/* A ring is in the order of writing, and an engine logs a task's begin only after its end. */
static void find_watermarks(struct image_importer *importer)
{
	uint64_t earliest = UINT64_MAX;

	for (size_t i = arrlenu(importer->messages); i--;) {
		earliest = MIN(earliest, importer->messages[i].ticks);
		*array_slot(importer->watermarks, i / MESSAGES_PER_PACKET) = earliest;
	}
}

static int next(struct importer *base, struct packet *packet, struct error *error)
{
	struct image_importer *importer = container_of(base, struct image_importer, importer);
	size_t index = importer->packets_sent, first = index * MESSAGES_PER_PACKET;

	if (importer->remarks_sent < arrlenu(importer->remarks)) {
		*packet = importer->remarks[importer->remarks_sent++];
		return 1;
	}
	if (index == arrlenu(importer->watermarks))
		return 0;
	importer->packet.size = 0;
	for (size_t i = first; i < MIN(first + MESSAGES_PER_PACKET, arrlenu(importer->messages));
	     i++)
		message_put(&importer->packet, &importer->messages[i]);
	*packet = packet_data(&importer->stream,
			      ticks_to_ns(importer->watermarks[index], importer->stream.tick_rate),
			      buffer_text(&importer->packet));
	importer->packets_sent++;
	return 1;
}

static void close_importer(struct importer *base)
{
	struct image_importer *importer = container_of(base, struct image_importer, importer);

	arrfree(importer->remarks);
	arrfree(importer->messages);
	arrfree(importer->watermarks);
	buffer_free(&importer->packet);
	arena_free(&importer->arena);
	free(importer);
}

struct importer *image_import(const struct context *context, struct input *input,
			      struct error *error)
{
	struct image_importer *importer = xcalloc(1, sizeof(*importer));

	importer->importer = (struct importer){ next, close_importer };
	importer->stream = (struct stream){
		.source = "eventlib",
		.encoding = EVENTLIB_MESSAGES,
		.name = "image",
		.clock = CLOCK_NAME_COUNTER,
		/* A device has a ring per engine, so images given together belong together. */
		.timebase = "eventlib image",
		.tick_rate = tegra_tick_rate(context),
	};
	if (read_region(importer, input, error) < 0 ||
	    choose_layout(importer, context, error) < 0) {
		error_format_place(error, "%s", input_name(input));
		close_importer(&importer->importer);
		return NULL;
	}
	if (!context->clock_rate && importer->messages)
		add_note(importer, TEGRA_RATE_NOTE);
	find_watermarks(importer);
	return &importer->importer;
}
