#include "source/latecomer.h"
#include "catalog/memory.h"
#include "source/selection.h"

#define LOOK_NS NS_PER_S

/* A driver makes a device's files one by one, so the first try may come too early. */
enum { TRIES = 2 };

struct latecomer {
	struct collector collector;
	struct context context;
	struct selection selection;
	double memory_peak;
	const char *glob;
	collect_function *collect;
	/* Both stay open, since packets on their way refer to their streams. */
	struct collector *meanwhile;
	struct collector *arrived;
	struct collector *current; /* the one that is polled, or NULL */
	size_t matches;
	unsigned tries;
	int64_t start_ns;
	int64_t look_ns;
};

static struct latecomer *self_of(struct collector *collector)
{
	return container_of(collector, struct latecomer, collector);
}

static size_t count_matches(const struct latecomer *self)
{
	char **paths = root_glob(&self->context.root, self->glob);
	size_t count = arrlenu(paths);

	paths_free(paths);
	return count;
}

static void copy_schedule(struct collector *to, const struct collector *from)
{
	to->period_ns = from->period_ns;
	to->deadline_ns = from->deadline_ns;
	to->fd = from->fd;
	to->punctual = from->punctual;
}

static void follow(struct latecomer *self)
{
	struct collector waiting = { .deadline_ns = self->look_ns, .fd = -1 };

	if (self->arrived && !self->current)
		waiting.deadline_ns = INT64_MAX;
	copy_schedule(&self->collector, self->current ? self->current : &waiting);
}

static int begin(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	return collector->start ? collector->start(collector, now_ns, sink, error) : 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct collector *current = self_of(collector)->current;

	if (current && current->stop)
		current->stop(current, now_ns, sink);
}

static int try_device(struct latecomer *self, struct packet_sink *sink, struct error *error)
{
	int64_t now_ns;

	catalog_free(self->context.catalog);
	self->context.catalog = catalog_new();
	*catalog_memory_peak(self->context.catalog) = self->memory_peak;
	if (self->collect(&self->context, &self->selection, &self->arrived, error) < 0)
		return -1;
	if (!self->arrived)
		return 0;
	self->tries = 0;
	now_ns = monotonic_now();
	/* In step with the other sources, so that all wake together and each interval has a sample.
	 */
	self->arrived->deadline_ns = now_ns - (now_ns - self->start_ns) % self->selection.period_ns;
	if (begin(self->arrived, now_ns, sink, error) < 0)
		return -1;
	stop(&self->collector, now_ns, sink);
	self->current = self->arrived;
	return 0;
}

static void look(struct latecomer *self, struct packet_sink *sink)
{
	size_t before = self->matches;
	struct error error;

	self->matches = count_matches(self);
	if (self->matches > before)
		self->tries = TRIES;
	if (!self->tries)
		return;
	self->tries--;
	if (try_device(self, sink, &error) < 0 && !self->tries) {
		error_place(&error, "a new device is not measured");
		packet_put(sink, packet_note(NULL, error.text));
	}
}

static void poll_current(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct latecomer *self = self_of(collector);

	if (self->current) {
		copy_schedule(self->current, collector);
		self->current->poll(self->current, now_ns, sink);
	}
	if (!self->arrived && now_ns >= self->look_ns) {
		self->look_ns = now_ns + LOOK_NS;
		look(self, sink);
	}
	follow(self);
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct latecomer *self = self_of(collector);

	self->start_ns = collector->deadline_ns;
	self->look_ns = now_ns + LOOK_NS;
	if (self->current) {
		copy_schedule(self->current, collector);
		if (begin(self->current, now_ns, sink, error) < 0)
			return -1;
	}
	follow(self);
	return 0;
}

static void close_latecomer(struct collector *collector)
{
	struct latecomer *self = self_of(collector);

	if (self->arrived)
		self->arrived->close(self->arrived);
	if (self->meanwhile)
		self->meanwhile->close(self->meanwhile);
	catalog_free(self->context.catalog);
	free(self);
}

struct collector *latecomer_new(const struct context *context, const struct selection *selection,
				const char *glob, collect_function *collect,
				struct collector *meanwhile)
{
	struct latecomer *self = xcalloc(1, sizeof(*self));

	*self = (struct latecomer){
		{ .start = start, .poll = poll_current, .stop = stop, .close = close_latecomer },
		*context,
		{ .period_ns = selection->period_ns, .enable = selection->enable },
		*catalog_memory_peak(context->catalog),
		glob,
		collect,
		meanwhile,
		.current = meanwhile,
	};
	self->context.root = (struct root){ context->root.prefix };
	self->context.catalog = catalog_new();
	self->matches = count_matches(self);
	follow(self);
	return &self->collector;
}

int collect_now_or_later(const struct context *context, struct selection *selection,
			 const char *glob, collect_function *collect, struct collector **collector,
			 struct error *error)
{
	if (collect(context, selection, collector, error) < 0)
		return -1;
	if (!*collector && selection_is_default(selection))
		*collector = latecomer_new(context, selection, glob, collect, NULL);
	return 0;
}
