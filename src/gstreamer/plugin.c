/*
 * The tracer `socscope`. It runs inside other people's programs, so it only reads: it keeps no
 * buffer, sets no property, and emits into rings that never make it wait.
 */
#include "gstreamer/calls.h"
#include "gstreamer/qos.h"
#include "gstreamer/queue.h"

static void on_push(GObject *tracer, GstClockTime time, GstPad *pad, GstBuffer *buffer)
{
	call_begin(pad, buffer, 1);
}

static void on_push_list(GObject *tracer, GstClockTime time, GstPad *pad, GstBufferList *list)
{
	guint count = gst_buffer_list_length(list);

	call_begin(pad, count ? gst_buffer_list_get(list, 0) : NULL, count);
}

static void on_pushed(GObject *tracer, GstClockTime time, GstPad *pad, GstFlowReturn result)
{
	call_end(pad, result);
}

static void on_pull(GObject *tracer, GstClockTime time, GstPad *pad, guint64 offset, guint size)
{
	call_begin(pad, NULL, 0);
}

static void on_pulled(GObject *tracer, GstClockTime time, GstPad *pad, GstBuffer *buffer,
		      GstFlowReturn result)
{
	call_end(pad, result);
}

static void see_event(struct element *element, GstEvent *event, bool arrives)
{
	if (!element)
		return;
	if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
		qos_see_event(element, event);
	} else if (GST_EVENT_TYPE(event) != GST_EVENT_EOS) {
		g_atomic_int_inc(&element->starts);
		queue_empty(element);
	} else if (element->role == ROLE_QUEUE) {
		(arrives ? queue_receive_end : queue_send_end)(element);
	}
	element_release(element);
}

static void on_event(GObject *tracer, GstClockTime time, GstPad *pad, GstEvent *event)
{
	GstEventType type = GST_EVENT_TYPE(event);

	if (type != GST_EVENT_QOS && type != GST_EVENT_EOS && type != GST_EVENT_FLUSH_START &&
	    type != GST_EVENT_FLUSH_STOP)
		return;
	see_event(element_of_pad(pad), event, false);
	see_event(element_of_peer(pad), event, true);
}

static void on_message(GObject *tracer, GstClockTime time, GstElement *poster, GstMessage *message)
{
	struct element *element;

	/* Each bin around the element posts it again. */
	if (GST_MESSAGE_TYPE(message) != GST_MESSAGE_QOS ||
	    GST_MESSAGE_SRC(message) != GST_OBJECT_CAST(poster))
		return;
	element = element_find(poster);
	if (element)
		qos_see_message(element, message);
}

static void on_state_change(GObject *tracer, GstClockTime time, GstElement *object,
			    GstStateChange change)
{
	struct element *element = element_find(object);

	if (!element || GST_STATE_TRANSITION_CURRENT(change) == GST_STATE_TRANSITION_NEXT(change))
		return;
	g_atomic_int_inc(&element->starts);
	if (change == GST_STATE_CHANGE_PAUSED_TO_READY ||
	    change == GST_STATE_CHANGE_READY_TO_PAUSED)
		queue_empty(element);
	if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
		element_stop(element);
}

/* Every release has these. A name that it did not know would subscribe to all its hooks. */
static const struct {
	const char *name;
	GCallback function;
} hooks[] = {
	{ "pad-push-pre", G_CALLBACK(on_push) },
	{ "pad-push-post", G_CALLBACK(on_pushed) },
	{ "pad-push-list-pre", G_CALLBACK(on_push_list) },
	{ "pad-push-list-post", G_CALLBACK(on_pushed) },
	{ "pad-pull-range-pre", G_CALLBACK(on_pull) },
	{ "pad-pull-range-post", G_CALLBACK(on_pulled) },
	{ "pad-push-event-pre", G_CALLBACK(on_event) },
	{ "element-post-message-pre", G_CALLBACK(on_message) },
	{ "element-change-state-pre", G_CALLBACK(on_state_change) },
};

static void init_tracer(GTypeInstance *instance, gpointer class)
{
	static gint hooked;

	/* GST_TRACERS may name it twice. */
	if (!g_atomic_int_compare_and_exchange(&hooked, false, true))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
		gst_tracing_register_hook(GST_TRACER_CAST(instance), hooks[i].name,
					  hooks[i].function);
}

static gboolean init_plugin(GstPlugin *plugin)
{
	GType type = g_type_register_static_simple(GST_TYPE_TRACER, "SocscopeTracer",
						   sizeof(GstTracerClass), NULL, sizeof(GstTracer),
						   init_tracer, 0);

	return gst_tracer_register(plugin, "socscope", type);
}

GST_PLUGIN_EXPORT const GstPluginDesc *gst_plugin_socscope_get_desc(void);

/* GST_PLUGIN_DEFINE would claim the headers' version, and older releases would refuse that. */
const GstPluginDesc *gst_plugin_socscope_get_desc(void)
{
	static const GstPluginDesc description = {
		.major_version = 1,
		.minor_version = 14,
		.name = "socscope",
		.description = "Times, queue levels and dropped buffers, for socscope",
		.plugin_init = init_plugin,
		.version = SOCSCOPE_VERSION,
		.license = "MIT/X11",
		.source = "socscope",
		.package = "socscope",
		.origin = "Unknown package origin",
	};

	return &description;
}
