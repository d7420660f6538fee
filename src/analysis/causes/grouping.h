/* Files incidents under their causes, and keeps the worst chain of each. */
#pragma once

#include "analysis/report.h"

enum { MAX_CAUSES = 32, MAX_LINKS = 2048 };

/* Whether two chains tell of one fault. */
bool same_cause(const struct chain *a, const struct chain *b);
/* `chains` and `links` are stb_ds arrays. `weight` says how bad the incident was. */
struct blame blame_on(struct worst_chain **chains, struct link **links, const struct chain *chain,
		      double weight);
