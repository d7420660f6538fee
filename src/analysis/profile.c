#include "analysis/profile.h"

struct function_sums {
	struct report_function sums;
	uint64_t last_sample; /* that it was in, so that recursion counts once */
};

void profile_add(struct profile *profile, const struct stack_sample *sample)
{
	profile->samples++;
	for (const struct stack *call = sample->stack; call; call = call->caller) {
		struct function_sums *slot = array_slot(profile->functions, call->function->id);

		slot->sums.function = call->function;
		slot->sums.self_samples += call == sample->stack;
		slot->sums.total_samples += slot->last_sample != profile->samples;
		slot->last_sample = profile->samples;
	}
}

static int hottest_first(const void *left, const void *right)
{
	const struct report_function *a = left, *b = right;
	int order = ORDER(b->self_samples, a->self_samples);

	if (!order)
		order = ORDER(b->total_samples, a->total_samples);
	return order ? order : ORDER(a->function->id, b->function->id);
}

void profile_report(const struct profile *profile, struct report *report)
{
	report->profile.samples = profile->samples;
	array_each(slot, profile->functions)
		if (slot->sums.total_samples)
			arrput(report->profile.functions, slot->sums);
	array_sort(report->profile.functions, hottest_first);
}

void profile_restart(struct profile *profile)
{
	arrfree(profile->functions);
	profile->samples = 0;
}
