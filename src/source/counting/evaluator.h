/* Evaluates one series' formula on what the counters gave over some stretch of time. */
#pragma once

#include "source/counting/estimator.h"
#include "source/counting/layout.h"
#include "timeline/outlet.h"

/* The time that a group's totals cover. */
struct stretch {
	int64_t end_ns;
	int64_t length_ns; /* 0 if there are no totals */
	int64_t observed_ns;
	bool rotated; /* the totals are estimates for all of it, not counts of what was observed */
};

struct tally {
	struct stretch *stretches; /* by group */
	struct estimate *totals;   /* by counter */
	bool slice;		   /* see struct sample */
};

struct operand_source {
	uint32_t group;
	uint32_t counter;
};

struct evaluator {
	const struct series *series; /* NULL past the registry's limit */
	const struct expression *expression;
	double scale;
	struct operand_source *sources; /* by operand; duration_time has NO_GROUP */
	double *values;			/* room for the operands */
	uint32_t lead; /* the group whose stretch it takes: one that rotates, if any */
	bool direct;   /* each reading gives a final sample */
	bool additive; /* it is an amount whose inputs all rotate, so it can be given in slices */
};

#define NO_GROUP UINT32_MAX

/* The memory of both is in the layout's arena. */
struct tally tally_new(struct counts_layout *layout);
int evaluator_init(struct evaluator *evaluator, struct counts_layout *layout,
		   const struct counts_series *definition, const struct outlet *outlet,
		   struct error *error);
/* Whether the tally has totals for all its inputs. */
bool evaluator_has_inputs(const struct evaluator *evaluator, const struct tally *tally);
/* The tally must cover it. */
void evaluator_emit(const struct evaluator *evaluator, const struct tally *tally, bool partial,
		    const struct outlet *outlet);
