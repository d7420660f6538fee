/* Each CRTC that flips is a frame stream. */
#pragma once

#include "track/threads.h"

enum { DISPLAYS_MAX = 32, DISPLAYS_MAX_WAITS = 64 };

struct display_tracker;

/* It tells `threads` of vblanks, and of who commits. */
struct display_tracker *displays_new(struct thread_tracker *threads);
void displays_free(struct display_tracker *displays);

/* Takes every system event, after `threads` has. */
void displays_follow(struct display_tracker *displays, const struct system_event *event);
/* With TIME_LIMIT, the trace has ended. */
void displays_flush(struct display_tracker *displays, int64_t now_ns);
