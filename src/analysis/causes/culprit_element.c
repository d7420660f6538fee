#include "analysis/causes/culprit_element.h"

/* If all elements together grew by less than this share, their usual work is the trouble. */
#define NOISE 0.1

struct suspect {
	const char *key;
	double guilty_ns; /* within the stretches */
	double grown_ns;  /* within the chain's window, beyond what is usual */
};

static struct suspect *suspects_in(const struct past *past, const struct stretch *stretches)
{
	struct suspect *suspects = NULL;

	array_each(stretch, stretches) {
		past_each(segment, past, stretch->time) {
			struct suspect suspect = hmgets(suspects, segment->name);

			suspect.key = segment->name;
			suspect.guilty_ns +=
				range_length(range_within(segment->time, stretch->time));
			hmputs(suspects, suspect);
		}
	}
	return suspects;
}

static void add_growth(struct suspect *suspects, const struct past *past, struct range range,
		       double weight)
{
	past_each(segment, past, range) {
		struct suspect *suspect = hmgetp_null(suspects, segment->name);

		if (suspect)
			suspect->grown_ns +=
				weight * range_length(range_within(segment->time, range));
	}
}

/* Returns what is left of the guilty time. */
static double forgive_usual(struct suspect *suspects, const struct past *past,
			    const struct chain *chain, const struct healthy_stretch *healthy)
{
	double excess_ns = 0;

	add_growth(suspects, past, (struct range){ chain->begin_ns, chain->end_ns }, 1);
	for (size_t block = 0; block < HEALTHY_BLOCKS; block++)
		add_growth(suspects, past, healthy_block(healthy, block),
			   -chain->frames / (HEALTHY_BLOCKS * healthy->block_frames));
	for (struct suspect *suspect = suspects; suspect < suspects + hmlen(suspects); suspect++) {
		suspect->grown_ns = MAX(MIN(suspect->grown_ns, suspect->guilty_ns), 0);
		excess_ns += suspect->grown_ns;
	}
	return excess_ns;
}

const char *culprit_element(const struct lookback *lookback, int64_t tid,
			    const struct stretch *stretches, const struct chain *chain,
			    const struct healthy_stretch *healthy)
{
	const struct past *past = lookback_find(lookback, PAST_ELEMENTS, tid);
	struct suspect *suspects = suspects_in(past, stretches);
	double all_ns = 0, unseen_ns, excess_ns = 0;
	const char *name = NULL;

	if (!suspects)
		return NULL;
	array_each(stretch, stretches)
		all_ns += range_length(stretch->time);
	unseen_ns = all_ns;
	for (ptrdiff_t i = 0; i < hmlen(suspects); i++)
		unseen_ns -= suspects[i].guilty_ns;
	if (healthy && healthy->block_frames)
		excess_ns = forgive_usual(suspects, past, chain, healthy) + unseen_ns;
	for (ptrdiff_t i = 0; i < hmlen(suspects); i++)
		if (excess_ns > NOISE * all_ns ? 2 * suspects[i].grown_ns > excess_ns
					       : 2 * suspects[i].guilty_ns > all_ns)
			name = suspects[i].key;
	hmfree(suspects);
	return name;
}
