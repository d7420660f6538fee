#include <sched.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "source/counting/rotation.h"
#include "source/latecomer.h"
#include "source/perf/collector.h"
#include "source/perf/group_set.h"

/*
 * A turn is much shorter than a frame. Switching on every CPU costs more, so those turns are
 * longer.
 */
#define TURN_NS (4 * NS_PER_MS)
#define SHORTEST_TURN_NS (2 * NS_PER_MS)
#define PER_CPU_TURN_NS (10 * NS_PER_MS)
#define REVIVE_NS NS_PER_S
#define READ_SLACK_NS (300 * NS_PER_US)
#define READ_TRIES 3
/* This many reads in the time that an overflow takes leave room for a late one. */
#define READS_PER_OVERFLOW 2.5

/* A group set whose groups take turns. */
struct carousel {
	struct group_set *set;
	struct rotation *rotation;
	size_t current;
	int64_t until_ns;
	int64_t quickest_read_ns;
};

struct perf_collector {
	struct collector collector;
	struct pmus *pmus;
	struct group_set *sets;
	bool counts_bandwidth;
	bool keeps_time; /* group 0 has no counters, and serves the series that need none */
	/* stb_ds arrays */
	struct group **fixed;
	struct carousel *carousels;

	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	int64_t period_ns;
	int64_t next_read_ns; /* of the fixed groups, when the loop does not time them */
	int64_t next_revival_ns;
	bool has_polled;
};

static void put_reading(struct perf_collector *self, const struct group *group, uint16_t flags)
{
	struct counts_reading reading = group->reading;

	reading.flags = flags;
	counts_put_reading(&self->packet, &reading, arrlenu(group->events));
}

static void put_time(struct perf_collector *self, int64_t now_ns)
{
	struct counts_reading reading = { .enabled_ns = now_ns, .running_ns = now_ns };

	if (self->keeps_time)
		counts_put_reading(&self->packet, &reading, 0);
}

static void send_packet(struct perf_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	if (self->packet.size)
		packet_put(sink, packet_data(&self->stream, now_ns, buffer_text(&self->packet)));
	self->packet.size = 0;
}

static void read_group(struct group *group, struct packet_sink *sink)
{
	/* These losses have no stream, so that the decoder goes on with the counts that remain. */
	if (group->overflow_ns && monotonic_now() - group->read_ns > group->overflow_ns)
		packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0,
					     "a read came so late that a counter may have "
					     "overflowed; totals are lower bounds"));
	if (group_read(group))
		packet_put(sink,
			   packet_loss(NULL, TIME_UNKNOWN, 0,
				       "a CPU went offline or a PMU was removed, so its counts "
				       "are missing until it is back"));
}

static void read_fixed(struct perf_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	put_time(self, now_ns);
	array_each(group, self->fixed) {
		read_group(*group, sink);
		put_reading(self, *group, 0);
	}
	send_packet(self, now_ns, sink);
}

/* A read moves the hardware's narrow counts into our totals. These reads make no packet. */
static void prevent_overflows(struct perf_collector *self, struct packet_sink *sink)
{
	uint64_t expirations;

	if (self->collector.fd < 0 ||
	    read(self->collector.fd, &expirations, sizeof(expirations)) < 0)
		return;
	array_each(group, self->fixed)
		if ((*group)->overflow_ns)
			read_group(*group, sink);
}

/* Groups that take turns are read at the end of each, which is soon enough. */
static int start_overflow_timer(struct perf_collector *self, struct error *error)
{
	int64_t every_ns = INT64_MAX;
	struct timespec every;

	array_each(group, self->fixed)
		if ((*group)->overflow_ns)
			every_ns = MIN(every_ns,
				       (int64_t)((*group)->overflow_ns / READS_PER_OVERFLOW));
	if (every_ns == INT64_MAX)
		return 0;
	every = (struct timespec){ every_ns / NS_PER_S, every_ns % NS_PER_S };
	self->collector.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (self->collector.fd < 0 ||
	    timerfd_settime(self->collector.fd, 0, &(struct itimerspec){ every, every }, NULL) < 0)
		return error_errno(error, "cannot set a timer");
	return 0;
}

/*
 * Reads the group whose turn it is, and returns when. A read that was preempted is repeated, since
 * a wrong time would put the turn at the wrong place in a frame.
 */
static int64_t read_turn(struct perf_collector *self, struct carousel *carousel, uint16_t flags,
			 struct packet_sink *sink)
{
	struct group *group = &carousel->set->groups[carousel->current];
	int64_t now_ns = monotonic_now();

	for (int tries = 0; tries < READ_TRIES; tries++) {
		int64_t before_ns = now_ns;

		read_group(group, sink);
		now_ns = monotonic_now();
		carousel->quickest_read_ns = MIN(carousel->quickest_read_ns, now_ns - before_ns);
		if (now_ns - before_ns <= carousel->quickest_read_ns + READ_SLACK_NS)
			break;
	}
	put_reading(self, group, flags);
	send_packet(self, now_ns, sink);
	return now_ns;
}

static double sum_counts(const struct group *group)
{
	double sum = 0;

	for (size_t i = 0; i < arrlenu(group->events); i++)
		sum += (double)group->counts[i];
	return sum;
}

/*
 * The kernel's enabled time starts before the hardware counts. Reading at both ends of a turn,
 * while it counts, cancels that lag.
 */
static void begin_turn(struct perf_collector *self, struct carousel *carousel,
		       struct packet_sink *sink)
{
	struct turn turn = rotation_next(carousel->rotation);

	carousel->current = turn.pass;
	group_enable(&carousel->set->groups[turn.pass], true);
	carousel->until_ns = read_turn(self, carousel, READING_BASELINE, sink) + turn.length_ns;
}

static void end_turn(struct perf_collector *self, struct carousel *carousel,
		     struct packet_sink *sink)
{
	struct group *group = &carousel->set->groups[carousel->current];
	uint64_t running_ns = group->reading.running_ns;
	double amount = sum_counts(group);

	read_turn(self, carousel, 0, sink);
	group_enable(group, false);
	rotation_observe(carousel->rotation, carousel->current, sum_counts(group) - amount,
			 (int64_t)(group->reading.running_ns - running_ns));
}

static void set_deadline(struct perf_collector *self)
{
	if (!self->carousels)
		return;
	self->collector.deadline_ns =
		self->fixed || self->keeps_time ? self->next_read_ns : INT64_MAX;
	array_each(carousel, self->carousels)
		self->collector.deadline_ns = MIN(self->collector.deadline_ns, carousel->until_ns);
}

static void revive(struct perf_collector *self, int64_t now_ns)
{
	if (now_ns < self->next_revival_ns)
		return;
	self->next_revival_ns = now_ns + REVIVE_NS;
	array_each(set, self->sets)
		array_each(group, set->groups)
			group_revive(group);
}

/*
 * Moves to the PMU's CPU: from another, each step of a switch would have to interrupt that CPU and
 * wait. This moves only the calling thread, and only within the CPUs that the user allowed.
 */
static void move_to_pmu(const struct pmu *pmu)
{
	cpu_set_t allowed;
	uint64_t cpu;

	if (!pmu->cpus || !text_to_u64(text_of(pmu->cpus), &cpu) || cpu >= CPU_SETSIZE ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) < 0 || !CPU_ISSET(cpu, &allowed))
		return;
	CPU_ZERO(&allowed);
	CPU_SET(cpu, &allowed);
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void poll_counters(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct perf_collector *self = container_of(collector, struct perf_collector, collector);
	int64_t late_ns = now_ns - self->next_read_ns;

	/* Not done in start(), because a COMMAND would inherit that thread's CPU affinity. */
	if (self->carousels && !self->has_polled)
		move_to_pmu(self->carousels->set->pmu);
	self->has_polled = true;
	prevent_overflows(self, sink);
	if (self->carousels ? late_ns >= 0 : now_ns >= collector->deadline_ns) {
		read_fixed(self, now_ns, sink);
		revive(self, now_ns);
		self->next_read_ns = now_ns + self->period_ns - late_ns % self->period_ns;
	}
	array_each(carousel, self->carousels) {
		if (now_ns >= carousel->until_ns) {
			end_turn(self, carousel, sink);
			begin_turn(self, carousel, sink);
		}
	}
	set_deadline(self);
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct perf_collector *self = container_of(collector, struct perf_collector, collector);

	if (start_overflow_timer(self, error) < 0)
		return -1;
	packet_put(sink,
		   packet_note(&self->stream, "counters cover the whole system, on all CPUs"));
	put_time(self, now_ns);
	array_each(group, self->fixed) {
		put_reading(self, *group, READING_BASELINE);
		group_enable(*group, true);
	}
	send_packet(self, now_ns, sink);
	array_each(carousel, self->carousels)
		begin_turn(self, carousel, sink);
	collector->deadline_ns += self->period_ns;
	self->next_read_ns = collector->deadline_ns;
	set_deadline(self);
	return 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct perf_collector *self = container_of(collector, struct perf_collector, collector);

	read_fixed(self, now_ns, sink);
	array_each(carousel, self->carousels)
		end_turn(self, carousel, sink);
}

static void close_collector(struct collector *collector)
{
	struct perf_collector *self = container_of(collector, struct perf_collector, collector);

	array_each(carousel, self->carousels)
		rotation_free(carousel->rotation);
	if (collector->fd >= 0)
		close(collector->fd);
	arrfree(self->carousels);
	arrfree(self->fixed);
	group_sets_close(self->sets);
	pmus_close(self->pmus);
	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

static void add_set(struct perf_collector *self, struct group_set *set)
{
	bool per_cpu = set->pmu->is_core || !set->pmu->cpus;
	struct carousel carousel = { set, .quickest_read_ns = NS_PER_S };

	if (arrlen(set->groups) == 1) {
		arrput(self->fixed, set->groups);
		return;
	}
	carousel.rotation = rotation_new(arrlenu(set->groups), per_cpu ? PER_CPU_TURN_NS : TURN_NS,
					 per_cpu ? PER_CPU_TURN_NS : SHORTEST_TURN_NS,
					 set->comparable, monotonic_now());
	arrput(self->carousels, carousel);
	self->collector.period_ns = 0;
	/* With a very short period, reading the other groups could fill the CPU. */
	self->collector.punctual |= !per_cpu && self->period_ns >= TURN_NS;
}

static int open_counters(struct perf_collector *self, struct selection *selection,
			 struct error *error)
{
	struct requests requests = { self->pmus };
	struct counts_layout layout = { 0 };
	int result = requests_select(&requests, selection, error);

	array_each(request, requests.list) {
		self->keeps_time |= !request->inputs;
		self->counts_bandwidth |= same_string(request->item.quantity, "bandwidth");
	}
	if (self->keeps_time)
		counts_add_group(&layout, false);
	if (result == 0 && requests.list)
		result = group_sets_open(&self->sets, &requests, &layout, error);
	if (result == 0)
		result = counts_layout_write(&layout, &self->layout, error);
	counts_layout_free(&layout);
	requests_free(&requests);
	return result;
}

static int open_collector(const struct context *context, struct selection *selection,
			  bool only_for_bandwidth, struct perf_collector **opened,
			  struct error *error)
{
	struct perf_collector *self = xcalloc(1, sizeof(*self));
	int result;

	self->collector = (struct collector){
		.period_ns = selection->period_ns,
		.fd = -1,
		.start = start,
		.poll = poll_counters,
		.stop = stop,
		.close = close_collector,
	};
	self->period_ns = selection->period_ns;
	self->pmus = pmus_open(context, error);
	result = self->pmus ? open_counters(self, selection, error) : -1;
	if (result < 0 || !(self->sets || self->keeps_time) ||
	    (only_for_bandwidth && !self->counts_bandwidth)) {
		close_collector(&self->collector);
		return result;
	}
	array_each(set, self->sets)
		add_set(self, set);
	self->stream = (struct stream){ "perf", COUNTS_ENCODING, "counters", CLOCK_NAME_MONO,
					.layout = buffer_text(&self->layout) };
	*opened = self;
	return 0;
}

/* Of the default selection, only bandwidth needs a PMU that may come late. */
static int collect_bandwidth(const struct context *context, struct selection *selection,
			     struct collector **collector, struct error *error)
{
	struct perf_collector *self = NULL;
	int result = open_collector(context, selection, true, &self, error);

	if (self)
		*collector = &self->collector;
	return result;
}

int perf_collect(const struct context *context, struct selection *selection,
		 struct collector **collector, struct error *error)
{
	bool by_default = selection_is_default(selection);
	struct perf_collector *self = NULL;

	/* A tree under --root may hold just a few files. */
	if (by_default && !root_exists(&context->root, "/sys/devices/system/cpu"))
		return 0;
	if (open_collector(context, selection, false, &self, error) < 0)
		return -1;
	if (self && by_default && !self->counts_bandwidth)
		*collector = latecomer_new(context, selection, PMU_DEVICES "/*", collect_bandwidth,
					   &self->collector);
	else if (self)
		*collector = &self->collector;
	return 0;
}
