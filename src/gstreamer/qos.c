#include "gstreamer/qos.h"

void qos_see_event(struct element *element, GstEvent *event)
{
	GstQOSType type;

	/* A queue only hands it on. */
	if (element->role == ROLE_QUEUE)
		return;
	gst_event_parse_qos(event, &type, NULL, NULL, NULL);
	g_atomic_int_set(&element->throttled, type == GST_QOS_TYPE_THROTTLE);
	g_atomic_int_set(&element->gets_qos, true);
}

/*
 * A source's message is about frames that its device lost. Codecs post one as well for a frame that
 * was not late, but skipped to keep a bit rate or to reach a key frame.
 */
void qos_see_message(struct element *element, GstMessage *message)
{
	GstFormat format;
	gint64 jitter;

	gst_message_parse_qos_values(message, &jitter, NULL, NULL);
	gst_message_parse_qos_stats(message, &format, NULL, NULL);
	if (!g_atomic_int_get(&element->fed) || format != GST_FORMAT_BUFFERS)
		return;
	if (element->role == ROLE_SINK ? !element->sink.polls_stats : jitter >= 0)
		element_drop(element, 1);
}

static bool is_on(const struct element *element, const char *property, const char *class_name)
{
	gboolean on = false;

	if (element_has(element, property, G_TYPE_BOOLEAN, class_name))
		g_object_get(element->object, property, &on, NULL);
	return on;
}

static bool is_video_decoder(const struct element *element)
{
	GType decoder = g_type_from_name("GstVideoDecoder");

	return decoder && g_type_is_a(G_OBJECT_TYPE(element->object), decoder);
}

/* One that may drop is counted before it does, since causes are judged against healthy frames. */
void qos_filter_receive(struct element *filter, const struct parcel *parcel)
{
	if (!g_atomic_int_get(&filter->counted) &&
	    element_is_due_for_examination(filter, parcel->pushed_ns) &&
	    (is_video_decoder(filter) ||
	     (g_atomic_int_get(&filter->gets_qos) && is_on(filter, "qos", NULL))))
		g_atomic_int_set(&filter->counted, true);
}

/* Sound, packets and a muxer's bytes are no frames. */
static bool may_take_pictures(GstPad *pad)
{
	GstCaps *caps = gst_pad_get_current_caps(pad);
	bool may = !caps || !gst_caps_get_size(caps) ||
		   (gst_structure_has_field(gst_caps_get_structure(caps, 0), "width") &&
		    !gst_structure_has_field(gst_caps_get_structure(caps, 0), "systemstream"));

	if (caps)
		gst_caps_unref(caps);
	return may;
}

/* The sink's counts start again with each flush and pause. */
static uint32_t poll_stats(struct element *sink)
{
	struct sink_state *state = &sink->sink;
	guint64 rendered = 0, late = 0, before = state->late;
	GstStructure *stats = NULL;

	g_object_get(sink->object, "stats", &stats, NULL);
	if (!stats)
		return 0;
	gst_structure_get_uint64(stats, "rendered", &rendered);
	gst_structure_get_uint64(stats, "dropped", &late);
	gst_structure_free(stats);
	if (rendered < state->rendered || late < before)
		before = 0;
	state->rendered = rendered;
	state->late = late;
	return late - before;
}

static uint32_t poll_dropped(struct element *sink)
{
	guint64 before = sink->sink.missed;

	g_object_get(sink->object, "dropped", &sink->sink.missed, NULL);
	return sink->sink.missed - (sink->sink.missed < before ? 0 : before);
}

static bool drops_in_silence(const struct element *sink)
{
	gint64 max_lateness = -1;

	if (element_has(sink, "max-lateness", G_TYPE_INT64, "GstBaseSink"))
		g_object_get(sink->object, "max-lateness", &max_lateness, NULL);
	return max_lateness >= 0 && is_on(sink, "sync", "GstBaseSink") &&
	       !is_on(sink, "qos", "GstBaseSink");
}

static bool throttles(const struct element *sink)
{
	guint64 throttle_time = 0;

	if (element_has(sink, "throttle-time", G_TYPE_UINT64, "GstBaseSink"))
		g_object_get(sink->object, "throttle-time", &throttle_time, NULL);
	return throttle_time;
}

/* Sinks have `stats` from GStreamer 1.18 on, and appsink has `dropped` from 1.28. */
static void examine_sink(struct element *sink, GstPad *pad)
{
	struct sink_state *state = &sink->sink;
	bool silent = drops_in_silence(sink), polled = state->polls_stats;

	state->polls_stats =
		silent && element_has(sink, "stats", GST_TYPE_STRUCTURE, "GstBaseSink");
	state->polls_dropped = element_has(sink, "dropped", G_TYPE_UINT64, "GstAppSink");
	sink->untold = (silent && !state->polls_stats) ||
		       (is_on(sink, "drop", "GstAppSink") && !state->polls_dropped);
	/* Its drops so far were told by messages. */
	if (state->polls_stats && !polled && state->examined)
		poll_stats(sink);
	state->examined = true;
	g_atomic_int_set(&sink->throttled, throttles(sink));
	if (may_take_pictures(pad))
		g_atomic_int_set(&sink->counted, true);
}

void qos_sink_received(struct element *sink, GstPad *pad, struct parcel parcel,
		       gint discarded_before)
{
	uint32_t dropped;

	if (element_is_due_for_examination(sink, parcel.pushed_ns))
		examine_sink(sink, pad);
	if (sink->sink.polls_stats)
		element_drop(sink, poll_stats(sink));
	if (sink->sink.polls_dropped)
		element_drop(sink, poll_dropped(sink));
	dropped = (uint32_t)g_atomic_int_get(&sink->discarded) - discarded_before;
	parcel.count -= MIN(dropped, parcel.count);
	element_pass(sink, &parcel);
}
