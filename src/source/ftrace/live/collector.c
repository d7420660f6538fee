/* Rings are read on a timer: a reader that they woke would feed them with its own wake-ups. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/ftrace/encoding.h"
#include "source/ftrace/live/cgroups.h"
#include "source/ftrace/live/collector.h"
#include "source/ftrace/live/events.h"
#include "source/ftrace/live/names.h"
#include "source/ftrace/pages/page.h"
#include "source/selection.h"
#include "source/tracepoints/disks.h"
#include "source/tracepoints/roles.h"

#define MAX_PERIOD_NS (250 * NS_PER_MS)
/* An event has its time a moment before it can be read. */
#define COMMIT_DELAY_NS NS_PER_MS
#define NAMES_PERIOD_NS (50 * NS_PER_MS)

#define QUIET_RING_SIZE (512 * KIB)
#define BUSY_RING_SIZE (4 * MIB)
#define ALL_RINGS_SIZE (32 * MIB)

struct ring {
	uint32_t cpu;
	int fd;
	int stats_fd;
	uint64_t lost; /* as reported so far */
};

struct ftrace_collector {
	struct collector collector;
	struct tracefs top;
	struct tracefs instance;
	struct ring *rings;
	size_t ring_size;
	size_t page_size;
	size_t long_size;
	struct live_names names;
	int64_t names_due_ns;
	struct cgroups cgroups;

	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	int64_t watermark_ns;
	int64_t period_ns;
	int64_t period_end_ns;
};

static struct ftrace_collector *ftrace_collector_of(struct collector *collector)
{
	return container_of(collector, struct ftrace_collector, collector);
}

static void send_packet(struct ftrace_collector *self, struct packet_sink *sink)
{
	packet_put(sink,
		   packet_data(&self->stream, self->watermark_ns, buffer_text(&self->packet)));
}

/* A page has room for the count only by chance, so the ring's statistics give it. */
static void report_overrun(struct ring *ring, struct packet_sink *sink)
{
	char contents[512], reason[64];
	ssize_t size = pread(ring->stats_fd, contents, sizeof(contents), 0);
	struct text rest = { contents, MAX(size, 0) }, line;
	uint64_t lost = 0, count;

	while (text_take_line(&rest, &line))
		if ((text_take(&line, "overrun: ") || text_take(&line, "commit overrun: ") ||
		     text_take(&line, "dropped events: ")) &&
		    text_to_u64(line, &count))
			lost += count;
	if (lost <= ring->lost)
		return;
	snprintf(reason, sizeof(reason), "CPU %u: the kernel's trace buffer overflowed", ring->cpu);
	packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, lost - ring->lost, reason));
	ring->lost = lost;
}

/* Leaves the page in the packet, cut after its last event, and without the kernel's loss mark. */
static bool read_page(struct ftrace_collector *self, const struct ring *ring, struct page *page)
{
	struct buffer *packet = &self->packet;
	ssize_t size;
	char *bytes;

	page_packet_begin(packet, ring->cpu, 0);
	bytes = buffer_reserve(packet, self->page_size);
	size = read(ring->fd, bytes, self->page_size);
	if (size <= 0 || !page_open(page, (struct text){ bytes, size }, self->long_size))
		return false;
	if (page->after_loss)
		page_packet_begin(packet, ring->cpu, PAGE_AFTER_LOSS);
	buffer_put_u64(packet, page->time);
	store_u32(packet->data + packet->size, page->rest.size);
	packet->size += self->long_size + page->rest.size;
	return true;
}

/* Stops at the first page after `until_ns`, as a busy ring never runs dry. Returns the bytes. */
static size_t drain(struct ftrace_collector *self, struct ring *ring, int64_t until_ns,
		    struct packet_sink *sink)
{
	struct page page = { 0 };
	size_t size = 0;

	while (page.time <= (uint64_t)until_ns && read_page(self, ring, &page)) {
		if (page.after_loss)
			report_overrun(ring, sink);
		send_packet(self, sink);
		size += self->packet.size;
	}
	return size;
}

static void send_list(struct ftrace_collector *self, enum page_flag flag,
		      void (*put)(struct live_names *names, struct buffer *packet),
		      struct packet_sink *sink)
{
	size_t heading_size;

	page_packet_begin(&self->packet, 0, flag);
	heading_size = self->packet.size;
	put(&self->names, &self->packet);
	if (self->packet.size > heading_size)
		send_packet(self, sink);
}

/* Returns the most bytes that one ring held. */
static size_t read_rings(struct ftrace_collector *self, int64_t now_ns, int64_t watermark_ns,
			 struct packet_sink *sink)
{
	size_t most = 0;

	array_each(ring, self->rings) {
		size_t size = drain(self, ring, now_ns, sink);

		most = MAX(most, size);
	}
	if (most && now_ns >= self->names_due_ns) {
		send_list(self, PAGE_THREADS, names_put_threads, sink);
		send_list(self, PAGE_PROCESSES, names_put_processes, sink);
		send_list(self, PAGE_VIDEO_NODES, names_put_video_nodes, sink);
		self->names_due_ns = now_ns + NAMES_PERIOD_NS;
	}
	page_packet_begin(&self->packet, 0, PAGE_QUOTAS);
	if (most && cgroups_put_spent(&self->cgroups, now_ns, &self->packet))
		send_packet(self, sink);
	self->watermark_ns = MAX(self->watermark_ns, watermark_ns);
	page_packet_begin(&self->packet, 0, 0);
	send_packet(self, sink);
	return most;
}

static void poll_rings(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);
	int64_t elapsed_ns = MIN(now_ns - self->watermark_ns, MAX_PERIOD_NS);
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

	self->watermark_ns = now_ns;
	self->period_end_ns = collector->deadline_ns;
	return tracefs_write(&self->instance, "tracing_on", "1", error);
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);
	struct error ignored; /* the time limit below ends the reading in any case */

	tracefs_write(&self->instance, "tracing_on", "0", &ignored);
	now_ns = monotonic_now();
	self->names_due_ns = 0;
	read_rings(self, now_ns, now_ns, sink);
	array_each(ring, self->rings)
		report_overrun(ring, sink);
}

static void close_collector(struct collector *collector)
{
	struct ftrace_collector *self = ftrace_collector_of(collector);

	array_each(ring, self->rings) {
		close(ring->fd);
		close(ring->stats_fd);
	}
	names_close(&self->names);
	cgroups_close(&self->cgroups);
	tracefs_remove_instance(&self->instance);
	tracefs_close(&self->top);
	arrfree(self->rings);
	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

/* CPUs that are offline have rings too, and may come back. */
static int open_rings(struct ftrace_collector *self, struct error *error)
{
	char **folders = tracefs_glob(&self->instance, "per_cpu/cpu*"), path[64];
	int result = folders ? 0 : error_set(error, "tracefs has no per_cpu files");

	for (ptrdiff_t i = 0; result == 0 && i < arrlen(folders); i++) {
		struct ring ring = { strtoul(folders[i] + strlen("per_cpu/cpu"), NULL, 10) };

		snprintf(path, sizeof(path), "%s/stats", folders[i]);
		ring.stats_fd = tracefs_open_file(&self->instance, path, O_RDONLY);
		snprintf(path, sizeof(path), "%s/trace_pipe_raw", folders[i]);
		ring.fd = tracefs_open_file(&self->instance, path, O_RDONLY | O_NONBLOCK);
		if (ring.fd < 0 || ring.stats_fd < 0)
			result = error_errno(error, "cannot open tracefs's %s", folders[i]);
		arrput(self->rings, ring);
	}
	paths_free(folders);
	return result;
}

static int size_rings(struct ftrace_collector *self, bool frequent, struct error *error)
{
	size_t share = ALL_RINGS_SIZE / MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	char kib[24];

	self->ring_size = MAX(QUIET_RING_SIZE, frequent ? MIN(BUSY_RING_SIZE, share) : 0);
	snprintf(kib, sizeof(kib), "%zu", self->ring_size / KIB);
	return tracefs_write(&self->instance, "buffer_size_kb", kib, error);
}

static int describe_pages(struct ftrace_collector *self, struct error *error)
{
	struct buffer *header = &self->packet;

	if (tracefs_read(&self->top, "events/header_page", header) < 0)
		return error_errno(error, "cannot read tracefs's events/header_page");
	layout_put(&self->layout, LAYOUT_HEADER_PAGE, text_of(""), buffer_text(header));
	self->long_size = page_long_size(buffer_text(header));
	self->page_size = sysconf(_SC_PAGESIZE);
	return self->long_size ? 0
			       : error_set(error, "this kernel's trace pages are of no known form");
}

static int set_up(struct ftrace_collector *self, const struct context *context,
		  const struct chosen_events *chosen, struct error *error)
{
	if (!tracefs_is_live(&self->top))
		return error_set(error, "the tracefs under --root is a copy, which cannot trace");
	if (describe_pages(self, error) < 0 ||
	    tracefs_make_instance(&self->top, &self->instance, error) < 0 ||
	    tracefs_write(&self->instance, "trace_clock", CLOCK_NAME_MONO, error) < 0 ||
	    size_rings(self, chosen->frequent, error) < 0 || open_rings(self, error) < 0 ||
	    events_enable(chosen, &self->instance, &self->layout, error) < 0)
		return -1;
	roles_store(context->catalog, &self->layout);
	names_open(&self->names, &context->root, &self->top);
	if (chosen->frequent && self->names.has_proc)
		cgroups_open(&self->cgroups, &context->root);
	disks_store(&context->root, &self->layout);
	self->stream = (struct stream){ "ftrace", FTRACE_PAGES, "kernel", CLOCK_NAME_MONO,
					.layout = buffer_text(&self->layout) };
	return 0;
}

static uint64_t switch_tracepoint(struct ftrace_collector *self, const struct chosen_events *chosen)
{
	uint64_t id = 0;

	array_each(name, chosen->names)
		if (text_is(*name, "sched:sched_switch") &&
		    tracefs_read(&self->top, "events/sched/sched_switch/id", &self->packet) == 0)
			text_to_u64(text_trim(buffer_text(&self->packet)), &id);
	return id;
}

/* Returns 1 if there is something to trace, 0 or -1. */
static int open_collector(struct ftrace_collector *self, const struct context *context,
			  struct selection *selection, struct error *error)
{
	struct chosen_events chosen = { 0 };
	struct probe probe;
	int result;

	if (tracefs_open(&self->top, &context->root, &probe) < 0) {
		if (probe.state == PROBE_ABSENT && selection_is_default(selection))
			return 0;
		return error_set(error, "%s; %s", probe.detail, probe.remedy);
	}
	result = events_choose(&chosen, context, &self->top, selection, error);
	if (result == 0 && arrlen(chosen.names))
		result = set_up(self, context, &chosen, error) < 0 ? -1 : 1;
	if (result > 0)
		selection->switch_tracepoint = switch_tracepoint(self, &chosen);
	events_free(&chosen);
	return result;
}

int ftrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct ftrace_collector *self;
	int result;

	if (!events_may_be_selected(selection))
		return 0;
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){
		.fd = -1, .start = start, .poll = poll_rings, .stop = stop, .close = close_collector
	};
	self->instance.fd = -1;
	self->period_ns = selection_ring_period(selection);
	result = open_collector(self, context, selection, error);
	if (result > 0)
		*collector = &self->collector;
	else
		close_collector(&self->collector);
	return MIN(result, 0);
}
