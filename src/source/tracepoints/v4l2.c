/* Each buffer that an application takes from a V4L2 device is a camera's frame or a codec's job. */
#include <inttypes.h>
#include <linux/videodev2.h>
#include <stdio.h>

#include "source/tracepoints/frame_hold.h"
#include "source/tracepoints/vb2.h"
#include "timeline/tracker.h"

enum { MAX_DEVICES = 256, MAX_FPS = 10000 };
enum { MINOR, INDEX, TYPE, FLAGS, SEQUENCE };

struct device {
	/* As a camera, with its previous frame. */
	const struct frame_stream *stream;
	uint32_t sequence;
	uint32_t earlier_sequence; /* of the frame before that */
	int64_t received_ns;
	struct vb2_trip trip;
	uint32_t index;
	/* As a codec. */
	const struct engine *engine;
	int64_t idle_since_ns;
};

struct v4l2 {
	struct interpreter interpreter;
	const struct outlet *outlet;
	struct vb2 vb2;
	struct frame_hold hold;
	bool dequeued;
	struct device *devices; /* by minor */
};

/* 0 for any other type of buffer. */
static uint32_t capture_type(const struct hit *hit)
{
	if (hit_number(hit, TYPE) == V4L2_BUF_TYPE_VIDEO_CAPTURE ||
	    text_is(hit_text(hit, TYPE), "VIDEO_CAPTURE"))
		return V4L2_BUF_TYPE_VIDEO_CAPTURE;
	if (hit_number(hit, TYPE) == V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE ||
	    text_is(hit_text(hit, TYPE), "VIDEO_CAPTURE_MPLANE"))
		return V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
	return 0;
}

/* A memory-to-memory device copies time stamps from its input; a camera makes its own. */
static bool is_codec(const struct hit *hit)
{
	return (hit_number(hit, FLAGS) & V4L2_BUF_FLAG_TIMESTAMP_MASK) ==
		       V4L2_BUF_FLAG_TIMESTAMP_COPY ||
	       text_find(hit_text(hit, FLAGS), "TIMESTAMP_COPY");
}

/* What counts is whether the driver had a buffer left when it finished the frame before. */
static struct gap explain_gap(const struct device *device, const struct vb2_queue *queue)
{
	struct gap gap = { .time_ns = device->trip.done_ns,
			   .starved_ns = TIME_UNKNOWN,
			   .holder = NO_OWNER };

	if (gap.time_ns == TIME_UNKNOWN) {
		gap.time_ns = device->received_ns;
		return gap;
	}
	if (queue && device->trip.left_driver_empty &&
	    queue->buffers[device->index].starvation.time_ns == gap.time_ns)
		gap = queue->buffers[device->index].starvation;
	gap.cause = device->trip.left_driver_empty ? GAP_NO_BUFFER : GAP_DRIVER;
	return gap;
}

/* No camera skips more frames than time allows, or one odd number and then carries on as before. */
static bool is_credible(const struct device *device, const struct hit *hit, int32_t step)
{
	double seconds = 1 + (double)(hit->time_ns - device->received_ns) / NS_PER_S;

	return step < MAX_FPS * seconds &&
	       (uint32_t)hit_number(hit, SEQUENCE) - device->earlier_sequence != 2;
}

static void add_frame(struct v4l2 *v4l2, struct device *device, const struct vb2_queue *queue,
		      const struct hit *hit, const char *name)
{
	struct vb2_trip trip =
		queue ? queue->dequeue_trip : (struct vb2_trip){ TIME_UNKNOWN, TIME_UNKNOWN };
	struct held_frame held = { .owner = hit->owner,
				   .previous_ns = device->received_ns,
				   .time_ns = hit->time_ns };
	struct frame *frame = &held.frame;
	/* Numbers wrap, start again with the stream, and repeat for the two fields of a frame. */
	int32_t step = (int32_t)((uint32_t)hit_number(hit, SEQUENCE) - device->sequence);

	frame->continuous = device->stream && step > 0;
	if (frame->continuous && step > 2 && !is_credible(device, hit, step)) {
		outlet_loss(v4l2->outlet, hit->time_ns, 1,
			    "%s has impossible frame numbers, which do not count as drops", name);
		frame->continuous = false;
	}
	if (!device->stream)
		device->stream = outlet_frame_stream(v4l2->outlet, name);
	if (!device->stream)
		return;
	frame->stream = device->stream;
	frame->sequence = hit_number(hit, SEQUENCE);
	frame->ready_ns = trip.done_ns;
	if (trip.receiver.tid == hit->owner.tid)
		frame->owner_time = threads_since(v4l2->vb2.threads, trip.receiver, hit->time_ns);
	if (frame->continuous && step > 1) {
		frame->gap = explain_gap(device, queue);
		frame->gap.after_sequence = device->sequence;
		frame->gap.missing = step - 1;
	}
	frame_hold_add(&v4l2->hold, &held);
	device->earlier_sequence = device->sequence;
	device->sequence = frame->sequence;
	device->received_ns = hit->time_ns;
	device->trip = trip;
	device->index = queue ? queue->dequeue_index : 0;
}

/* The input buffer that was finished closest in time to a result. */
static const struct vb2_trip *input_of(const struct v4l2 *v4l2, const struct vb2_queue *results)
{
	const struct vb2_queue *inputs = vb2_find(&v4l2->vb2, results->owner, results->type + 1);
	const struct vb2_trip *nearest = NULL;
	int64_t done_ns = results->dequeue_trip.done_ns;

	for (size_t i = 0; inputs && done_ns != TIME_UNKNOWN && i < VB2_MAX_BUFFERS; i++) {
		const struct vb2_trip *trip = &inputs->buffers[i].finished;

		if (inputs->buffers[i].seen && trip->done_ns != TIME_UNKNOWN &&
		    (!nearest ||
		     imaxabs(trip->done_ns - done_ns) < imaxabs(nearest->done_ns - done_ns)))
			nearest = trip;
	}
	return nearest;
}

/* A job can start once it has both its buffers, and the one before it has ended. */
static void add_job(struct v4l2 *v4l2, struct device *device, const struct vb2_queue *queue,
		    const struct hit *hit, const char *name)
{
	const struct vb2_trip *input = queue ? input_of(v4l2, queue) : NULL;
	struct task *task;

	if (!device->engine) {
		device->engine = outlet_engine(v4l2->outlet,
					       (struct engine){
						       .name = name,
						       .method = "a job runs from when it has both "
								 "buffers until they are done",
						       .estimated = true,
					       });
		device->idle_since_ns = TIME_UNKNOWN;
	}
	if (!device->engine)
		return;
	task = tracker_open(v4l2->outlet, device->engine, (struct task_key){ (uintptr_t)v4l2 });
	task->owner = hit->owner;
	task->end_ns = input ? MAX(input->done_ns, queue->dequeue_trip.done_ns) : hit->time_ns;
	if (input && input->queued_ns != TIME_UNKNOWN) {
		task->owner = input->queuer;
		task->submit_ns = MAX(input->queued_ns, queue->dequeue_trip.queued_ns);
		task->begin_ns = task->submit_ns;
		if (device->idle_since_ns <= task->end_ns)
			task->begin_ns = MAX(task->submit_ns, device->idle_since_ns);
	}
	device->idle_since_ns = MAX(device->idle_since_ns, task->end_ns);
	tracker_close(task);
}

static void on_dqbuf(void *state, const struct hit *hit)
{
	struct v4l2 *v4l2 = state;
	uint64_t minor = hit_number(hit, MINOR);
	uint32_t type = capture_type(hit);
	const struct vb2_queue *queue;
	char name[32];

	if (!hit_has_number(hit, MINOR) || minor >= MAX_DEVICES || !hit_has_number(hit, SEQUENCE) ||
	    hit->fields[TYPE].type == FIELD_NULL) {
		outlet_loss(v4l2->outlet, hit->time_ns, 1, "damaged v4l2_dqbuf events");
		frame_hold_lose(&v4l2->hold, hit->time_ns - 1, hit->time_ns + 1);
		return;
	}
	v4l2->dequeued = true;
	if (!type)
		return;
	queue = vb2_claim_dequeue(&v4l2->vb2, hit, minor, type, hit_number(hit, INDEX));
	snprintf(name, sizeof(name), "video%" PRIu64, minor);
	(is_codec(hit) ? add_job : add_frame)(v4l2, array_slot(v4l2->devices, minor), queue, hit,
					      name);
}

static void lose(struct interpreter *interpreter, int64_t from_ns, int64_t to_ns)
{
	frame_hold_lose(&container_of(interpreter, struct v4l2, interpreter)->hold, from_ns, to_ns);
}

static void settle(struct interpreter *interpreter, int64_t time_ns)
{
	struct v4l2 *v4l2 = container_of(interpreter, struct v4l2, interpreter);

	frame_hold_settle(&v4l2->hold, time_ns);
	if (time_ns == TIME_LIMIT && v4l2->vb2.queues && !v4l2->dequeued)
		outlet_note(v4l2->outlet, "there are vb2 events, but frames can be counted only "
					  "with v4l2:v4l2_dqbuf too");
}

static void close_v4l2(struct interpreter *interpreter)
{
	struct v4l2 *v4l2 = container_of(interpreter, struct v4l2, interpreter);

	vb2_free(&v4l2->vb2);
	frame_hold_free(&v4l2->hold);
	arrfree(v4l2->devices);
	free(v4l2);
}

struct interpreter *v4l2_open(struct router *router)
{
	static const struct wanted_field fields[] = {
		{ "minor" }, { "index" }, { "type" }, { "flags" }, { "sequence" }, { 0 },
	};
	struct v4l2 *v4l2 = xcalloc(1, sizeof(*v4l2));

	v4l2->interpreter = (struct interpreter){ lose, settle, close_v4l2 };
	v4l2->outlet = v4l2->hold.outlet = router->outlet;
	vb2_subscribe(&v4l2->vb2, router);
	router_subscribe(router,
			 (struct subscription){ "v4l2", "v4l2_dqbuf", fields, on_dqbuf, v4l2 });
	return &v4l2->interpreter;
}
