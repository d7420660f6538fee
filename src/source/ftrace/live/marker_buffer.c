#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "source/ftrace/live/marker_buffer.h"

bool markers_can_be_copied(const struct tracefs *top)
{
	int fd = tracefs_open_file(top, TRACEFS_COPY_OPTION, O_RDONLY);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool file_is(const struct tracefs *top, const char *name, const char *value)
{
	struct buffer contents = { 0 };
	bool same = tracefs_read(top, name, &contents) == 0 &&
		    text_is(text_trim(buffer_text(&contents)), value);

	buffer_free(&contents);
	return same;
}

static bool top_is_idle(const struct tracefs *top)
{
	return file_is(top, "current_tracer", "nop") && file_is(top, "events/enable", "0");
}

static uint64_t count_written(const struct tracefs *top)
{
	char **paths = tracefs_glob(top, "per_cpu/cpu*/stats");
	struct buffer stats = { 0 };
	uint64_t count = 0;

	array_each(path, paths)
		if (tracefs_read(top, *path, &stats) == 0)
			count += tracefs_statistic(buffer_text(&stats), "entries") +
				 tracefs_statistic(buffer_text(&stats), "overrun");
	buffer_free(&stats);
	paths_free(paths);
	return count;
}

/* The others come from trace_printk() and trace_marker_raw, and would count as damage. */
static int open_rings(struct marker_buffer *markers, const struct tracefs *buffer,
		      struct error *error)
{
	static const char *const events[] = { "print", "bprint", "bputs", "raw_data" };
	struct trace_rings *rings = &markers->rings;
	char path[64];

	if (trace_rings_open(rings, buffer, error) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		snprintf(path, sizeof(path), "events/ftrace/%s/format", events[i]);
		if (tracefs_read(markers->top, path, &rings->packet) == 0)
			layout_put(&rings->layout, LAYOUT_FORMAT, text_of("ftrace"),
				   buffer_text(&rings->packet));
	}
	trace_rings_name(rings, "markers");
	return 0;
}

/*
 * At an instance that refuses a marker, the kernel stops copying and fails the program's write, and
 * the top buffer comes last. So the copies have an instance of their own that takes all: it does
 * not stop when it is full, nor when we are killed.
 */
static int open_for_copies(struct marker_buffer *markers, size_t ring_size, struct error *error)
{
	struct tracefs *instance = &markers->instance;

	markers->way = MARKERS_COPIED;
	markers->copying = -1;
	if (tracefs_make_instance(markers->top, instance, ring_size, error) < 0 ||
	    tracefs_write(instance, "options/disable_on_free", "0", error) < 0 ||
	    tracefs_write(instance, "options/overwrite", "1", error) < 0 ||
	    tracefs_write(instance, "tracing_on", "1", error) < 0)
		return -1;
	return open_rings(markers, instance, error);
}

static int change(struct marker_buffer *markers, const char *name, const char *value,
		  struct error *error)
{
	char *path = xasprintf("%s/%s", markers->top->path, name);
	int result = settings_change(&markers->settings, &markers->top->root, path, value, error);

	free(path);
	return result;
}

/* Until its first use the buffer is tiny, and its size reads "7 (expanded: 1408)". */
static int expand_top(struct marker_buffer *markers, struct error *error)
{
	struct buffer *size = &markers->rings.packet;
	struct text rest, kib;
	char value[24];

	if (tracefs_read(markers->top, "buffer_size_kb", size) < 0)
		return error_errno(error, "cannot read tracefs's buffer_size_kb");
	rest = buffer_text(size);
	if (!text_take_past(&rest, "expanded: ") || !text_take_until(&rest, ')', &kib))
		return 0;
	return tracefs_write(markers->top, "buffer_size_kb", text_copy(kib, value, sizeof(value)),
			     error);
}

static int open_for_taking(struct marker_buffer *markers, struct error *error)
{
	markers->way = MARKERS_TAKEN;
	if (!top_is_idle(markers->top))
		return error_set(error,
				 "--markers needs the top tracefs buffer, which has events or "
				 "a tracer switched on: end that trace first");
	if (open_rings(markers, markers->top, error) < 0)
		return -1;
	/* Two readers would each get some of the markers. */
	if (flock(markers->rings.each->fd, LOCK_EX | LOCK_NB) < 0)
		return error_set(error, "another socscope is taking the markers: end it first");
	if (expand_top(markers, error) < 0 ||
	    change(markers, "trace_clock", CLOCK_NAME_MONO, error) < 0)
		return -1;
	return change(markers, "tracing_on", "1", error);
}

int marker_buffer_open(struct marker_buffer *markers, bool may_take, size_t ring_size,
		       struct error *error)
{
	if (markers_can_be_copied(markers->top))
		return open_for_copies(markers, ring_size, error);
	return may_take ? open_for_taking(markers, error) : 0;
}

static int clear(const struct tracefs *buffer, struct error *error)
{
	int fd = tracefs_open_file(buffer, "trace", O_WRONLY | O_TRUNC);

	return fd < 0 ? error_errno(error, "cannot clear tracefs's trace") : close(fd);
}

int marker_buffer_start(struct marker_buffer *markers, struct error *error)
{
	if (markers->way == MARKERS_COPIED) {
		markers->copying = tracefs_start_copying(&markers->instance, error);
		return MIN(markers->copying, 0);
	}
	if (markers->way == MARKERS_TAKEN)
		return clear(markers->top, error);
	markers->written = count_written(markers->top);
	return 0;
}

static void tell_of_unread(const struct marker_buffer *markers, struct packet_sink *sink)
{
	uint64_t written = count_written(markers->top);
	char note[192];

	if (written <= markers->written || !top_is_idle(markers->top))
		return;
	snprintf(note, sizeof(note),
		 "%" PRIu64 " markers or other messages went to the top tracefs buffer, which this "
		 "kernel cannot share; --markers takes them out of it",
		 written - markers->written);
	packet_put(sink, packet_note(NULL, note));
}

static void stop_copying(struct marker_buffer *markers)
{
	if (markers->copying < 0)
		return;
	tracefs_stop_copying(&markers->instance);
	close(markers->copying);
	markers->copying = -1;
}

void marker_buffer_stop(struct marker_buffer *markers, struct packet_sink *sink)
{
	if (markers->way == MARKERS_COPIED)
		stop_copying(markers);
	else if (markers->way == MARKERS_UNREAD)
		tell_of_unread(markers, sink);
}

void marker_buffer_close(struct marker_buffer *markers)
{
	/* The rings hold the lock, which must outlast the settings. */
	settings_restore(&markers->settings);
	trace_rings_close(&markers->rings);
	if (markers->way == MARKERS_COPIED) {
		stop_copying(markers);
		tracefs_remove_instance(&markers->instance);
	}
}
