/*
 * Perfetto pairs the begins and ends of a track as a stack, so slices that cross would swap their
 * durations. This finds each slice a lane where that cannot happen. Start from { 0 }.
 */
#pragma once

#include "base/util.h"

struct lanes {
	struct lane *list;
	size_t reused;
};

/*
 * The address of the lane's track id, which is 0 if the caller has yet to declare the track. With
 * `nest`, a slice may enclose earlier ones.
 */
uint64_t *lanes_place(struct lanes *lanes, int64_t begin_ns, int64_t end_ns, bool nest);
void lanes_free(struct lanes *lanes);
