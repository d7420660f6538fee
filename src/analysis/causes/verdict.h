/* Which of a thread's shares is guilty: the one that most exceeds what is usual. */
#pragma once

#include "analysis/causes/baseline.h"

/* The part in a walk of one thread, or of a pool. */
struct step {
	struct owner thread;
	struct shares shares;
	const struct usual *usual; /* NULL if it does not apply */
	int64_t covered_ns;
	double frames; /* that the time here stands for */
};

struct verdict {
	struct link link; /* as the party's heaviest share has it, with the times of all */
	int64_t excess_ns;
	int64_t kind_excess_ns; /* of every party of its kind */
};

/* Leaves out the kind `except`; LINK_KINDS for none. */
struct verdict verdict_on(const struct step *step, enum link_kind except);
/* When the party took its excess: an stb_ds array in order of time, for the caller to free. */
struct stretch *verdict_stretches(const struct step *step, const struct link *party);
