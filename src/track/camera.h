/* Makes frames of the buffers that an application takes from one camera, and notices stalls. */
#pragma once

#include "track/buffers.h"

struct camera;

/* What the trace has lost so far. */
struct trace_losses {
	int64_t until_ns; /* the end of the latest loss, which may lie ahead */
	bool has_holes;	  /* events are missing at unknown times */
};

/* The node and the losses outlive the camera, and are kept up to date by the caller. */
struct camera *camera_new(const struct video_node *node, const struct trace_losses *losses,
			  const struct outlet *outlet);
void camera_free(struct camera *camera);
/* That of its stream; NULL until a frame has been emitted. */
const char *camera_name(const struct camera *camera);

void camera_deliver(struct camera *camera, const struct delivery *delivery);
/* Events were lost from that time on, and this was told only after later ones had passed. */
void camera_doubt(struct camera *camera, int64_t from_ns);
void camera_switch_off(struct camera *camera, const struct buffer_queue *queue);
void camera_end_thread(struct camera *camera, int64_t tid, int64_t time_ns);
/* Emits the frames that have waited long enough, or with `last` all, and any stall. */
void camera_flush(struct camera *camera, int64_t now_ns, bool last);
