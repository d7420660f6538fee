/* Why a thread that was ready to run had no CPU. */
#pragma once

#include "analysis/causes/shares.h"

/* Adds the part of a runnable segment of `thread` that lies within `range`. */
void run_queue_share_out(const struct lookback *lookback, const struct past *thread,
			 const struct segment *wait, struct range range, struct shares *shares);
/* Adds the handlers' part of a segment on a CPU, within `range`. Returns what is left. */
int64_t share_out_interrupts(const struct segment *turn, struct range range, struct shares *shares);
