#include <math.h>

#include "source/fdinfo/sums.h"

struct usage_sum {
	const struct series *key;
	struct sample sum;
	bool touched;
	bool ever_known;
};

void usage_sums_add(struct usage_sums *sums, struct sample part)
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
	if (each->touched && !isnan(each->sum.value) &&
	    strcmp(part.series->quantity, "frequency") != 0)
		part.value += each->sum.value;
	each->sum = part;
	each->touched = true;
}

void usage_sums_emit(struct usage_sums *sums, int64_t begin_ns, int64_t time_ns, bool complete)
{
	for (ptrdiff_t i = 0; i < hmlen(sums->list); i++) {
		struct usage_sum *each = &sums->list[i];

		each->ever_known |= each->touched && !isnan(each->sum.value);
		if (each->touched)
			outlet_sample(sums->outlet, time_ns, each->sum);
		else if (complete && each->ever_known && each->key->aggregate)
			outlet_sample(sums->outlet, time_ns,
				      (struct sample){ each->key, each->sum.begin_ns == TIME_UNKNOWN
									  ? TIME_UNKNOWN
									  : begin_ns });
	}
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
