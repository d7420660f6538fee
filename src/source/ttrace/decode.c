#include "base/units.h"
#include "source/ttrace/activity.h"
#include "source/ttrace/log.h"
#include "source/ttrace/ttrace.h"

/* Jiffies read 0 this long after boot. */
#define JIFFIES_ZERO_NS (300 * NS_PER_S)
/* A dump whose newest item seems older than this, or in the future, is on some other clock. */
#define MAX_DUMP_AGE_NS (60 * NS_PER_S)
#define MAX_CLOCK_LEAD_NS NS_PER_S

struct ttrace_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	bool live;
	struct names names;
	struct order order;
	struct activity *activity;
	int64_t end_ns; /* of the dumps so far */
	bool explained;
};

static struct ttrace_decoder *self_of(struct decoder *decoder)
{
	return container_of(decoder, struct ttrace_decoder, decoder);
}

static struct field name_field(const char *name, const char *value, uint64_t number)
{
	if (!value)
		return field_unsigned(name, number);
	return field_text(name, text_of(value));
}

/* The payload of an unknown type is shown byte by byte. */
static uint8_t element_size(const struct ring_item *item)
{
	if (item->type == TYPE_SYNC)
		return 4;
	return item->type <= TYPE_U64 ? 1 << item->type : 1;
}

static void emit_record(struct ttrace_decoder *self, const struct entry *entry)
{
	const struct ring_item *item = &entry->item;
	struct field fields[] = {
		field_unsigned("pid", entry->pid),
		field_unsigned("uid", item->uid),
		name_field("group", names_group(&self->names, item), item->group),
		name_field("class", names_class(&self->names, item), item->class),
		name_field("token", names_token(&self->names, item), item->token),
		{ text_of("data"), FIELD_ARRAY, element_size(item), .bytes = item->payload },
	};
	struct event event = {
		.kind = EVENT_RECORD,
		.time_ns = entry->time_ns,
		.owner = owner_of_ring(entry->pid),
		.record = { names_label(&self->names, self->outlet, item, ""), item->stamp, -1,
			    fields, ARRAY_SIZE(fields) },
	};

	if (entry->pid == PID_UNKNOWN)
		fields[0].type = FIELD_NULL;
	outlet_emit(self->outlet, &event);
}

static void emit_records(struct ttrace_decoder *self)
{
	const struct entry **stored = xcalloc(arrlenu(self->order.entries) + 1, sizeof(*stored));

	array_each(entry, self->order.entries)
		if (!entry->age)
			stored[entry->position] = entry;
	for (size_t i = 0; stored[i]; i++)
		emit_record(self, stored[i]);
	free(stored);
}

/* How long before `time_ns` a live dump's newest item was written. */
static int64_t live_age_ns(struct ttrace_decoder *self, int64_t time_ns, const struct entry *newest)
{
	int64_t jiffies_ns = outlet_reading(self->outlet, time_ns) - JIFFIES_ZERO_NS;
	int64_t age_ns = (int32_t)(jiffies_ns / NS_PER_US - newest->item.stamp) * NS_PER_US;

	if (age_ns >= -MAX_CLOCK_LEAD_NS && age_ns <= MAX_DUMP_AGE_NS)
		return MAX(age_ns, 0);
	outlet_note(self->outlet,
		    "a dump's time stamps are far from the uptime, so its newest item "
		    "is placed where the dump was read");
	return 0;
}

/* A dump that continues an earlier one already has its place. */
static void place_dump(struct ttrace_decoder *self, int64_t time_ns)
{
	const struct entry *newest = &arrlast(self->order.entries);
	bool restarts = self->order.link == LINK_RESTARTS;

	if (restarts) {
		activity_break(self->activity);
		outlet_note(self->outlet,
			    "UIDs start again between two dumps, as after a reboot; %s",
			    self->live ? "the driver was reloaded"
				       : "the later dump is placed straight after the earlier");
	}
	if (self->order.link == LINK_CONTINUES)
		return;
	if (self->live)
		time_ns -= live_age_ns(self, time_ns, newest) + newest->time_ns;
	else if (restarts)
		time_ns = self->end_ns;
	order_shift(&self->order, time_ns);
}

static void explain(struct ttrace_decoder *self)
{
	int64_t tick_ns = self->order.tick_ns;

	if (self->explained)
		return;
	self->explained = true;
	outlet_note(self->outlet,
		    "Timed Trace spans are the driver's work on the CPU, timed in whole jiffies "
		    "(%s%s); the trace does not show when the GPU ran",
		    tick_ns ? format_duration(tick_ns).text : "of unknown length",
		    tick_ns ? " here" : "");
}

static void decode(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct ttrace_decoder *self = self_of(decoder);
	bool oversized = data.size > 2 * DUMP_MAX_SIZE;
	bool has_items = !oversized && order_add(&self->order, data);

	if (oversized || self->order.damaged)
		outlet_loss(self->outlet, time_ns, 0, "a stored dump is damaged");
	if (!has_items)
		return;
	place_dump(self, time_ns);
	self->end_ns = arrlast(self->order.entries).time_ns;
	outlet_reach(self->outlet, self->end_ns);
	if (outlet_wants(self->outlet, EVENT_RECORD))
		emit_records(self);
	if (!outlet_wants(self->outlet, EVENT_SPAN | EVENT_INSTANT | EVENT_SAMPLE))
		return;
	explain(self);
	array_each(entry, self->order.entries)
		if (!entry->age)
			activity_add(self->activity, entry);
	activity_end_dump(self->activity, self->end_ns);
}

static void finish(struct decoder *decoder)
{
	activity_break(self_of(decoder)->activity);
}

static void close_decoder(struct decoder *decoder)
{
	struct ttrace_decoder *self = self_of(decoder);

	activity_free(self->activity);
	order_free(&self->order);
	names_free(&self->names);
	free(self);
}

struct decoder *ttrace_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct ttrace_decoder *self;

	if (strcmp(stream->encoding, TTRACE_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder =
		(struct decoder){ .decode = decode, .finish = finish, .close = close_decoder };
	self->outlet = outlet;
	self->live = strcmp(stream->clock, CLOCK_NAME_MONO) == 0;
	self->activity = activity_new(outlet, &self->names);
	if (!names_read(&self->names, stream->layout, outlet))
		outlet_loss(outlet, TIME_UNKNOWN, 0, "the stored token names are damaged");
	return &self->decoder;
}
