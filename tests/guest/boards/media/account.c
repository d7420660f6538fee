/*
 * Runs a pipeline, disturbs it, and prints its elements' own account as JSON.
 *
 *   account DESCRIPTION [ACTION...]
 *
 * The actions come one after the other, each once the element `pace` has sent 8 more buffers.
 */
#include <gst/gst.h>
#include <stdio.h>

enum { BUFFERS_BETWEEN_ACTIONS = 8, LISTS = 20, LIST_LENGTH = 5 };

/* Elements of one name share a tally. */
struct tally {
	gint received, sent, overruns, qos_messages, handoffs;
	guint64 rendered, dropped; /* a sink's statistics, at the end */
};

static GHashTable *tallies;
static GstElement *pipeline;

static struct tally *tally_of(const char *name)
{
	if (!g_hash_table_contains(tallies, name))
		g_hash_table_insert(tallies, g_strdup(name), g_new0(struct tally, 1));
	return g_hash_table_lookup(tallies, name);
}

static GstPadProbeReturn count_buffers(GstPad *pad, GstPadProbeInfo *info, gpointer count)
{
	g_atomic_int_add((gint *)count, info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST
						? gst_buffer_list_length(info->data)
						: 1);
	return GST_PAD_PROBE_OK;
}

static gboolean watch_pad(GstElement *element, GstPad *pad, gpointer data)
{
	struct tally *tally = data;

	gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
			  count_buffers, GST_PAD_IS_SRC(pad) ? &tally->sent : &tally->received,
			  NULL);
	return TRUE;
}

static void count_signal(gint *count)
{
	g_atomic_int_inc(count);
}

static void watch(const GValue *item, gpointer unused)
{
	GstElement *element = g_value_get_object(item);
	struct tally *tally = tally_of(GST_OBJECT_NAME(element));

	gst_element_foreach_pad(element, watch_pad, tally);
	if (g_signal_lookup("overrun", G_OBJECT_TYPE(element)))
		g_signal_connect_swapped(element, "overrun", G_CALLBACK(count_signal),
					 &tally->overruns);
	if (g_signal_lookup("preroll-handoff", G_OBJECT_TYPE(element))) {
		g_object_set(element, "signal-handoffs", TRUE, NULL);
		g_signal_connect_swapped(element, "handoff", G_CALLBACK(count_signal),
					 &tally->handoffs);
	}
}

static void read_statistics(const GValue *item, gpointer unused)
{
	GObject *element = g_value_get_object(item);
	struct tally *tally = tally_of(GST_OBJECT_NAME(element));
	GstStructure *stats;

	if (!g_object_class_find_property(G_OBJECT_GET_CLASS(element), "stats"))
		return;
	g_object_get(element, "stats", &stats, NULL);
	gst_structure_get_uint64(stats, "rendered", &tally->rendered);
	gst_structure_get_uint64(stats, "dropped", &tally->dropped);
	gst_structure_free(stats);
}

static void for_each(GstElement *bin, GstIteratorForeachFunction function)
{
	GstIterator *elements = gst_bin_iterate_recurse(GST_BIN(bin));

	gst_iterator_foreach(elements, function, NULL);
	gst_iterator_free(elements);
}

/* These two borrow from the pipeline. */
static GstElement *element_named(const char *name)
{
	GstElement *element = gst_bin_get_by_name(GST_BIN(pipeline), name);

	gst_object_unref(element);
	return element;
}

static GstPad *input_of(GstElement *element)
{
	return element->sinkpads->data;
}

static void seek(void)
{
	if (!gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0))
		g_error("cannot seek");
}

static void interrupt(GstState state)
{
	gst_element_set_state(pipeline, state);
	g_usleep(50000);
	gst_element_set_state(pipeline, GST_STATE_PLAYING);
}

/* Gives the element `tee` a new branch, or takes that away with buffers still in it. */
static void toggle_branch(void)
{
	static GstElement *branch;
	GstElement *tee = element_named("tee");
	GstPad *output;

	if (!branch) {
		branch = gst_parse_bin_from_description(
			"queue name=side leaky=downstream max-size-buffers=4 ! "
			"identity sleep-time=30000 ! fakesink name=sidesink async=false",
			TRUE, NULL);
		for_each(branch, watch);
		gst_bin_add(GST_BIN(pipeline), branch);
		gst_element_sync_state_with_parent(branch);
		gst_element_link(tee, branch);
		return;
	}
	output = gst_pad_get_peer(input_of(branch));
	gst_element_release_request_pad(tee, output);
	gst_object_unref(output);
	gst_element_set_state(branch, GST_STATE_NULL);
	gst_bin_remove(GST_BIN(pipeline), g_steal_pointer(&branch));
}

static GstPadProbeReturn drop_every_other(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
	return GST_BUFFER_OFFSET(info->data) % 2 ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

/* Pushes lists into the element `head`, to the end of the stream. */
static void push_lists(void)
{
	GstPad *pad = gst_pad_new("lists", GST_PAD_SRC);
	GstSegment segment;

	gst_segment_init(&segment, GST_FORMAT_TIME);
	gst_pad_set_active(pad, TRUE);
	gst_pad_link_full(pad, input_of(element_named("head")), GST_PAD_LINK_CHECK_NOTHING);
	gst_pad_push_event(pad, gst_event_new_stream_start("lists"));
	gst_pad_push_event(pad, gst_event_new_segment(&segment));
	for (int i = 0; i < LISTS; i++) {
		GstBufferList *list = gst_buffer_list_new();

		while (gst_buffer_list_length(list) < LIST_LENGTH)
			gst_buffer_list_add(list, gst_buffer_new_allocate(NULL, 16, NULL));
		gst_pad_push_list(pad, list);
		g_usleep(5000);
	}
	gst_pad_push_event(pad, gst_event_new_eos());
	gst_object_unref(pad);
}

static void act(const char *action)
{
	gint *sent = &tally_of("pace")->sent;
	gint awaited = g_atomic_int_get(sent) + BUFFERS_BETWEEN_ACTIONS;

	if (g_str_equal(action, "lists")) {
		push_lists();
		return;
	}
	while (g_atomic_int_get(sent) < awaited)
		g_usleep(1000);
	if (g_str_equal(action, "seek"))
		seek();
	else if (g_str_equal(action, "pause"))
		interrupt(GST_STATE_PAUSED);
	else if (g_str_equal(action, "restart"))
		interrupt(GST_STATE_NULL);
	else if (g_str_equal(action, "branch"))
		toggle_branch();
	else if (g_str_equal(action, "thin"))
		gst_pad_add_probe(input_of(element_named("head")), GST_PAD_PROBE_TYPE_BUFFER,
				  drop_every_other, NULL, NULL);
	else if (g_str_equal(action, "end"))
		gst_element_send_event(pipeline, gst_event_new_eos());
	else
		g_error("unknown action %s", action);
}

static void play_to_the_end(void)
{
	GstMessageType type = GST_MESSAGE_QOS;

	while (type == GST_MESSAGE_QOS) {
		GstMessage *message = gst_bus_timed_pop_filtered(
			GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE,
			GST_MESSAGE_QOS | GST_MESSAGE_EOS | GST_MESSAGE_ERROR);

		type = GST_MESSAGE_TYPE(message);
		if (type == GST_MESSAGE_ERROR)
			g_error("%s", gst_structure_to_string(gst_message_get_structure(message)));
		tally_of(GST_MESSAGE_SRC_NAME(message))->qos_messages += type == GST_MESSAGE_QOS;
		gst_message_unref(message);
	}
}

static void print_tally(gpointer name, gpointer value, gpointer separator)
{
	const struct tally *tally = value;

	printf("%s\"%s\": {\"received\": %d, \"sent\": %d, \"overruns\": %d, \"qos_messages\": %d, "
	       "\"handoffs\": %d, \"rendered\": %u, \"dropped\": %u}",
	       *(const char **)separator, (const char *)name, tally->received, tally->sent,
	       tally->overruns, tally->qos_messages, tally->handoffs, (unsigned)tally->rendered,
	       (unsigned)tally->dropped);
	*(const char **)separator = ", ";
}

int main(int argc, char **argv)
{
	const char *separator = "{";
	GError *error = NULL;

	gst_init(&argc, &argv);
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
	tallies = g_hash_table_new(g_str_hash, g_str_equal);
	pipeline = gst_parse_launch(argv[1], &error);
	if (error)
		g_error("%s", error->message);
	for_each(pipeline, watch);
	gst_element_set_state(pipeline, GST_STATE_PLAYING);
	for (int i = 2; i < argc; i++)
		act(argv[i]);
	play_to_the_end();
	for_each(pipeline, read_statistics);
	gst_element_set_state(pipeline, GST_STATE_NULL);
	gst_object_unref(pipeline);
	g_hash_table_foreach(tallies, print_tally, &separator);
	puts("}");
	return 0;
}
