/* Which element of a pipeline a thread was in. It needs no symbols, so stripped libraries do. */
#pragma once

#include "analysis/causes/lookback.h"
#include "analysis/causes/pace.h"

/*
 * The one that accounts for most of the thread's time within `ranges`, an stb_ds array; or NULL.
 * With `healthy`, what an element takes for every frame anyway does not count against it.
 */
const char *culprit_element(const struct lookback *lookback, int64_t tid,
			    const struct range *ranges, const struct chain *chain,
			    const struct healthy_stretch *healthy);
