/* Follows /dev/kmsg, which takes nothing away from its other readers. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "dialect/board_faults.h"
#include "source/kernel_log/kernel_log.h"
#include "source/kernel_log/line.h"
#include "source/selection.h"

#define KMSG "/dev/kmsg"
#define REMEDY "run as root, or with CAP_SYSLOG"
#define RECORD_MAX_SIZE (8 * KIB)

/* The log's clock drifts from ours by less than one part in this many. */
enum { MAX_READS_PER_POLL = 256, DRIFT = 5000 };

static const struct stream stream = { KERNEL_LOG_NAME, KERNEL_LOG_LINES, "log", CLOCK_NAME_MONO };

struct log_collector {
	struct collector collector;
	const struct catalog *catalog;
	int fd;
	struct buffer record, scratch;
	/* From the log's clock to ours, as the line that was read soonest showed it. */
	int64_t offset_ns;
	int64_t offset_since_ns; /* TIME_UNKNOWN before the first line */
	int64_t drained_ns;	 /* no line that is yet to be read is older */
};

static struct log_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct log_collector, collector);
}

/* No call reads the clock of the log's stamps, but a line cannot be read before it is logged. */
static int64_t time_of(struct log_collector *self, int64_t stamp_ns, int64_t now_ns)
{
	if (self->offset_since_ns != TIME_UNKNOWN)
		self->offset_ns += (now_ns - self->offset_since_ns) / DRIFT;
	if (self->offset_since_ns == TIME_UNKNOWN || stamp_ns + self->offset_ns > now_ns)
		self->offset_ns = now_ns - stamp_ns;
	self->offset_since_ns = now_ns;
	self->drained_ns = MAX(self->drained_ns, stamp_ns + self->offset_ns);
	return MIN(self->drained_ns, now_ns);
}

static void take_records(struct log_collector *self, struct text records, struct packet_sink *sink)
{
	for (struct text record; text_take_line(&records, &record);) {
		struct log_line line;
		int64_t time_ns;

		/* Indented lines are a record's keys and values. */
		if (text_starts(record, " "))
			continue;
		line = log_line_parse(record, &self->scratch);
		if (line.stamp != STAMP_BOOT)
			continue;
		time_ns = time_of(self, line.time_ns, monotonic_now());
		if (catalog_logged_fault(self->catalog, line.message))
			packet_put(sink, packet_data(&stream, time_ns,
						     text_head(line.message, FAULT_MAX_MESSAGE)));
	}
}

static void poll_log(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct log_collector *self = self_of(collector);
	char *record = buffer_reserve(&self->record, RECORD_MAX_SIZE);

	for (int i = 0; i < MAX_READS_PER_POLL; i++) {
		ssize_t size = read(self->fd, record, RECORD_MAX_SIZE);

		if (size > 0) {
			take_records(self, (struct text){ record, size }, sink);
		} else if (size < 0 && errno == EPIPE) {
			packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0,
						     "the kernel log overflowed before it was "
						     "read; boot with a larger log_buf_len"));
		} else {
			/* What has ended or failed is always readable, and must not be waited on.
			 */
			collector->fd = size < 0 && errno == EAGAIN ? self->fd : -1;
			self->drained_ns = MAX(self->drained_ns, now_ns);
			return;
		}
	}
}

static void close_collector(struct collector *collector)
{
	struct log_collector *self = self_of(collector);

	close(self->fd);
	buffer_free(&self->record);
	buffer_free(&self->scratch);
	free(self);
}

static int open_log(const struct context *context, struct probe *probe)
{
	int fd = root_open(&context->root, KMSG, O_RDONLY | O_NONBLOCK);

	if (fd >= 0) {
		probe_set(probe, PROBE_WORKS,
			  "watches " KMSG " for faults, and keeps no other line");
	} else if (errno == ENOENT) {
		probe_set(probe, PROBE_ABSENT, "there is no " KMSG);
	} else {
		probe_set(probe, PROBE_BLOCKED, "cannot read " KMSG ": %s", strerror(errno));
		probe_remedy(probe, REMEDY);
	}
	return fd;
}

void kernel_log_probe(const struct context *context, struct probe *probe)
{
	int fd = open_log(context, probe);

	if (fd >= 0)
		close(fd);
}

int kernel_log_collect(const struct context *context, struct selection *selection,
		       struct collector **collector, struct error *error)
{
	bool named = selection_claim(selection, KERNEL_LOG_NAME);
	struct log_collector *self;
	struct probe probe;
	int fd;

	if (!named && !(selection_is_default(selection) && board_has_frames(&context->root)))
		return 0;
	if (catalog_load_faults(context->catalog, error) < 0)
		return -1;
	fd = open_log(context, &probe);
	if (fd < 0)
		return named || probe.state == PROBE_BLOCKED ? error_from_probe(error, &probe) : 0;
	lseek(fd, 0, SEEK_END);
	self = xcalloc(1, sizeof(*self));
	*self = (struct log_collector){ { .period_ns = selection->period_ns,
					  .fd = fd,
					  .poll = poll_log,
					  .stop = poll_log,
					  .close = close_collector },
					context->catalog,
					fd,
					.offset_since_ns = TIME_UNKNOWN };
	*collector = &self->collector;
	return 0;
}
