/* A fault that the kernel or a device's firmware has told of. It is an instant on the timeline. */
#pragma once

#include "base/text.h"
#include "catalog/fault_kind.h"

enum { FAULT_MAX_MESSAGE = 255 };

struct fault {
	const struct fault_kind *kind; /* lasts as long as the pipeline */
	const char *witness;	       /* "the kernel" */
	struct text message;	       /* in its own words */
};
