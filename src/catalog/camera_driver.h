/* The habits of a video capture driver, as board files state them. */
#pragma once

#include "base/util.h"

/* What a driver's sequence numbers count. */
enum numbering {
	NUMBERING_UNKNOWN,
	NUMBERING_FRAMES,    /* also those that found no buffer */
	NUMBERING_DELIVERED, /* only those that got one */
	NUMBERING_OTHER,     /* something that says nothing of loss */
};

enum { CAMERA_MAX_AHEAD = 3 };

struct camera_driver {
	const char **names; /* globs; NULL ends the list */
	enum numbering numbering;
	/* The buffers that it must still own when it finishes one, for no frame to be at risk. */
	uint32_t ahead;
	bool has_firmware; /* whose events show the same frames */
};
