#include <linux/videodev2.h>
#include <stdio.h>

#include "timeline/outlet.h"
#include "track/camera.h"
#include "track/codec.h"
#include "track/stalls.h"
#include "track/video.h"

struct video_device {
	struct video_node node;
	struct camera *camera; /* each NULL until the device has shown itself to be one */
	struct codec *codec;
};

struct video_tracker {
	struct buffer_tracker buffers;
	struct video_device devices[SYSTEM_MAX_MINORS];
	struct camera **cameras;
	struct trace_losses losses;
	const struct outlet *step_outlet; /* NULL until a buffer was seen */
	bool dequeued;
	bool filled;
};

struct video_tracker *video_new(void)
{
	struct video_tracker *video = xcalloc(1, sizeof(*video));

	video->losses.until_ns = TIME_UNKNOWN;
	return video;
}

void video_free(struct video_tracker *video)
{
	array_each(camera, video->cameras)
		camera_free(*camera);
	arrfree(video->cameras);
	for (size_t minor = 0; minor < SYSTEM_MAX_MINORS; minor++)
		codec_free(video->devices[minor].codec);
	buffers_free(&video->buffers);
	free(video);
}

void video_name(struct video_tracker *video, const struct video_node *node)
{
	video->devices[node->minor].node = *node;
}

void video_step(struct video_tracker *video, const struct system_event *event)
{
	const struct buffer_queue *queue = buffers_step(&video->buffers, event);

	video->step_outlet = event->outlet;
	video->filled |= event->buffer.kind != BUFFER_QUEUED;
	/* While events are being lost, no step says where the other buffers are. */
	if (event->time_ns < video->losses.until_ns)
		buffers_lose(&video->buffers);
	else if (queue && queue->switched_off && queue->minor >= 0 &&
		 video->devices[queue->minor].camera)
		camera_switch_off(video->devices[queue->minor].camera, queue);
}

static struct video_device *device_of(struct video_tracker *video, const struct system_event *event)
{
	struct video_device *device = &video->devices[event->dequeue.minor];
	char name[32];

	if (!device->node.name) {
		snprintf(name, sizeof(name), "video%u", event->dequeue.minor);
		device->node.name = outlet_intern(event->outlet, text_of(name));
	}
	return device;
}

static bool is_capture(uint32_t type)
{
	return type == V4L2_BUF_TYPE_VIDEO_CAPTURE || type == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
}

struct completion video_completion(const struct video_tracker *video,
				   const struct buffer_step *step)
{
	/* The type of a codec's inputs is the one after that of its results. */
	uint32_t type = step->type - !is_capture(step->type);
	const struct buffer_queue *results = buffers_find(&video->buffers, step->handle, type);
	const struct video_device *device =
		results && results->minor >= 0 ? &video->devices[results->minor] : NULL;

	if (device && device->codec)
		return (struct completion){ COMPLETED_JOB, codec_name(device->codec) };
	if (device && device->camera && !queue_is_shared(results))
		return (struct completion){ COMPLETED_FRAME, camera_name(device->camera) };
	return (struct completion){ buffers_find(&video->buffers, step->handle, type + 1)
					    ? COMPLETED_JOB
					    : COMPLETED_FRAME };
}

void video_dequeue(struct video_tracker *video, const struct system_event *event)
{
	struct delivery delivery = { event };
	struct video_device *device;

	video->dequeued = true;
	if (!is_capture(event->dequeue.type))
		return;
	device = device_of(video, event);
	delivery.queue = buffers_claim(&video->buffers, event, &delivery.trip);
	if (event->dequeue.from_codec) {
		if (!device->codec)
			device->codec = codec_new(device->node.name, event->outlet);
		if (device->codec)
			codec_deliver(device->codec, &video->buffers, &delivery);
		return;
	}
	if (!device->camera) {
		device->camera = camera_new(&device->node, &video->losses, event->outlet);
		arrput(video->cameras, device->camera);
	}
	camera_deliver(device->camera, &delivery);
}

void video_lose(struct video_tracker *video, const struct system_event *event)
{
	const struct lost_interval *lost = &event->lost;

	if (lost->to_ns == TIME_UNKNOWN) {
		video->losses.has_holes = true;
	} else {
		video->losses.until_ns = MAX(video->losses.until_ns, lost->to_ns);
		buffers_lose(&video->buffers);
	}
	if (lost->from_ns < event->time_ns)
		array_each(camera, video->cameras)
			camera_doubt(*camera, lost->from_ns);
}

void video_end_thread(struct video_tracker *video, int64_t tid, int64_t time_ns)
{
	array_each(camera, video->cameras)
		camera_end_thread(*camera, tid, time_ns);
}

/* Only a frame ties a queue to its device, so a camera that never gave one has no name. */
static void tell_of_silent_queue(const struct video_tracker *video,
				 const struct buffer_queue *queue, int64_t now_ns)
{
	struct frame_stream template = { .name = "unnamed camera", .kind = "camera" };
	struct stall stall = { 0 };
	struct event event = { EVENT_STALL, now_ns, .owner = queue->queuer, .stall = &stall };

	/* A codec has a queue of inputs too. */
	if (queue->minor >= 0 || queue->trip_count || !is_capture(queue->type) ||
	    buffers_find(&video->buffers, queue->handle, queue->type + 1) ||
	    !stall_from_start(queue, now_ns, &stall))
		return;
	stall.stream = outlet_frame_stream(video->step_outlet, template);
	if (stall.stream)
		outlet_emit(video->step_outlet, &event);
}

void video_flush(struct video_tracker *video, int64_t now_ns, bool last)
{
	array_each(camera, video->cameras)
		camera_flush(*camera, now_ns, last);
	if (!last)
		return;
	array_each(queue, video->buffers.queues)
		tell_of_silent_queue(video, *queue, now_ns);
	if (video->filled && !video->dequeued)
		outlet_note(video->step_outlet, "there are vb2 events, but frames can be counted "
						"only with v4l2:v4l2_dqbuf too");
}
