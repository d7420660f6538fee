/*
 * What the firmware of Tegra's video input tells of frames and faults. A worker logs these in
 * batches, so an event's own time is not the frame's. Only this shows a camera under Argus.
 */
#include <inttypes.h>
#include <stdio.h>

#include "dialect/board_faults.h"
#include "source/tegra.h"
#include "source/tracepoints/tegra_hits.h"
#include "source/tracepoints/translators.h"

/* The firmware hears of what the hardware did within this time. */
#define MAX_LAG_NS NS_PER_S

enum { LOGGED, UNIT, TAG, CHANNEL, FRAME, STAMP, DATA, OLD_TAG, OLD_PLACE, OLD_STAMP, STATUS };
enum { RECENT_FAULTS = 64 };

struct notice {
	struct text tag;
	uint64_t unit;
	uint64_t channel;
	uint64_t frame;
	uint64_t stamp;
	uint64_t data;
	bool ends_logged;
};

struct vinotify {
	struct translator translator;
	struct tegra_hits hits;
	bool described;
	/* The firmware logs an error once as such, and perhaps again as an event. */
	struct told_fault {
		const struct fault_kind *kind;
		uint64_t stamp;
		uint64_t channel;
	} told[RECENT_FAULTS];
	size_t told_count;
};

/* The word after a label. A value that is no number runs into the field before it. */
static struct text word_after(struct text line, const char *label)
{
	struct text word = { 0 };

	if (text_take_past(&line, label))
		text_take_word(&line, &word);
	return word;
}

static bool read_text(struct text line, struct notice *notice)
{
	notice->tag = word_after(line, " tag:");
	notice->ends_logged = text_to_u64(word_after(line, " vi:"), &notice->unit);
	return notice->tag.size && text_to_u64(word_after(line, " channel:"), &notice->channel) &&
	       text_to_u64(word_after(line, " frame:"), &notice->frame) &&
	       text_to_u64(word_after(line, " vi_tstamp:"), &notice->stamp) &&
	       text_to_u64(word_after(line, " data:"), &notice->data);
}

static bool read_fields(const struct catalog *catalog, const struct hit *hit, struct notice *notice)
{
	uint64_t tag = hit_number(hit, OLD_TAG), place = hit_number(hit, OLD_PLACE);

	*notice = (struct notice){ .channel = place >> 8 & 0xff,
				   .frame = place >> 16 & 0xffff,
				   .stamp = hit_number(hit, OLD_STAMP),
				   .data = hit_number(hit, DATA) };
	if (hit_has_number(hit, TAG)) {
		tag = hit_number(hit, TAG) >> 1;
		notice->unit = hit_number(hit, UNIT);
		notice->channel = hit_number(hit, CHANNEL);
		notice->frame = hit_number(hit, FRAME);
		notice->stamp = hit_number(hit, STAMP);
		notice->ends_logged = true;
	}
	notice->tag = text_of(empty_if_null(catalog_symbol(catalog, "tegra.vi_tag", tag)));
	return hit_has_number(hit, TAG) || hit_has_number(hit, OLD_PLACE);
}

/* In ns of the counter. Releases give the hardware's stamp in ns, in ticks, or in 32 bits of them.
 */
static uint64_t reading_of(const struct context *context, uint64_t logged, uint64_t stamp)
{
	uint64_t rate = tegra_tick_rate(context), logged_ns = ticks_to_ns(logged, rate);
	uint32_t ticks_before = logged - stamp;

	if (logged_ns + MAX_LAG_NS - stamp < 2 * MAX_LAG_NS)
		return stamp;
	return ticks_before < rate && ticks_before < logged
		       ? (uint64_t)ticks_to_ns(logged - ticks_before, rate)
		       : logged_ns;
}

static bool is_news(struct vinotify *self, struct told_fault fault)
{
	for (size_t i = 0; i < MIN(self->told_count, RECENT_FAULTS); i++)
		if (self->told[i].kind == fault.kind && self->told[i].stamp == fault.stamp &&
		    self->told[i].channel == fault.channel)
			return false;
	self->told[self->told_count++ % RECENT_FAULTS] = fault;
	return true;
}

static const struct catalog *catalog_of(struct vinotify *self)
{
	const struct router *router = self->hits.router;
	struct error error;

	if (!self->described && catalog_load_faults(router->context->catalog, &error) < 0)
		outlet_note(router->outlet, "%s", error.text);
	self->described = true;
	return router->context->catalog;
}

static void tell_of_fault(struct vinotify *self, const struct fault_kind *kind, int64_t time_ns,
			  struct text message)
{
	outlet_fault(self->hits.router->outlet, MAX(time_ns, 0),
		     (struct fault){ kind, "the camera's firmware", message });
}

static void take_notice(struct vinotify *self, const struct hit *hit, const struct notice *notice)
{
	const struct router *router = self->hits.router;
	const struct fault_kind *kind =
		catalog_tagged_fault(catalog_of(self), notice->tag, notice->data);
	uint64_t reading_ns = reading_of(router->context, hit_number(hit, LOGGED), notice->stamp);
	struct capture_step step = { CAPTURE_SPOILT,	  notice->unit,
				     notice->channel,	  notice->frame,
				     notice->ends_logged, clock_time(self->hits.clock, reading_ns),
				     reading_ns };
	char message[FAULT_MAX_MESSAGE];

	if (kind && is_news(self, (struct told_fault){ kind, notice->stamp, notice->channel })) {
		snprintf(message, sizeof(message),
			 "%s channel:0x%02" PRIx64 " frame:%" PRIu64 " data:0x%" PRIx64, kind->tag,
			 notice->channel, notice->frame, notice->data);
		tell_of_fault(self, kind, step.time_ns, text_of(message));
	}
	if (text_is(notice->tag, "CHANSEL_PXL_SOF"))
		step.kind = CAPTURE_BEGINS;
	else if (text_is(notice->tag, "CHANSEL_PXL_EOF") ||
		 text_is(notice->tag, "ATOMP_FRAME_DONE"))
		step.kind = CAPTURE_ENDS;
	else if (!kind || !kind->spoils)
		return;
	router_push(router, SYSTEM_CAPTURE, hit)->capture = step;
}

/* A copy of the hit with the firmware's time as a number; 0 if it has none. */
static struct hit with_time(struct vinotify *self, const struct hit *hit)
{
	struct hit timed = *hit;
	uint64_t ticks;

	if (text_to_u64(word_after(hit->line, "tstamp:"), &ticks))
		timed.fields[LOGGED] = field_unsigned("tstamp", ticks);
	tegra_choose_clock(&self->hits, &timed, LOGGED);
	return timed;
}

static void on_notice(void *state, const struct hit *untimed)
{
	struct vinotify *self = state;
	struct hit hit = with_time(self, untimed);
	struct notice notice = { 0 };
	bool whole = text_find(hit.line, " vi_tstamp:")
			     ? read_text(hit.line, &notice)
			     : read_fields(catalog_of(self), &hit, &notice);

	if (whole && hit_number(&hit, LOGGED))
		take_notice(self, &hit, &notice);
	else
		router_reject(self->hits.router, &hit, "rtcpu_vinotify");
}

/* An interrupt of the CSI receiver is logged once for each of its classes. */
static void on_link_error(void *state, const struct hit *untimed)
{
	struct vinotify *self = state;
	struct hit hit = with_time(self, untimed);
	const struct fault_kind *kind =
		catalog_tagged_fault(catalog_of(self), text_of("NVCSI_INTR"), 0);
	char message[FAULT_MAX_MESSAGE];

	if (!kind || !hit_number(&hit, LOGGED) ||
	    !is_news(self, (struct told_fault){ kind, hit_number(&hit, LOGGED) }))
		return;
	snprintf(message, sizeof(message), "%s status:0x%" PRIx64, kind->tag,
		 hit_number(&hit, STATUS));
	tell_of_fault(self, kind, tegra_hit_time(&self->hits, &hit, LOGGED), text_of(message));
}

static void close_vinotify(struct translator *translator)
{
	free(container_of(translator, struct vinotify, translator));
}

void tegra_vinotify_subscribe(struct router *router)
{
	static const struct wanted_field fields[] = {
		{ "tstamp" },	 { "unit" },	  { "tag_tag" }, { "tag_channel" },
		{ "tag_frame" }, { "vi_ts" },	  { "data" },	 { "tag" },
		{ "ch_frame" },	 { "vi_tstamp" }, { "status" },	 { 0 },
	};
	struct vinotify *self = xcalloc(1, sizeof(*self));
	const struct subscription subscriptions[] = {
		{ "rtcpu_vinotify_event", fields, on_notice, self },
		{ "rtcpu_vinotify_error", fields, on_notice, self },
		{ "rtcpu_vinotify_event_ts64", fields, on_notice, self },
		{ "rtcpu_vinotify_handle_msg", fields, on_notice, self },
		{ "rtcpu_nvcsi_intr", fields, on_link_error, self },
	};

	self->translator = (struct translator){ .close = close_vinotify };
	self->hits = (struct tegra_hits){ router, "tegra camera" };
	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
	router_keep(router, &self->translator);
}
