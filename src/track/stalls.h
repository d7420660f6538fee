/* Tells a stream that has stopped delivering from one that was switched off. */
#pragma once

#include "track/buffers.h"

/*
 * Each fills in the stall's begin and supply, and returns whether there is one. `needed` is how
 * many buffers the driver needs, and `least_ns` how long a silence must last.
 */
bool stall_going_on(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
		    int64_t now_ns, struct stall *stall);
/* The application has ended, with no sign of a stream-off. */
bool stall_until_exit(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
		      int64_t now_ns, struct stall *stall);
bool stall_until_switch_off(const struct buffer_queue *queue, uint32_t needed, int64_t least_ns,
			    struct stall *stall);
/* The stream was switched on, and the driver has not finished one frame. */
bool stall_from_start(const struct buffer_queue *queue, int64_t now_ns, struct stall *stall);
