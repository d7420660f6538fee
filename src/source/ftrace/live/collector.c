/* Rings are read on a timer: a reader that they woke would feed them with its own wake-ups. */
#include <stdio.h>
#include <unistd.h>

#include "source/ftrace/live/cgroups.h"
#include "source/ftrace/live/collector.h"
#include "source/ftrace/live/events.h"
#include "source/ftrace/live/marker_buffer.h"
#include "source/ftrace/live/names.h"
#include "source/selection.h"
#include "source/tracepoints/disks.h"
#include "source/tracepoints/page.h"
#include "source/tracepoints/roles.h"

#define MAX_PERIOD_NS (250 * NS_PER_MS)
/* An event has its time a moment before it can be read. */
#define COMMIT_DELAY_NS NS_PER_MS

#define QUIET_RING_SIZE (512 * KIB)
#define BUSY_RING_SIZE (4 * MIB)
#define MARKER_RING_SIZE MIB
#define ALL_RINGS_SIZE (32 * MIB)

struct ftrace_collector {
	struct collector collector;
	struct tracefs top;
	struct tracefs instance;
	struct trace_rings rings;
	size_t ring_size;
	bool wants_markers;
	struct marker_buffer markers;
	bool has_markers; /* their stream begins only with the first */
	struct live_names names;
	bool lists_due;
	struct cgroups cgroups;
	struct buffer list;
	int64_t period_ns;
	int64_t period_end_ns;
};

static struct ftrace_collector *ftrace_collector_of(struct collector *collector)
{
	return container_of(collector, struct ftrace_collector, collector);
}

static void send_list(struct ftrace_collector *self, enum page_flag flag, const struct buffer *list,
		      struct packet_sink *sink)
{
	if (!list->size)
		return;
	trace_rings_send_list(&self->rings, flag, buffer_text(list), sink);
	if (self->has_markers && flag != PAGE_VIDEO_NODES)
		trace_rings_send_list(&self->markers.rings, flag, buffer_text(list), sink);
}

static void send_names(struct ftrace_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	if (!names_refresh(&self->names, now_ns) && !self->lists_due)
		return;
	send_list(self, PAGE_THREADS, &self->names.threads, sink);
	send_list(self, PAGE_PROCESSES, &self->names.processes, sink);
	send_list(self, PAGE_VIDEO_NODES, &self->names.video_nodes, sink);
	self->lists_due = false;
}

static void restate(struct collector *collector, struct packet_sink *sink)
{
	ftrace_collector_of(collector)->lists_due = true;
}

/* Returns the most bytes that one ring held. */
static size_t read_rings(struct ftrace_collector *self, int64_t now_ns, int64_t watermark_ns,
			 struct packet_sink *sink)
{
	struct trace_rings *markers = &self->markers.rings;
	size_t most, most_of_events;

	markers->watermark_ns = self->rings.watermark_ns;
	most = trace_rings_drain(markers, now_ns, &self->names, sink);
	if (most && !self->has_markers)
		self->has_markers = self->lists_due = true;
	most_of_events = trace_rings_drain(&self->rings, now_ns, &self->names, sink);
	most = MAX(most, most_of_events);
	if (most)
		send_names(self, now_ns, sink);
	self->list.size = 0;
	if (most && cgroups_put_spent(&self->cgroups, now_ns, &self->list))
		trace_rings_send_list(&self->rings, PAGE_QUOTAS, buffer_text(&self->list), sink);
	if (self->has_markers)
		trace_rings_advance(markers, watermark_ns, sink);
	trace_rings_advance(&self->rings, watermark_ns, sink);
	return most;
}

static void poll_rings(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);
	int64_t elapsed_ns = MIN(now_ns - self->rings.watermark_ns, MAX_PERIOD_NS);
	size_t most = read_rings(self, now_ns, now_ns - COMMIT_DELAY_NS, sink);

	if (now_ns >= self->period_end_ns)
		self->period_end_ns +=
			((now_ns - self->period_end_ns) / self->period_ns + 1) * self->period_ns;
	collector->deadline_ns = self->period_end_ns;
	/* At this rate, come back when a ring is an eighth full. */
	if (most)
		collector->deadline_ns =
			MIN(self->period_end_ns,
			    now_ns + elapsed_ns * (int64_t)(self->ring_size / 8) / (int64_t)most);
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);

	self->rings.watermark_ns = now_ns;
	self->period_end_ns = collector->deadline_ns;
	if (tracefs_write(&self->instance, "tracing_on", "1", error) < 0)
		return -1;
	return self->wants_markers ? marker_buffer_start(&self->markers, error) : 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);
	struct error ignored; /* the time limit below ends the reading in any case */

	tracefs_write(&self->instance, "tracing_on", "0", &ignored);
	if (self->wants_markers)
		marker_buffer_stop(&self->markers, sink);
	now_ns = monotonic_now();
	names_doubt(&self->names);
	read_rings(self, now_ns, now_ns, sink);
	trace_rings_report_overruns(&self->rings, sink);
	trace_rings_report_overruns(&self->markers.rings, sink);
}

static void close_collector(struct collector *collector)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);

	marker_buffer_close(&self->markers);
	trace_rings_close(&self->rings);
	names_close(&self->names);
	cgroups_close(&self->cgroups);
	tracefs_remove_instance(&self->instance);
	tracefs_close(&self->top);
	buffer_free(&self->list);
	free(self);
}

static size_t ring_size_for(const struct chosen_events *chosen)
{
	size_t share = ALL_RINGS_SIZE / MAX(sysconf(_SC_NPROCESSORS_CONF), 1);

	return MAX(QUIET_RING_SIZE, chosen->frequent ? MIN(BUSY_RING_SIZE, share) : 0);
}

static int set_up(struct ftrace_collector *self, const struct context *context,
		  const struct selection *selection, const struct chosen_events *chosen,
		  struct error *error)
{
	struct buffer *layout = &self->rings.layout;

	if (!tracefs_is_live(&self->top))
		return error_set(error, "the tracefs under --root is a copy, which cannot trace");
	self->ring_size = ring_size_for(chosen);
	if (tracefs_make_instance(&self->top, &self->instance, self->ring_size, error) < 0 ||
	    trace_rings_open(&self->rings, &self->instance, error) < 0 ||
	    events_enable(chosen, &self->instance, layout, error) < 0)
		return -1;
	if (self->wants_markers && marker_buffer_open(&self->markers, selection->markers.asked,
						      MARKER_RING_SIZE, error) < 0)
		return -1;
	roles_store(context->catalog, layout);
	names_open(&self->names, &context->root, &self->top);
	if (chosen->frequent && self->names.has_proc)
		cgroups_open(&self->cgroups, &context->root);
	disks_store(&context->root, layout);
	trace_rings_name(&self->rings, "kernel");
	return 0;
}

/* 0 unless it is among the chosen. */
static uint64_t id_of(struct ftrace_collector *self, const struct chosen_events *chosen,
		      const char *system, const char *event)
{
	char wanted[64], path[64];
	uint64_t id = 0;

	snprintf(wanted, sizeof(wanted), "%s:%s", system, event);
	snprintf(path, sizeof(path), "events/%s/%s/id", system, event);
	array_each(name, chosen->names)
		if (text_is(*name, wanted) && tracefs_read(&self->top, path, &self->list) == 0)
			text_to_u64(text_trim(buffer_text(&self->list)), &id);
	return id;
}

/* Returns 1 if there is something to trace, 0 or -1. */
static int open_collector(struct ftrace_collector *self, const struct context *context,
			  struct selection *selection, struct error *error)
{
	struct chosen_events chosen = { 0 };
	struct probe probe;
	int result;

	selection->markers.claimed = selection->markers.asked;
	if (tracefs_open(&self->top, &context->root, &probe) < 0) {
		if (probe.state == PROBE_ABSENT && selection_is_default(selection) &&
		    !selection->markers.asked)
			return 0;
		return error_set(error, "%s; %s", probe.detail, probe.remedy);
	}
	result = events_choose(&chosen, context, &self->top, selection, error);
	self->wants_markers = selection->markers.asked ||
			      (selection_is_default(selection) && tracefs_is_live(&self->top));
	if (result == 0 && (arrlen(chosen.names) || self->wants_markers))
		result = set_up(self, context, selection, &chosen, error) < 0 ? -1 : 1;
	if (result > 0) {
		selection->switch_tracepoint = id_of(self, &chosen, "sched", "sched_switch");
		self->names.rename_type = id_of(self, &chosen, "task", "task_rename");
	}
	events_free(&chosen);
	return result;
}

int ftrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct ftrace_collector *self;
	int result;

	if (!events_may_be_selected(selection) && !selection->markers.asked)
		return 0;
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){
		.fd = -1,
		.start = start,
		.poll = poll_rings,
		.restate = restate,
		.stop = stop,
		.close = close_collector,
	};
	self->instance.fd = -1;
	self->markers.top = &self->top;
	self->period_ns = selection_ring_period(selection);
	result = open_collector(self, context, selection, error);
	if (result > 0)
		*collector = &self->collector;
	else
		close_collector(&self->collector);
	return MIN(result, 0);
}
