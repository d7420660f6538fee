/* Android's frame timeline, in which the compositor says which frames missed their deadlines. */
#pragma once

#include "source/perfetto/reader.h"

struct frame_timeline *frame_timeline_new(void);
void frame_timeline_free(struct frame_timeline *timeline);
void frame_timeline_read(struct perfetto_reader *reader, struct text event);
