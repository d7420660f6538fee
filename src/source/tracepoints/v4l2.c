/* The steps of videobuf2's buffers, and the buffers that V4L2 hands to applications. */
#include <linux/videodev2.h>

#include "source/tracepoints/translators.h"

enum { INDEX, TYPE, SIZE, STAMP };
enum { HANDLE = STAMP + 1, IN_DRIVER, QUEUED };
enum { MINOR = STAMP + 1, FLAGS, SEQUENCE };

static void push_step(struct router *router, const struct hit *hit, enum buffer_step_kind kind)
{
	struct buffer_step step = {
		.kind = kind,
		.type = hit_number(hit, TYPE),
		.handle = hit_number(hit, HANDLE),
		.index = hit_number(hit, INDEX),
		.in_driver = hit_number(hit, IN_DRIVER),
		.queued = hit_number(hit, QUEUED),
		.size = hit_number(hit, SIZE),
		.stamp_ns = hit_number(hit, STAMP),
	};

	if (hit_has_number(hit, TYPE) && hit_has_number(hit, IN_DRIVER) &&
	    hit_has_number(hit, INDEX))
		router_push(router, SYSTEM_BUFFER, hit)->buffer = step;
	else
		router_reject(router, hit, "vb2");
}

static void on_buf_queue(void *router, const struct hit *hit)
{
	push_step(router, hit, BUFFER_QUEUED);
}

static void on_buf_done(void *router, const struct hit *hit)
{
	push_step(router, hit, BUFFER_DONE);
}

static void on_vb2_dqbuf(void *router, const struct hit *hit)
{
	push_step(router, hit, BUFFER_DEQUEUED);
}

/* Text gives a name. Only the types that carry frames are told apart. */
static uint32_t type_of(const struct hit *hit)
{
	if (text_is(hit_text(hit, TYPE), "VIDEO_CAPTURE"))
		return V4L2_BUF_TYPE_VIDEO_CAPTURE;
	if (text_is(hit_text(hit, TYPE), "VIDEO_CAPTURE_MPLANE"))
		return V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE;
	return hit_number(hit, TYPE);
}

static bool has_flag(const struct hit *hit, uint32_t mask, uint32_t value, const char *name)
{
	return (hit_number(hit, FLAGS) & mask) == value || text_find(hit_text(hit, FLAGS), name);
}

static void on_v4l2_dqbuf(void *router, const struct hit *hit)
{
	struct video_dequeue dequeue = {
		.minor = hit_number(hit, MINOR),
		.type = type_of(hit),
		.index = hit_number(hit, INDEX),
		.sequence = hit_number(hit, SEQUENCE),
		.size = hit_number(hit, SIZE),
		.stamp_ns = hit_number(hit, STAMP),
		.flagged = has_flag(hit, V4L2_BUF_FLAG_ERROR, V4L2_BUF_FLAG_ERROR, "ERROR"),
		/* A codec copies time stamps from its input; a camera makes its own. */
		.from_codec = has_flag(hit, V4L2_BUF_FLAG_TIMESTAMP_MASK,
				       V4L2_BUF_FLAG_TIMESTAMP_COPY, "TIMESTAMP_COPY"),
	};

	if (hit_has_number(hit, MINOR) && hit_number(hit, MINOR) < SYSTEM_MAX_MINORS &&
	    hit_has_number(hit, SEQUENCE) && hit->fields[TYPE].type != FIELD_NULL)
		router_push(router, SYSTEM_VIDEO_DEQUEUE, hit)->dequeue = dequeue;
	else
		router_reject(router, hit, "v4l2_dqbuf");
}

void v4l2_subscribe(struct router *router)
{
	static const struct wanted_field step_fields[] = {
		{ "index" },
		{ "type" },
		{ "bytesused" },
		{ "timestamp" },
		[HANDLE] = { "owner", .bare_hex = true },
		[IN_DRIVER] = { "owned_by_drv_count", "owned_by_drv" },
		[QUEUED] = { "queued_count", "queued" },
		{ 0 },
	};
	static const struct wanted_field dequeue_fields[] = {
		{ "index" }, { "type" },  { "bytesused" }, { "timestamp" },
		{ "minor" }, { "flags" }, { "sequence" },  { 0 },
	};
	const struct subscription subscriptions[] = {
		{ "vb2_buf_queue", step_fields, on_buf_queue, router },
		{ "vb2_buf_done", step_fields, on_buf_done, router },
		{ "vb2_dqbuf", step_fields, on_vb2_dqbuf, router },
		{ "v4l2_dqbuf", dequeue_fields, on_v4l2_dqbuf, router },
	};

	for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
		router_subscribe(router, subscriptions[i]);
}
