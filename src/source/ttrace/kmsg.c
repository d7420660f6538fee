/* Watches /dev/kmsg for the dumps that the driver prints. Nothing here can ask for one. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "source/selection.h"
#include "source/ttrace/counters.h"
#include "source/ttrace/log.h"
#include "source/ttrace/ttrace.h"

#define KMSG "/dev/kmsg"
/* Vendors' trees name the module and its files differently. */
#define DRIVER_SIGNS "{/sys/module/pvrsrvkm*,/dev/pvrsrvkm,/proc/pvr}"
#define ROGUE_SIGN "/sys/kernel/debug/pvr/status"
#define REMEDY "run as root, or with CAP_SYSLOG"

#define POLL_PERIOD_NS (20 * NS_PER_MS)
/* A dump has no end marker: it is over when no more of it comes. */
#define QUIET_NS (500 * NS_PER_MS)
#define RECORD_MAX_SIZE (8 * KIB)

enum { MAX_READS_PER_POLL = 4096 };

struct kmsg_collector {
	struct collector collector;
	int fd;
	struct stream stream;
	struct buffer layout;
	struct buffer unread;
	struct dump_log log;
	bool dumping;
	int64_t heard_ns; /* when the latest line of a dump came */
	bool heard_any;
};

static struct kmsg_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct kmsg_collector, collector);
}

static bool has_driver(const struct root *root)
{
	char **signs = root_glob(root, DRIVER_SIGNS);
	bool found = signs;

	paths_free(signs);
	return found && !root_exists(root, ROGUE_SIGN);
}

void ttrace_probe(const struct context *context, struct probe *probe)
{
	int fd;

	if (!has_driver(&context->root)) {
		probe_set(probe, PROBE_ABSENT, "no PowerVR SGX driver (pvrsrvkm) is loaded");
		return;
	}
	fd = root_open(&context->root, KMSG, O_RDONLY | O_NONBLOCK);
	if (fd < 0) {
		bool missing = errno == ENOENT;

		probe_set(probe, PROBE_BLOCKED, "cannot read " KMSG ": %s", strerror(errno));
		probe_remedy(probe, "%s", missing ? "mknod " KMSG " c 1 11" : REMEDY);
		return;
	}
	close(fd);
	probe_set(probe, PROBE_WORKS,
		  "watches " KMSG " for dumps, which pvrsrvkm prints only if built with TTRACE=1");
}

static void send_finished(struct kmsg_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	struct packet packet;

	while (dump_log_take(&self->log, &self->stream, &packet)) {
		packet.time_ns = now_ns;
		packet_put(sink, packet);
	}
}

static void end_dump(struct kmsg_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	dump_log_end_dump(&self->log);
	send_finished(self, now_ns, sink);
	self->dumping = false;
}

static void read_lines(struct kmsg_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	struct text rest = buffer_text(&self->unread), line;

	while (text_find(rest, "\n") && text_take_line(&rest, &line)) {
		dump_log_read(&self->log, line);
		send_finished(self, now_ns, sink);
		if (log_shows_dump(line)) {
			self->dumping = self->heard_any = true;
			self->heard_ns = now_ns;
		}
	}
	self->unread.size = rest.size < RECORD_MAX_SIZE ? rest.size : 0;
	if (self->unread.size)
		memmove(self->unread.data, rest.data, rest.size);
}

/* Returns whether there may be more to read. */
static bool read_record(struct kmsg_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	ssize_t got =
		read(self->fd, buffer_reserve(&self->unread, RECORD_MAX_SIZE), RECORD_MAX_SIZE);
	struct error error;

	if (got > 0) {
		self->unread.size += got;
		read_lines(self, now_ns, sink);
		return true;
	}
	if (!got || errno == EAGAIN || errno == EINTR)
		return false;
	if (errno == EPIPE) {
		packet_put(sink, packet_loss(&self->stream, now_ns, 0,
					     "the kernel log overflowed before it was read; boot "
					     "with a larger log_buf_len"));
		return true;
	}
	error_format_errno(&error, "cannot read " KMSG);
	packet_put(sink, packet_loss(&self->stream, now_ns, 0, error.text));
	close(self->fd);
	self->fd = -1;
	return false;
}

static void poll_log(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct kmsg_collector *self = self_of(collector);

	for (int i = 0; i < MAX_READS_PER_POLL && self->fd >= 0; i++)
		if (!read_record(self, now_ns, sink))
			break;
	if (self->dumping && now_ns - self->heard_ns >= QUIET_NS)
		end_dump(self, now_ns, sink);
	collector->deadline_ns = now_ns + POLL_PERIOD_NS;
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	packet_put(sink, packet_data(&self_of(collector)->stream, now_ns, text_of("")));
	return 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct kmsg_collector *self = self_of(collector);

	poll_log(collector, now_ns, sink);
	end_dump(self, now_ns, sink);
	packet_put(sink, packet_data(&self->stream, now_ns, text_of("")));
	if (!self->heard_any)
		packet_put(sink, packet_note(&self->stream,
					     "the SGX driver printed no Timed Trace dump; it needs "
					     "TTRACE=1 at build time, and a lockup or a client's "
					     "request for debug info"));
}

static void close_collector(struct collector *collector)
{
	struct kmsg_collector *self = self_of(collector);

	if (self->fd >= 0)
		close(self->fd);
	dump_log_free(&self->log);
	buffer_free(&self->unread);
	buffer_free(&self->layout);
	free(self);
}

/* A dump holds everything, so any of the names selects it all. */
static bool claim(struct selection *selection)
{
	bool claimed = selection_claim(selection, TTRACE_NAME);

	for (size_t i = 0; i < TTRACE_COUNTER_COUNT; i++)
		claimed |= selection_claim(selection, ttrace_counters[i].name);
	return claimed;
}

static bool works(const struct context *context)
{
	struct probe probe;

	ttrace_probe(context, &probe);
	return probe.state == PROBE_WORKS;
}

int ttrace_collect(const struct context *context, struct selection *selection,
		   struct collector **collector, struct error *error)
{
	struct kmsg_collector *self;
	int fd;

	if (selection_is_default(selection) ? !works(context) : !claim(selection))
		return 0;
	fd = root_open(&context->root, KMSG, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return error_set(error, "cannot read " KMSG ": %s%s", strerror(errno),
				 errno == ENOENT ? "" : "; " REMEDY);
	/* Dumps that are already there are for `dmesg | socscope report -`. */
	lseek(fd, 0, SEEK_END);
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){
		.fd = -1, .start = start, .poll = poll_log, .stop = stop, .close = close_collector
	};
	self->fd = fd;
	if (ttrace_stream(context, CLOCK_NAME_MONO, &self->layout, &self->stream, error) < 0) {
		close_collector(&self->collector);
		return -1;
	}
	*collector = &self->collector;
	return 0;
}
