#include "source/counting/slicer.h"

#define SLICE_NS (100 * NS_PER_MS)

/* A block with more is mostly a silence, which its last slice covers. */
enum { MAX_SLICES = 64 };

struct slicer {
	const struct counts_layout *layout;
	const struct evaluator *evaluators;
	const struct outlet *outlet;
	struct estimator **estimators; /* by group; NULL unless it rotates */
	struct tally tally;
	int64_t begin_ns; /* of the block */
	int64_t last_ns;  /* the end of the latest turn */
};

struct slicer *slicer_new(struct counts_layout *layout, const struct evaluator *evaluators,
			  const struct outlet *outlet)
{
	struct slicer *slicer = xcalloc(1, sizeof(*slicer));

	*slicer = (struct slicer){ layout, evaluators, outlet, .tally = tally_new(layout) };
	slicer->tally.slice = true;
	array_each(group, layout->groups)
		arrput(slicer->estimators, group->rotates ? estimator_new(group->count) : NULL);
	return slicer;
}

void slicer_free(struct slicer *slicer)
{
	if (!slicer)
		return;
	array_each(estimator, slicer->estimators)
		estimator_free(*estimator);
	arrfree(slicer->estimators);
	free(slicer);
}

void slicer_start(struct slicer *slicer, int64_t time_ns)
{
	slicer->begin_ns = slicer->last_ns = time_ns;
	array_each(estimator, slicer->estimators)
		if (*estimator)
			estimator_start(*estimator, time_ns);
}

static void emit_slice(struct slicer *slicer, int64_t end_ns, int64_t until_ns)
{
	const struct counts_layout *layout = slicer->layout;
	struct tally *tally = &slicer->tally;

	for (size_t i = 0; i < arrlenu(layout->groups); i++)
		if (slicer->estimators[i])
			tally->stretches[i] = (struct stretch){
				end_ns, end_ns - slicer->begin_ns,
				estimator_take_slice(slicer->estimators[i], slicer->begin_ns,
						     end_ns, until_ns,
						     &tally->totals[layout->groups[i].first]),
				true
			};
	for (size_t i = 0; i < arrlenu(layout->series); i++)
		if (slicer->evaluators[i].additive)
			evaluator_emit(&slicer->evaluators[i], tally, false, slicer->outlet);
	slicer->begin_ns = end_ns;
}

void slicer_end_block(struct slicer *slicer, int64_t time_ns)
{
	for (size_t count = 1; slicer->begin_ns < time_ns; count++) {
		bool last = count == MAX_SLICES || time_ns - slicer->begin_ns < SLICE_NS * 3 / 2;

		emit_slice(slicer, last ? time_ns : slicer->begin_ns + SLICE_NS, time_ns);
	}
}

void slicer_add(struct slicer *slicer, size_t group, int64_t begin_ns, int64_t end_ns,
		const double *rates)
{
	if (estimator_is_full(slicer->estimators[group], end_ns))
		slicer_end_block(slicer, slicer->last_ns);
	estimator_add(slicer->estimators[group], begin_ns, end_ns, rates);
	slicer->last_ns = end_ns;
}
