#include <math.h>

#include "analysis/comparison.h"

static enum verdict verdict_of(const struct change *change)
{
	if (isnan(change->old) || isnan(change->new))
		return isnan(change->new) ? VERDICT_ONLY_OLD : VERDICT_ONLY_NEW;
	if (change->old == change->new)
		return VERDICT_SAME;
	if (isnan(change->ci95))
		return VERDICT_NO_ERROR_BAR;
	return fabs(change->new - change->old) > change->ci95 ? VERDICT_BEYOND_ERROR
							      : VERDICT_WITHIN_ERROR;
}

static const struct named_figure absent = { .value = NAN, .ci95 = NAN };

static void add_change(struct change **changes, const struct named_figure *old,
		       const struct named_figure *new)
{
	struct change change = { old == &absent ? new : old, old->value, new->value,
				 hypot(old->ci95, new->ci95) };

	change.verdict = verdict_of(&change);
	if ((old->comparable || new->comparable) && !(isnan(change.old) && isnan(change.new)))
		arrput(*changes, change);
}

struct change *compare_figures(const struct named_figure *old, const struct named_figure *new)
{
	struct {
		const char *key;
		const struct named_figure *value;
	} *unpaired = NULL;
	struct change *changes = NULL;

	array_each(figure, new)
		shput(unpaired, figure->name, figure);
	array_each(figure, old) {
		const struct named_figure *pair = shget(unpaired, figure->name);

		add_change(&changes, figure, pair ? pair : &absent);
		(void)shdel(unpaired, figure->name);
	}
	array_each(figure, new)
		if (shget(unpaired, figure->name))
			add_change(&changes, &absent, figure);
	shfree(unpaired);
	return changes;
}
