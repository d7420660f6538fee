#include <math.h>
#include <stdio.h>

#include "source/counting/evaluator.h"

static bool find_source(const struct counts_layout *layout, const struct operand *operand,
			struct operand_source *source)
{
	struct text name = text_of(operand->name);
	uint64_t counter;

	*source = (struct operand_source){ NO_GROUP };
	if (operand->kind != OPERAND_NAME)
		return false;
	if (!text_take(&name, "c") || !text_to_u64(name, &counter))
		return strcmp(operand->name, "duration_time") == 0;
	array_each(group, layout->groups)
		if (counter >= group->first && counter - group->first < group->count)
			*source = (struct operand_source){ group - layout->groups, counter };
	return source->group != NO_GROUP;
}

struct tally tally_new(struct counts_layout *layout)
{
	return (struct tally){
		arena_alloc(&layout->arena, arrlenu(layout->groups) * sizeof(struct stretch)),
		arena_alloc(&layout->arena, arrlenu(layout->counters) * sizeof(struct estimate)),
	};
}

int evaluator_init(struct evaluator *evaluator, struct counts_layout *layout,
		   const struct counts_series *definition, const struct outlet *outlet,
		   struct error *error)
{
	struct series template = definition->series;
	const struct expression *expression =
		expression_compile(&layout->arena, definition->formula, error);
	bool rotates = false, all_rotate = true;

	if (!expression)
		return -1;
	*evaluator = (struct evaluator){
		.expression = expression,
		.scale = definition->scale,
		.sources = arena_alloc(&layout->arena,
				       expression->operand_count * sizeof(*evaluator->sources)),
		.values = arena_alloc(&layout->arena, expression->operand_count * sizeof(double)),
		.lead = NO_GROUP,
	};
	for (size_t i = 0; i < expression->operand_count; i++) {
		struct operand_source *source = &evaluator->sources[i];

		if (!find_source(layout, &expression->operands[i], source))
			return error_set(error, "there is no counter '%s'",
					 expression->operands[i].name);
		all_rotate &= source->group == NO_GROUP || layout->groups[source->group].rotates;
		if (source->group != NO_GROUP && !rotates) {
			evaluator->lead = source->group;
			rotates = layout->groups[source->group].rotates;
		}
	}
	if (!layout->groups)
		return error_set(error, "it depends on no counter");
	/* A formula with no counter is evaluated whenever the first group is read. */
	if (evaluator->lead == NO_GROUP) {
		evaluator->lead = 0;
		rotates = layout->groups[0].rotates;
	}
	evaluator->direct = !rotates && template.kind == SERIES_AMOUNT;
	evaluator->additive = rotates && all_rotate && template.kind == SERIES_AMOUNT;
	if (rotates && template.method)
		template.method = arena_printf(&layout->arena, "%s, rotated", template.method);
	evaluator->series = outlet_series(outlet, template);
	return 0;
}

bool evaluator_has_inputs(const struct evaluator *evaluator, const struct tally *tally)
{
	for (size_t i = 0; i < evaluator->expression->operand_count; i++)
		if (evaluator->sources[i].group != NO_GROUP &&
		    !tally->stretches[evaluator->sources[i].group].length_ns)
			return false;
	return tally->stretches[evaluator->lead].length_ns;
}

/* With that part of each total's error added, or none if it is negative. */
static double evaluate(const struct evaluator *evaluator, const struct tally *tally, int part,
		       double *divisor)
{
	double length_ns = (double)tally->stretches[evaluator->lead].length_ns;

	for (size_t i = 0; i < evaluator->expression->operand_count; i++) {
		const struct operand_source *source = &evaluator->sources[i];
		const struct estimate *total = &tally->totals[source->counter];
		const struct stretch *stretch;
		double wanted_ns, counted_ns;

		if (source->group == NO_GROUP) {
			evaluator->values[i] = length_ns / NS_PER_S;
			continue;
		}
		/*
		 * For a ratio, all counts are scaled to the same length of time. An exact sum needs
		 * no such scaling.
		 */
		stretch = &tally->stretches[source->group];
		wanted_ns = evaluator->direct ? (double)stretch->length_ns : length_ns;
		counted_ns = (double)(stretch->rotated ? stretch->length_ns : stretch->observed_ns);
		evaluator->values[i] = (total->total + (part < 0 ? 0 : total->errors[part])) *
				       (wanted_ns / counted_ns);
	}
	return evaluator->scale *
	       expression_evaluate_ratio(evaluator->expression, evaluator->values, divisor);
}

static double interval(const struct evaluator *evaluator, const struct tally *tally, double value)
{
	double errors[ESTIMATE_PARTS], divisor;

	for (int part = 0; part < ESTIMATE_PARTS; part++)
		errors[part] = evaluate(evaluator, tally, part, &divisor) - value;
	return estimate_ci95(value, errors);
}

struct inputs {
	double observed; /* the smallest share of the time for which an input was counted */
	bool scaled;	 /* an input was multiplexed by the kernel, with an unknown error */
	bool rotated;
	bool seen; /* one counted something */
};

static struct inputs weigh_inputs(const struct evaluator *evaluator, const struct tally *tally)
{
	struct inputs inputs = { .observed = 1 };

	for (size_t i = 0; i < evaluator->expression->operand_count; i++) {
		const struct operand_source *source = &evaluator->sources[i];
		const struct stretch *stretch;

		if (source->group == NO_GROUP)
			continue;
		stretch = &tally->stretches[source->group];
		inputs.observed = fmin(inputs.observed, (double)stretch->observed_ns /
								(double)MAX(stretch->length_ns, 1));
		inputs.scaled |= !stretch->rotated && stretch->observed_ns < stretch->length_ns;
		inputs.rotated |= stretch->rotated;
		inputs.seen |= tally->totals[source->counter].total > 0;
	}
	return inputs;
}

void evaluator_emit(const struct evaluator *evaluator, const struct tally *tally, bool partial,
		    const struct outlet *outlet)
{
	const struct stretch *stretch = &tally->stretches[evaluator->lead];
	struct inputs inputs = weigh_inputs(evaluator, tally);
	struct sample sample = {
		.series = evaluator->series,
		.begin_ns = stretch->end_ns - stretch->length_ns,
		.value = NAN,
		.partial = partial,
		.estimated = inputs.rotated || inputs.scaled,
		.observed_ns = (int64_t)(inputs.observed * (double)stretch->length_ns),
		.ci95 = NAN,
		.slice = tally->slice,
	};
	char unseen[48];

	if (!inputs.observed && inputs.rotated) {
		sample.reason = "had no turn on the hardware; select less, or measure for longer";
	} else if (!inputs.observed) {
		sample.reason = "never got the hardware's counters; another profiler or the NMI "
				"watchdog may hold them";
	} else if (!inputs.seen && sample.estimated && !sample.slice) {
		snprintf(unseen, sizeof(unseen), "not seen in %.*f ms",
			 sample.observed_ns < NS_PER_MS ? 2 : 0,
			 (double)sample.observed_ns / NS_PER_MS);
		sample.reason = unseen;
	} else if (!isfinite(sample.value = evaluate(evaluator, tally, -1, &sample.divisor))) {
		sample.value = NAN;
		sample.reason = "its formula divides by zero";
	} else if (inputs.rotated && !inputs.scaled) {
		sample.ci95 = interval(evaluator, tally, sample.value);
		sample.bias95 = sample.slice ? SYSTEMATIC_ERROR * sample.value : 0;
	}
	if (evaluator->series && !(partial && sample.reason))
		outlet_sample(outlet, stretch->end_ns, sample);
}
