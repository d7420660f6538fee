/* Something that goes wrong in hardware or in a driver, as board files describe it. */
#pragma once

#include "base/util.h"

/* Whose frames it may cost. */
enum fault_reach { REACH_ANY, REACH_CAMERA, REACH_DISPLAY, REACH_ENGINE };

struct fault_kind {
	const char *name;
	const char *meaning; /* in plain words; or NULL */
	const char *advice;  /* or NULL */
	enum fault_reach reach;
	uint64_t alarming; /* this many are a finding, even with no frame lost; 0 for never */
	/* How it shows: in the kernel log, or as a tag of a camera's firmware. */
	const char **log_patterns; /* NULL ends the list */
	const char *tag;
	uint64_t bits; /* of which the tag's data must have one; or 0 */
	bool spoils;   /* the frame that is under way on the tag's channel */
};
