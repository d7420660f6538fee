#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "source/ftrace/live/rings.h"
#include "source/tracepoints/page.h"

static int describe_pages(struct trace_rings *rings, const struct tracefs *buffer,
			  struct error *error)
{
	struct buffer *header = &rings->packet;

	if (tracefs_read(buffer, "events/header_page", header) < 0)
		return error_errno(error, "cannot read tracefs's events/header_page");
	layout_put(&rings->layout, LAYOUT_HEADER_PAGE, text_of(""), buffer_text(header));
	rings->long_size = page_long_size(buffer_text(header));
	rings->page_size = sysconf(_SC_PAGESIZE);
	return rings->long_size
		       ? 0
		       : error_set(error, "this kernel's trace pages are of no known form");
}

/* CPUs that are offline have rings too, and may come back. */
int trace_rings_open(struct trace_rings *rings, const struct tracefs *buffer, struct error *error)
{
	char **folders = tracefs_glob(buffer, "per_cpu/cpu*"), path[64];
	int result = folders ? describe_pages(rings, buffer, error)
			     : error_set(error, "tracefs has no per_cpu files");

	for (ptrdiff_t i = 0; result == 0 && i < arrlen(folders); i++) {
		struct trace_ring ring = { strtoul(folders[i] + strlen("per_cpu/cpu"), NULL, 10) };

		snprintf(path, sizeof(path), "%s/stats", folders[i]);
		ring.stats_fd = tracefs_open_file(buffer, path, O_RDONLY);
		snprintf(path, sizeof(path), "%s/trace_pipe_raw", folders[i]);
		ring.fd = tracefs_open_file(buffer, path, O_RDONLY | O_NONBLOCK);
		if (ring.fd < 0 || ring.stats_fd < 0)
			result = error_errno(error, "cannot open tracefs's %s", folders[i]);
		arrput(rings->each, ring);
	}
	paths_free(folders);
	return result;
}

void trace_rings_name(struct trace_rings *rings, const char *name)
{
	rings->stream = (struct stream){ "ftrace", FTRACE_PAGES, name, CLOCK_NAME_MONO,
					 .layout = buffer_text(&rings->layout) };
}

void trace_rings_close(struct trace_rings *rings)
{
	array_each(ring, rings->each) {
		close(ring->fd);
		close(ring->stats_fd);
	}
	arrfree(rings->each);
	buffer_free(&rings->layout);
	buffer_free(&rings->packet);
}

static void send_packet(struct trace_rings *rings, struct packet_sink *sink)
{
	packet_put(sink,
		   packet_data(&rings->stream, rings->watermark_ns, buffer_text(&rings->packet)));
}

/* A page has room for the count only by chance, so the ring's statistics give it. */
static void report_overrun(struct trace_ring *ring, struct packet_sink *sink)
{
	char contents[512], reason[64];
	ssize_t size = pread(ring->stats_fd, contents, sizeof(contents), 0);
	struct text stats = { contents, MAX(size, 0) };
	uint64_t lost = tracefs_statistic(stats, "overrun") +
			tracefs_statistic(stats, "commit overrun") +
			tracefs_statistic(stats, "dropped events");

	if (lost <= ring->lost)
		return;
	snprintf(reason, sizeof(reason), "CPU %u: the kernel's trace buffer overflowed", ring->cpu);
	packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, lost - ring->lost, reason));
	ring->lost = lost;
}

void trace_rings_report_overruns(struct trace_rings *rings, struct packet_sink *sink)
{
	array_each(ring, rings->each)
		report_overrun(ring, sink);
}

/* Leaves the page in the packet, cut after its last event, and without the kernel's loss mark. */
static bool read_page(struct trace_rings *rings, const struct trace_ring *ring, struct page *page)
{
	struct buffer *packet = &rings->packet;
	ssize_t size;
	char *bytes;

	page_packet_begin(packet, ring->cpu, 0);
	bytes = buffer_reserve(packet, rings->page_size);
	size = read(ring->fd, bytes, rings->page_size);
	if (size <= 0 || !page_open(page, (struct text){ bytes, size }, rings->long_size))
		return false;
	if (page->after_loss)
		page_packet_begin(packet, ring->cpu, PAGE_AFTER_LOSS);
	buffer_put_u64(packet, page->time);
	store_u32(packet->data + packet->size, page->rest.size);
	packet->size += rings->long_size + page->rest.size;
	return true;
}

/* There is a time to stop at because a busy ring never runs dry. */
size_t trace_rings_drain(struct trace_rings *rings, int64_t until_ns, struct live_names *names,
			 struct packet_sink *sink)
{
	size_t most = 0;

	array_each(ring, rings->each) {
		struct page page = { 0 };
		size_t size = 0;

		while (page.time <= (uint64_t)until_ns && read_page(rings, ring, &page)) {
			if (page.after_loss)
				report_overrun(ring, sink);
			names_see_page(names, page);
			send_packet(rings, sink);
			size += rings->packet.size;
		}
		most = MAX(most, size);
	}
	return most;
}

void trace_rings_send_list(struct trace_rings *rings, enum page_flag flag, struct text lines,
			   struct packet_sink *sink)
{
	page_packet_begin(&rings->packet, 0, flag);
	buffer_put_text(&rings->packet, lines);
	send_packet(rings, sink);
}

void trace_rings_advance(struct trace_rings *rings, int64_t watermark_ns, struct packet_sink *sink)
{
	rings->watermark_ns = MAX(rings->watermark_ns, watermark_ns);
	page_packet_begin(&rings->packet, 0, 0);
	send_packet(rings, sink);
}
