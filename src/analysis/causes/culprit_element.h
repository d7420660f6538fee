/* Which element of a pipeline a thread was in. It needs no symbols, so stripped libraries do. */
#pragma once

#include "analysis/causes/pace.h"
#include "analysis/causes/shares.h"

/*
 * The one that accounts for most of the thread's time within `stretches`, an stb_ds array; or NULL.
 * With `healthy`, what an element takes for every frame anyway does not count against it.
 */
const char *culprit_element(const struct lookback *lookback, int64_t tid,
			    const struct stretch *stretches, const struct chain *chain,
			    const struct healthy_stretch *healthy);
