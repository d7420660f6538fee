/*
 * Cameras as their firmware shows them: each channel of the capture hardware is a frame stream,
 * unless V4L2's events show the same frames.
 */
#pragma once

#include "timeline/system_event.h"

enum { CAPTURE_MAX_CHANNELS = 72 };

struct capture_tracker;

struct capture_tracker *capture_channels_new(void);
void capture_channels_free(struct capture_tracker *tracker);

/* Takes every system event. */
void capture_channels_follow(struct capture_tracker *tracker, const struct system_event *event);
/* `last` says that the trace has ended. */
void capture_channels_flush(struct capture_tracker *tracker, int64_t now_ns, bool last);
