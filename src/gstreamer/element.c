#include <string.h>

#include "gstreamer/element.h"
#include "socscope/emit.h"

#define EXAMINATION_PERIOD_NS (250 * GST_MSECOND)

static struct socscope_provider provider = { TRACER_MESSAGES };
static gint last_id;

static GQuark element_quark(void)
{
	static gsize quark;

	if (g_once_init_enter(&quark))
		g_once_init_leave(&quark, g_quark_from_static_string("socscope-element"));
	return quark;
}

static enum role role_of(GstElement *object)
{
	const char *type = G_OBJECT_TYPE_NAME(object);

	if (strcmp(type, "GstQueue") == 0 || strcmp(type, "GstQueue2") == 0)
		return ROLE_QUEUE;
	return GST_OBJECT_FLAG_IS_SET(object, GST_ELEMENT_FLAG_SINK) ? ROLE_SINK : ROLE_FILTER;
}

static void free_element(gpointer data)
{
	struct element *element = data;

	g_mutex_clear(&element->lock);
	g_free(element);
}

static struct element *attach(GstElement *object)
{
	struct element *element = g_try_new0(struct element, 1);

	if (!element)
		return NULL;
	element->object = object;
	element->role = role_of(object);
	element->id = g_atomic_int_add(&last_id, 1) + 1;
	element->starts = 1;
	element->queue.told_level = G_MAXUINT;
	/* An element in a bin cannot be renamed, so this needs no lock. */
	g_strlcpy(element->name, GST_OBJECT_NAME(object) ?: "unnamed", sizeof(element->name));
	element->name_size = strlen(element->name);
	g_mutex_init(&element->lock);
	if (!g_object_replace_qdata(G_OBJECT(object), element_quark(), NULL, element, free_element,
				    NULL))
		free_element(element);
	return element_find(object);
}

struct element *element_find(GstElement *object)
{
	return g_object_get_qdata(G_OBJECT(object), element_quark());
}

struct element *element_of_pad(GstPad *pad)
{
	GstObject *parent = gst_object_get_parent(GST_OBJECT_CAST(pad));
	struct element *element;

	if (!parent)
		return NULL;
	element = element_find(GST_ELEMENT_CAST(parent));
	if (!element && GST_IS_ELEMENT(parent) && !GST_IS_BIN(parent))
		element = attach(GST_ELEMENT_CAST(parent));
	if (!element)
		gst_object_unref(parent);
	return element;
}

struct element *element_of_peer(GstPad *pad)
{
	GstPad *peer = gst_pad_get_peer(pad);
	struct element *element = peer ? element_of_pad(peer) : NULL;

	if (peer)
		gst_object_unref(peer);
	return element;
}

void element_release(struct element *element)
{
	if (element)
		gst_object_unref(element->object);
}

bool element_has(const struct element *element, const char *property, GType type,
		 const char *class_name)
{
	GParamSpec *spec =
		g_object_class_find_property(G_OBJECT_GET_CLASS(element->object), property);

	return spec && spec->flags & G_PARAM_READABLE && g_type_is_a(spec->value_type, type) &&
	       (!class_name || strcmp(g_type_name(spec->owner_type), class_name) == 0);
}

bool element_is_due_for_examination(struct element *element, uint64_t now_ns)
{
	bool due;

	g_mutex_lock(&element->lock);
	due = !element->examined_ns || now_ns >= element->examined_ns + EXAMINATION_PERIOD_NS;
	if (due)
		element->examined_ns = now_ns;
	g_mutex_unlock(&element->lock);
	return due;
}

void element_remember(struct element *element, const struct parcel *parcel)
{
	g_mutex_lock(&element->lock);
	element->origins[element->origin_count++ % ELEMENT_MAX_ORIGINS] =
		(struct origin){ parcel->key, parcel->origin_ns };
	g_mutex_unlock(&element->lock);
	if (!g_atomic_int_get(&element->fed))
		g_atomic_int_set(&element->fed, true);
}

uint64_t element_recall(struct element *element, uint64_t key)
{
	uint64_t origin_ns = TRACER_NO_TIME;

	g_mutex_lock(&element->lock);
	for (uint32_t age = 1; age <= MIN(element->origin_count, ELEMENT_MAX_ORIGINS); age++) {
		const struct origin *origin =
			&element->origins[(element->origin_count - age) % ELEMENT_MAX_ORIGINS];

		if (origin->key == key) {
			origin_ns = origin->time_ns;
			break;
		}
	}
	g_mutex_unlock(&element->lock);
	return origin_ns;
}

/* Every message has the name, so a recorder may start, or lose some, at any point. */
void element_emit(const struct element *element, enum tracer_message type, const void *fields,
		  size_t size)
{
	char payload[sizeof(struct tracer_flow) + TRACER_MAX_NAME];

	memcpy(payload, fields, size);
	memcpy(payload + size, element->name, element->name_size);
	socscope_emit(&provider, type, payload, size + element->name_size);
}

static void emit_flow(struct element *element, enum tracer_message type, struct tracer_flow flow)
{
	flow.element = element->id;
	flow.passed = g_atomic_int_get(&element->passed);
	flow.dropped = g_atomic_int_get(&element->dropped);
	element_emit(element, type, &flow, sizeof(flow));
}

void element_pass(struct element *element, const struct parcel *parcel)
{
	gint starts = g_atomic_int_get(&element->starts);
	struct tracer_flow flow = {
		.count = parcel->count,
		.flags = (starts != element->told_starts ? TRACER_RESTARTED : 0) |
			 (element->untold ? TRACER_UNTOLD : 0),
		.pushed_ns = parcel->pushed_ns,
		.origin_ns = parcel->origin_ns,
		.stamp_ns = parcel->stamp_ns,
		.duration_ns = parcel->duration_ns,
	};

	if (!parcel->count || !g_atomic_int_get(&element->counted))
		return;
	element->told_starts = starts;
	g_atomic_int_add(&element->passed, parcel->count);
	emit_flow(element, TRACER_PASS, flow);
}

void element_drop(struct element *element, uint32_t count)
{
	if (!count)
		return;
	g_atomic_int_add(&element->discarded, count);
	if (g_atomic_int_get(&element->throttled))
		return;
	g_atomic_int_set(&element->counted, true);
	g_atomic_int_add(&element->dropped, count);
	emit_flow(element, TRACER_DROP, (struct tracer_flow){ .count = count });
}

void element_stop(struct element *element)
{
	if (element->role == ROLE_QUEUE || g_atomic_int_get(&element->counted))
		emit_flow(element, TRACER_STOP, (struct tracer_flow){ 0 });
}
