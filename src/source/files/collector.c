/* Chooses the gauges to read, and chooses again when a device appears. */
#include "source/files/lookout.h"
#include "source/files/roster.h"
#include "source/selection.h"
#include "source/settings.h"

/* Each is a stream, and a pipeline takes only so many of those. */
enum { MAX_ROSTERS = 256 };

struct files_collector {
	struct collector collector;
	const struct root *root;
	struct selection selection;
	struct rulebook rulebook;
	struct gauges gauges;	 /* of the last roster */
	struct roster **rosters; /* stb_ds array; only the last is read */
	struct lookout *lookout;
	struct settings settings;
};

static struct files_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct files_collector, collector);
}

/* Keeps the gauges that are selected, and finds out which of them can be read. */
static void choose(struct files_collector *self, struct selection *selection, struct gauges *gauges)
{
	size_t kept = 0;

	array_each(gauge, gauges->list) {
		bool named = selection_claim(selection, gauge->name);

		if (!named && !selection_is_default(selection))
			continue;
		gauge_admit(gauges, gauge, self->root, named,
			    selection->enable ? &self->settings : NULL);
		gauges->list[kept++] = *gauge;
	}
	if (gauges->list)
		arrsetlen(gauges->list, kept);
}

static void add_roster(struct files_collector *self)
{
	arrput(self->rosters, roster_new(&self->gauges, self->root));
	self->collector.fd = roster_fd(arrlast(self->rosters));
}

/* The old roster has just been read, and the new one is read at once, so totals lose no time. */
static void take_new_devices(struct files_collector *self, struct packet_sink *sink)
{
	struct gauges found = { 0 };
	struct error error;
	int result = gauges_find(&self->rulebook, self->root, &found, &error);

	choose(self, &self->selection, &found);
	if (!gauges_succeed(&found, &self->gauges)) {
		gauges_free(&found);
		return;
	}
	if (result < 0 || arrlen(self->rosters) == MAX_ROSTERS) {
		if (result == 0)
			error_format(&error,
				     "devices have appeared more than the limit of %d times",
				     MAX_ROSTERS - 1);
		error_place(&error, "a new device is not measured");
		packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0, error.text));
		gauges_free(&found);
		return;
	}
	if (self->rosters)
		roster_retire(arrlast(self->rosters));
	gauges_free(&self->gauges);
	self->gauges = found;
	add_roster(self);
	roster_sample(arrlast(self->rosters), monotonic_now(), sink);
}

static void poll_files(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct files_collector *self = self_of(collector);
	bool due = now_ns >= collector->deadline_ns;

	if (self->rosters)
		(due ? roster_sample : roster_gather)(arrlast(self->rosters), now_ns, sink);
	if (due && lookout_poll(self->lookout, now_ns))
		take_new_devices(self, sink);
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct files_collector *self = self_of(collector);

	if (self->rosters)
		roster_finish(arrlast(self->rosters), now_ns, sink);
}

static void close_collector(struct collector *collector)
{
	struct files_collector *self = self_of(collector);

	lookout_free(self->lookout);
	array_each(roster, self->rosters)
		roster_free(*roster);
	arrfree(self->rosters);
	settings_restore(&self->settings);
	gauges_free(&self->gauges);
	rulebook_free(&self->rulebook);
	selection_free(&self->selection);
	free(self);
}

/* The sampling thread needs terms of its own, since matching one marks it. */
static void copy_selection(struct selection *copy, const struct selection *selection)
{
	copy->enable = selection->enable;
	array_each(term, selection->terms)
		arrput(copy->terms,
		       (struct selection_term){ arena_string(&copy->arena, term->text) });
}

int files_collect(const struct context *context, struct selection *selection,
		  struct collector **collector, struct error *error)
{
	struct files_collector *self = xcalloc(1, sizeof(*self));
	int result = rulebook_load(context, &self->rulebook, error);

	self->root = &context->root;
	self->collector = (struct collector){
		.period_ns = selection->period_ns,
		.fd = -1,
		.poll = poll_files,
		.stop = stop,
		.close = close_collector,
	};
	if (result == 0) {
		/* The lookout comes first, so that no device can slip in between the two. */
		self->lookout = lookout_new(self->root, rulebook_globs(&self->rulebook));
		result = gauges_find(&self->rulebook, self->root, &self->gauges, error);
	}
	if (result == 0)
		choose(self, selection, &self->gauges);
	if (result < 0 || (!arrlen(self->gauges.list) && !selection_is_default(selection))) {
		close_collector(&self->collector);
		return result;
	}
	copy_selection(&self->selection, selection);
	if (arrlen(self->gauges.list))
		add_roster(self);
	*collector = &self->collector;
	return 0;
}
