#include <inttypes.h>
#include <math.h>

#include "source/fdinfo/queues.h"

/*
 * Drivers add a job's time when it ends, so a total may grow by this much more than the time that
 * has passed.
 */
#define LONGEST_JOB_NS (60 * NS_PER_S)

/* One client's on one queue: the highest seen, since they may step back. */
struct queue_totals {
	char *key;
	uint64_t client_id;
	uint64_t reading;
	bool working;
	uint64_t values[USAGE_KEY_COUNT];
};

/* All the clients of one queue, in one reading. */
struct crowd {
	const char *key;
	size_t working;
	double percent;
};

void queues_begin(struct queues *queues, int64_t read_ns, int64_t begin_ns)
{
	if (!queues->reading++) {
		sh_new_strdup(queues->totals);
		queues->first_ns = queues->read_ns = read_ns;
	}
	queues->elapsed_ns = read_ns - queues->read_ns;
	queues->read_ns = read_ns;
	queues->begin_ns = begin_ns;
	arrsetlen(queues->loads, 0);
}

static enum fdinfo_times times_of(const struct client *client)
{
	return client->driver ? client->driver->times : FDINFO_EXCLUSIVE;
}

/* Raises the totals, and gives their growth. Returns false for their first reading. */
static bool advance(struct queues *queues, char *key, const struct client *client,
		    const struct usage_part *part, double *growth)
{
	struct queue_totals *totals = shgetp_null(queues->totals, key);
	bool known = totals;

	if (!known) {
		shputs(queues->totals, ((struct queue_totals){ key, client->id }));
		totals = shgetp(queues->totals, key);
	}
	for (size_t i = 0; i < USAGE_KEY_COUNT; i++) {
		uint64_t highest = MAX(totals->values[i], part->values[i]);

		growth[i] = highest - totals->values[i];
		totals->values[i] = highest;
	}
	totals->reading = queues->reading;
	totals->working = growth[USAGE_BUSY_NS] || growth[USAGE_CYCLES];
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

/*
 * The first reading found every client, so one that turns up later has done all its work since. The
 * exceptions were hidden or in transit: they have too much time, or the id of one that has left.
 */
static bool brings_new_work(const struct queues *queues, const struct client *client,
			    const struct usage_part *part, double share)
{
	int jobs_at_once = times_of(client) == FDINFO_WITH_WAITING ? 2 : 1;

	return client->id > queues->highest_gone_id &&
	       (part->has[USAGE_BUSY_NS] || !part->has[USAGE_TOTAL_CYCLES]) &&
	       share * queues->elapsed_ns <=
		       jobs_at_once * (double)(queues->read_ns - queues->first_ns);
}

void queues_add(struct queues *queues, const struct client *client, const struct usage_part *part,
		struct arena *arena)
{
	struct queue_load load = { *client,
				   arena_text(arena, text_head(part->name, USAGE_NAME_SIZE)) };
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .value = NAN };
	char *key = arena_printf(arena, "%s %s", client->key, load.queue);
	double growth[USAGE_KEY_COUNT];
	bool known = advance(queues, key, client, part, growth);
	double share = busy_share(part, growth, queues->elapsed_ns, &load.method);

	if (!known && !brings_new_work(queues, client, part, share)) {
		sample.reason = "it takes two readings";
	} else if (!isfinite(share)) {
		sample.reason = "the driver gives cycles, but nothing to compare them with";
	} else if (known && (share - 1) * queues->elapsed_ns > LONGEST_JOB_NS) {
		sample.impossible = true;
		sample.reason = arena_printf(
			arena, "/proc/%s/fdinfo/%u read %" PRIu64 " for %s, which means %.6g %%",
			client->pid, client->fd,
			part->values[part->has[USAGE_BUSY_NS] ? USAGE_BUSY_NS : USAGE_CYCLES],
			load.queue, 100 * share);
	} else {
		sample.begin_ns = queues->begin_ns;
		sample.value = 100 * share;
	}
	if (times_of(client) == FDINFO_WITH_WAITING)
		load.method = "engine time in DRM fdinfo, which includes the wait in the hardware";
	/* What a new client brings may be the work of several periods. */
	load.own = load.of_total = known ? sample : sample_capped(sample);
	/* The process need not have been there for the whole period. */
	if (!known && sample.value == 0)
		load.own.begin_ns = TIME_UNKNOWN;
	arrput(queues->loads, load);
}

static struct crowd *crowd_of(struct crowd **crowds, const struct queue_load *load,
			      struct arena *arena)
{
	const char *key = arena_printf(arena, "%s %s", load->client.device, load->queue);

	if (shgeti(*crowds, key) < 0)
		shputs(*crowds, (struct crowd){ key });
	return shgetp(*crowds, key);
}

static void mark_estimate(struct sample *sample, int64_t stretch_ns)
{
	sample->estimated = true;
	sample->observed_ns = stretch_ns;
	sample->ci95 = NAN;
}

/* Where the same moment may count twice, a sum is only an upper bound. */
static void allow_for_overlap(struct queue_load *load, const struct crowd *crowd,
			      int64_t stretch_ns)
{
	enum fdinfo_times times = times_of(&load->client);
	bool shared = crowd->working > 1, overfull = crowd->percent > 100;

	if (times == FDINFO_EXCLUSIVE || !(load->own.value > 0))
		return;
	if (times == FDINFO_OVERLAPPING && !shared)
		return;
	if (overfull)
		load->of_total.value *= 100 / crowd->percent;
	if (shared || overfull)
		mark_estimate(&load->of_total, stretch_ns);
	if (times != FDINFO_WITH_WAITING)
		return;
	load->own = load->of_total;
	if (shared && overfull)
		load->own = (struct sample){
			.begin_ns = load->own.begin_ns,
			.value = NAN,
			.reason = "the driver counts a job's wait behind another's as busy time; "
				  "as root, the GPU scheduler's tracepoints give true shares",
		};
}

static bool forget_gone(struct queues *queues)
{
	bool whole = true;

	for (ptrdiff_t i = shlen(queues->totals); i--;) {
		const struct queue_totals *totals = &queues->totals[i];

		if (totals->reading == queues->reading)
			continue;
		whole &= !totals->working;
		queues->highest_gone_id = MAX(queues->highest_gone_id, totals->client_id);
		(void)shdel(queues->totals, totals->key);
	}
	return whole;
}

bool queues_end(struct queues *queues, struct arena *arena)
{
	struct crowd *crowds = NULL;

	array_each(load, queues->loads) {
		struct crowd *crowd = crowd_of(&crowds, load, arena);

		crowd->working += load->own.value > 0;
		crowd->percent += fmax(load->own.value, 0);
	}
	array_each(load, queues->loads)
		allow_for_overlap(load, crowd_of(&crowds, load, arena), queues->elapsed_ns);
	shfree(crowds);
	return forget_gone(queues);
}

void queues_free(struct queues *queues)
{
	shfree(queues->totals);
	arrfree(queues->loads);
}
