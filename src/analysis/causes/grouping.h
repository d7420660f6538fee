/* Files incidents under their causes, and keeps only the worst chain of each. */
#pragma once

#include "analysis/report.h"

enum { MAX_CAUSES = 32 };

/* Whether two chains tell of one fault. */
bool same_cause(const struct chain *a, const struct chain *b);
/* `chains` is an stb_ds array. `weight` says how bad the incident was. */
struct blame blame_on(struct worst_chain **chains, const struct chain *chain, double weight);
