#include <math.h>

#include "source/fdinfo/sums.h"

#define CLIENTS_LEFT                                                                               \
	"clients came and went between readings; as root, the GPU scheduler's tracepoints count "  \
	"them"

struct usage_sum {
	const struct series *key;
	struct sample sum;
	double shared; /* the most that one part shares */
	bool touched;
	bool ever_emitted;
	bool ever_known;
};

/* Which buffers are shared is not told. At least the largest client's are there, and count once. */
static void add_to(struct usage_sum *each, struct sample part, double shared)
{
	struct sample *sum = &each->sum;
	double common = fmin(each->shared, shared);

	sum->value += part.value - common;
	sum->excess += part.excess;
	sum->begin_ns = MAX(sum->begin_ns, part.begin_ns);
	each->shared = fmax(each->shared, shared);
	if (common > 0) {
		part.estimated = true;
		part.observed_share = 1;
	}
	if (part.estimated) {
		sum->estimated = true;
		sum->observed_ns = part.observed_ns;
		sum->observed_share = part.observed_share;
		sum->ci95 = NAN;
	}
}

void usage_sums_add(struct usage_sums *sums, struct sample part, double shared)
{
	struct usage_sum *each;

	if (!part.series)
		return;
	if (hmgeti(sums->list, part.series) < 0)
		hmputs(sums->list, (struct usage_sum){ part.series });
	each = hmgetp(sums->list, part.series);
	if (each->touched && (each->sum.impossible || (isnan(part.value) && !part.impossible)))
		return;
	/* Every client reports the same clock, so frequencies are not added up. */
	if (each->touched && !isnan(each->sum.value) && !part.impossible &&
	    !series_measures(part.series, "frequency")) {
		add_to(each, part, shared);
	} else {
		each->sum = part;
		each->shared = shared;
	}
	each->touched = true;
}

static struct sample unknown_since(const struct series *series, int64_t begin_ns)
{
	return (struct sample){ series, begin_ns, NAN, CLIENTS_LEFT };
}

/* A queue is heard of only when it has a client. Until then it was idle, as far as was seen. */
static void emit_past(const struct usage_sums *sums, const struct series *series, int64_t until_ns)
{
	int64_t idle_ns = MIN(sums->watched_since_ns, until_ns);

	if (sums->first_ns < idle_ns)
		outlet_sample(sums->outlet, idle_ns, unknown_since(series, sums->first_ns));
	if (idle_ns < until_ns)
		outlet_sample(sums->outlet, until_ns, (struct sample){ series, idle_ns });
}

static void emit_queue(const struct usage_sums *sums, struct usage_sum *each,
		       const struct usage_round *round)
{
	struct sample sum =
		each->touched ? each->sum : (struct sample){ each->key, round->begin_ns };

	if (!each->ever_emitted && sums->started && round->all_seen)
		emit_past(sums, each->key, round->begin_ns);
	if (!round->all_stayed && sums->started && !sum.impossible)
		sum = unknown_since(each->key, round->begin_ns);
	else if (!each->touched && !round->all_seen)
		return;
	if (sums->started)
		sum.begin_ns = round->begin_ns;
	outlet_sample(sums->outlet, round->time_ns, sample_capped(sum));
}

static void emit_sum(const struct usage_sums *sums, struct usage_sum *each,
		     const struct usage_round *round)
{
	const struct series *series = each->key;
	bool is_load = series_measures(series, "load");

	each->ever_known |= each->touched && !isnan(each->sum.value);
	if (is_load && series->aggregate && series_label(series, "queue"))
		emit_queue(sums, each, round);
	else if (each->touched)
		outlet_sample(sums->outlet, round->time_ns,
			      is_load ? sample_capped(each->sum) : each->sum);
	else if (round->all_seen && each->ever_known && series->aggregate)
		outlet_sample(sums->outlet, round->time_ns,
			      (struct sample){ series, TIME_UNKNOWN });
	each->ever_emitted = true;
}

void usage_sums_emit(struct usage_sums *sums, struct usage_round round)
{
	for (ptrdiff_t i = 0; i < hmlen(sums->list); i++)
		emit_sum(sums, &sums->list[i], &round);
	if (!sums->started)
		sums->first_ns = round.time_ns;
	if (!sums->started || !round.all_seen || !round.all_stayed)
		sums->watched_since_ns = round.time_ns;
	sums->started = true;
	for (ptrdiff_t i = hmlen(sums->list); i--;) {
		const struct series *series = sums->list[i].key;

		if (sums->list[i].touched || !series->transient) {
			sums->list[i].touched = false;
		} else {
			outlet_end_series(sums->outlet, series);
			(void)hmdel(sums->list, series);
		}
	}
}

void usage_sums_free(struct usage_sums *sums)
{
	hmfree(sums->list);
}
