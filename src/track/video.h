/* Each buffer that an application takes from a video device is a camera's frame or a codec's job.
 */
#pragma once

#include "timeline/system_event.h"

struct video_tracker;

struct video_tracker *video_new(void);
void video_free(struct video_tracker *video);

void video_name(struct video_tracker *video, const struct video_node *node);
void video_step(struct video_tracker *video, const struct system_event *event);
/* What a driver completes by finishing that buffer. */
struct completion video_completion(const struct video_tracker *video,
				   const struct buffer_step *step);
void video_dequeue(struct video_tracker *video, const struct system_event *event);
void video_lose(struct video_tracker *video, const struct system_event *event);
void video_end_thread(struct video_tracker *video, int64_t tid, int64_t time_ns);
/* `last` says that the trace has ended. */
void video_flush(struct video_tracker *video, int64_t now_ns, bool last);
