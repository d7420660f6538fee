/* Follows the ring in debugfs. */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "source/mali_video/debugfs.h"
#include "source/mali_video/layout.h"
#include "source/mali_video/mali_video.h"
#include "source/selection.h"

#define SMALL_RING (64 * KIB)
#define LARGE_RING (256 * KIB)
/* The small ring holds about 100 frames. Waking for each record would cost more than this. */
#define POLL_PERIOD_NS (20 * NS_PER_MS)

/*
 * A smaller change in the offset between the wall clock and the monotonic one is only the delay
 * between reading them.
 */
#define MIN_STEP_NS NS_PER_MS

enum { MAX_READS_PER_POLL = 8 };

struct mali_collector {
	struct collector collector;
	int fd;
	struct settings settings;
	struct stream stream;
	struct buffer layout;
	struct buffer unread;
	struct buffer packet;
	int64_t start_ns;
	int64_t lead_ns; /* of the wall clock over the monotonic one, for the packet's records */
	bool replaying;	 /* every record so far is older than the start */
	bool gap;	 /* records may be missing before the next */
};

static struct mali_collector *self_of(struct collector *collector)
{
	return container_of(collector, struct mali_collector, collector);
}

/* Records carry only the wall clock, which can be set. */
static int64_t wall_clock_lead(void)
{
	int64_t mono_ns = monotonic_now();
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	return wall.tv_sec * NS_PER_S + wall.tv_nsec - mono_ns;
}

static void send_packet(struct mali_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	packet_put(sink, packet_data(&self->stream, now_ns, buffer_text(&self->packet)));
	log_packet_begin(&self->packet, now_ns + self->lead_ns);
}

/*
 * When the wall clock is set, a new packet starts at the first record that fits the new time better
 * than the old.
 */
static void follow_step(struct mali_collector *self, const struct log_record *record,
			int64_t lead_ns, int64_t now_ns, struct packet_sink *sink)
{
	int64_t record_lead_ns = record->wall_ns - now_ns;

	if (llabs(lead_ns - self->lead_ns) < MIN_STEP_NS ||
	    llabs(record_lead_ns - self->lead_ns) <= llabs(record_lead_ns - lead_ns))
		return;
	self->lead_ns = lead_ns;
	send_packet(self, now_ns, sink);
}

/* A record with a time in the future was logged before the clock was set back. */
static bool is_before_start(const struct mali_collector *self, const struct log_record *record)
{
	int64_t time_ns = record->wall_ns - self->lead_ns;

	return time_ns < self->start_ns || time_ns > monotonic_now() + NS_PER_S;
}

static void take_record(struct mali_collector *self, const struct log_record *record,
			int64_t now_ns, struct packet_sink *sink)
{
	self->replaying = self->replaying && is_before_start(self, record);
	if (self->gap && !self->replaying) {
		send_packet(self, now_ns, sink);
		packet_put(sink, packet_loss(&self->stream, now_ns, 0,
					     "the log was overwritten before it was read; totals "
					     "are lower bounds"));
	}
	self->gap = false;
	if (!self->replaying)
		log_packet_add(&self->packet, record);
}

static void take_records(struct mali_collector *self, int64_t lead_ns, int64_t now_ns,
			 struct packet_sink *sink)
{
	struct text rest = buffer_text(&self->unread);
	struct log_record record;
	enum log_scan found;

	while ((found = log_scan(&rest, &record)) != SCAN_UNFINISHED) {
		if (found == SCAN_RECORD) {
			follow_step(self, &record, lead_ns, now_ns, sink);
			take_record(self, &record, now_ns, sink);
		} else {
			self->gap = true;
		}
	}
	memmove(self->unread.data, rest.data, rest.size);
	self->unread.size = rest.size;
}

static void fail(struct mali_collector *self, int64_t now_ns, struct packet_sink *sink)
{
	struct error error;

	error_format_errno(&error, "cannot read the firmware log any more");
	send_packet(self, now_ns, sink);
	packet_put(sink, packet_loss(&self->stream, now_ns, 0, error.text));
	close(self->fd);
	self->fd = -1;
}

static void poll_log(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct mali_collector *self = self_of(collector);
	int64_t lead_ns = wall_clock_lead();

	/* A late poll loses nothing unless the ring overflows, so it is no missed deadline. */
	collector->deadline_ns = now_ns + POLL_PERIOD_NS;
	if (self->fd < 0)
		return;
	log_packet_begin(&self->packet, now_ns + self->lead_ns);
	for (int i = 0; i < MAX_READS_PER_POLL; i++) {
		/* A read with room for the whole ring cannot splice two records. */
		ssize_t got = read(self->fd, buffer_reserve(&self->unread, LARGE_RING), LARGE_RING);

		if (got < 0 && errno != EAGAIN && errno != EINTR) {
			fail(self, now_ns, sink);
			return;
		}
		if (got <= 0)
			break;
		/*
		 * The driver silently moves a slow reader on, so a read of exactly one ring means
		 * that records may be lost.
		 */
		self->gap |= got == SMALL_RING || got == LARGE_RING;
		self->unread.size += got;
		lead_ns = wall_clock_lead();
		take_records(self, lead_ns, now_ns, sink);
	}
	send_packet(self, now_ns, sink);
	self->lead_ns = lead_ns;
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	self_of(collector)->start_ns = now_ns;
	self_of(collector)->lead_ns = wall_clock_lead();
	poll_log(collector, now_ns, sink);
	return 0;
}

static void close_collector(struct collector *collector)
{
	struct mali_collector *self = self_of(collector);

	if (self->fd >= 0)
		close(self->fd);
	settings_restore(&self->settings);
	buffer_free(&self->layout);
	buffer_free(&self->unread);
	buffer_free(&self->packet);
	free(self);
}

/* Leaves only the selected counters in the layout, and says whether there are any. */
static bool claim(struct selection *selection, struct mali_layout *layout)
{
	bool all = selection_is_default(selection) || selection_claim(selection, MALI_VIDEO_NAME);
	bool any = all;

	for (size_t i = 0; i < MALI_COUNTER_COUNT; i++) {
		struct series *counter = &layout->counters[i];

		if (selection_claim(selection, counter->name))
			any = true;
		else if (!all)
			counter->name = NULL;
	}
	return any;
}

static int explain_failure(const struct context *context, struct error *error)
{
	struct probe probe;

	mali_video_probe(context, &probe);
	return error_set(error, "cannot measure Mali video: %s%s%s", probe.detail,
			 *probe.remedy ? "; " : "", probe.remedy);
}

int mali_video_collect(const struct context *context, struct selection *selection,
		       struct collector **collector, struct error *error)
{
	const struct log_home *home = log_home_find(&context->root);
	struct mali_layout layout = { .joined_late = true };
	struct mali_collector *self;
	int fd = -1;

	if (!home && selection_is_default(selection))
		return 0;
	if (mali_layout_describe(&layout, context, error) < 0)
		return -1;
	if (!claim(selection, &layout))
		return 0;
	if (home && (selection->enable || log_home_is_on(&context->root, home)))
		fd = log_home_open(&context->root, home);
	if (fd < 0)
		return selection_is_default(selection) ? 0 : explain_failure(context, error);
	layout.driver = home->driver;
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){
		.fd = -1,
		.start = start,
		.poll = poll_log,
		.stop = poll_log,
		.close = close_collector,
	};
	self->fd = fd;
	self->replaying = true;
	self->stream = mali_layout_stream(&layout, CLOCK_NAME_MONO, &self->layout);
	if (selection->enable &&
	    log_home_enable(&context->root, home, &self->settings, error) < 0) {
		close_collector(&self->collector);
		return -1;
	}
	*collector = &self->collector;
	return 0;
}
