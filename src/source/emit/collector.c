/* Finds the rings of applications as they come and go, and reads them. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "socscope/tracer_messages.h"
#include "source/emit/application_ring.h"
#include "source/emit/emit.h"
#include "source/selection.h"

#define SCAN_PERIOD_NS NS_PER_S
#define MIN_WATERMARK_PERIOD_NS (10 * NS_PER_MS)
/* The default period of other sources. Keeping step with them saves wake-ups. */
#define BEAT_NS (100 * NS_PER_MS)
/* A message has its time a moment before it can be read. */
#define COMMIT_DELAY_NS (2 * NS_PER_MS)

/* No one user can take all the room. */
enum { MAX_RINGS_PER_USER = 256, MAX_SCHEMAS = 128, MAX_SCHEMAS_PER_USER = 32 };
/* However many files there are, looking for new ones takes a small share of the time. */
enum { MAX_CANDIDATES = 4096, SCAN_SHARE = 10 };

struct schema {
	struct stream stream;
	uid_t first_user;
};

struct applications {
	struct collector collector;
	DIR *directory;
	int watch; /* inotify; without it, new rings wait for the next scan */
	int64_t start_ns;
	int64_t first_beat_ns;
	int64_t scan_ns;
	int64_t earliest_scan_ns;
	struct application_ring **rings; /* by number, with NULL in gaps */
	struct schema **schemas;
	/* The GStreamer tracer's stream, or NULL. The sorter waits for its watermarks. */
	const struct stream *traced;
	int64_t watermark_ns;
	int64_t found_ns; /* every ring that is older has been found */
	/* Files that must not be examined, or complained about, again. */
	struct seen_file {
		char *key;
		bool value; /* whether it is among the rings */
	} * seen;
	struct buffer schema_text;
	struct drain drain;
	struct arena arena;
};

static const struct stream *stream_for(struct applications *self, uid_t user, struct error *error)
{
	struct text text = buffer_text(&self->schema_text);
	struct schema *schema;
	size_t own = 0;

	array_each(known, self->schemas) {
		if (text_same((*known)->stream.layout, text))
			return &(*known)->stream;
		own += (*known)->first_user == user;
	}
	if (own == MAX_SCHEMAS_PER_USER || arrlen(self->schemas) == MAX_SCHEMAS) {
		error_format(error, "it is past the limit of %d schemas for a user, or %d in all",
			     MAX_SCHEMAS_PER_USER, MAX_SCHEMAS);
		return NULL;
	}
	schema = arena_alloc(&self->arena, sizeof(*schema));
	schema->first_user = user;
	schema->stream = (struct stream){
		.source = "emit",
		.encoding = EMIT_MESSAGES,
		.name = arena_printf(&self->arena, "provider%zu", arrlenu(self->schemas)),
		.clock = CLOCK_NAME_MONO,
		.tick_rate = NS_PER_S,
		.layout = { arena_text(&self->arena, text), text.size },
	};
	if (text_is(text, TRACER_MESSAGES)) {
		schema->stream.source = "gstreamer";
		schema->stream.encoding = TRACER_MESSAGES;
		schema->stream.name = "tracer";
		self->traced = &schema->stream;
	}
	arrput(self->schemas, schema);
	return &schema->stream;
}

static int free_number(const struct applications *self, uid_t user, struct error *error)
{
	size_t number = arrlenu(self->rings), own = 0;

	for (size_t i = number; i--;) {
		number = self->rings[i] ? number : i;
		own += self->rings[i] && self->rings[i]->uid == user;
	}
	if (own == MAX_RINGS_PER_USER || number == HEADING_MAX_RINGS)
		return error_set(error, "it is past the limit of %d rings for a user, or %d in all",
				 MAX_RINGS_PER_USER, HEADING_MAX_RINGS);
	return number;
}

static int adopt(struct applications *self, const char *name, struct error *error)
{
	struct application_ring *ring = application_ring_open(
		dirfd(self->directory), name, &self->schema_text, &self->drain, error);
	const struct stream *stream = NULL;
	int number;

	if (!ring)
		return -1;
	number = free_number(self, ring->uid, error);
	if (number >= 0)
		stream = stream_for(self, ring->uid, error);
	if (!stream) {
		application_ring_close(ring);
		errno = 0;
		return -1;
	}
	application_ring_start(ring, stream, number, self->start_ns);
	*array_slot(self->rings, (size_t)number) = ring;
	drain_hurry(&self->drain);
	return 0;
}

/* Reasons do not name the file, so that many of them are summed into one line. */
static void complain(const char *cause, struct packet_sink *sink)
{
	char text[sizeof(struct error) + 64];

	snprintf(text, sizeof(text), "a ring in " RING_FILE_DIRECTORY " was left out: %s", cause);
	packet_put(sink, packet_loss(NULL, TIME_UNKNOWN, 0, text));
}

/* Returns whether the file is among the rings now. A refused one is tried again, in silence. */
static bool consider(struct applications *self, const char *name, struct packet_sink *sink)
{
	const struct seen_file *seen = shgetp_null(self->seen, name);
	struct error error;

	if ((seen && seen->value) || adopt(self, name, &error) == 0)
		return true;
	if (seen || errno == ENOENT)
		return false;
	if (errno == EACCES)
		packet_put(sink, packet_note(NULL, "other users' applications are left out; only "
						   "root can record them"));
	else
		complain(error.text, sink);
	return false;
}

static void adopt_new(struct applications *self, struct packet_sink *sink)
{
	struct seen_file *seen = NULL;
	struct dirent *entry;
	size_t count = 0;

	sh_new_strdup(seen);
	array_each(ring, self->rings)
		if (*ring)
			shput(seen, (*ring)->name, true);
	rewinddir(self->directory);
	while ((entry = readdir(self->directory))) {
		struct text name = text_of(entry->d_name);
		bool adopted;

		if (!text_starts(name, RING_FILE_PREFIX) || !text_ends(name, RING_FILE_SUFFIX))
			continue;
		if (++count > MAX_CANDIDATES) {
			complain("there are more than the limit of 4096 such files", sink);
			break;
		}
		adopted = consider(self, entry->d_name, sink);
		shput(seen, entry->d_name, adopted);
	}
	shfree(self->seen);
	self->seen = seen;
}

static void reap(struct applications *self, struct packet_sink *sink)
{
	array_each(ring, self->rings) {
		if (*ring &&
		    application_ring_reap(*ring, dirfd(self->directory), &self->drain, sink)) {
			(void)shdel(self->seen, (*ring)->name);
			application_ring_close(*ring);
			*ring = NULL;
		}
	}
}

/* Returns whether any ring can still get messages. */
static bool drain_all(struct applications *self, struct packet_sink *sink)
{
	bool any = false;

	array_each(ring, self->rings) {
		if (*ring) {
			application_ring_drain(*ring, &self->drain, sink);
			any |= (*ring)->mapping.base != NULL;
		}
	}
	return any;
}

/* The tracer writes at the pace of a pipeline's buffers, but an application at any. */
static int64_t longest_pause(const struct applications *self)
{
	array_each(ring, self->rings)
		if (*ring && (*ring)->mapping.base && (*ring)->destination.stream != self->traced)
			return DRAIN_ALERT_PAUSE_NS;
	return BEAT_NS;
}

static int64_t beat_before(const struct applications *self, int64_t time_ns)
{
	return time_ns - (time_ns - self->first_beat_ns) % BEAT_NS;
}

static void scan(struct applications *self, struct packet_sink *sink)
{
	int64_t began_ns;

	reap(self, sink);
	began_ns = self->found_ns = monotonic_now();
	adopt_new(self, sink);
	self->earliest_scan_ns = began_ns + SCAN_SHARE * (monotonic_now() - began_ns);
	self->scan_ns = MAX(beat_before(self, began_ns + SCAN_PERIOD_NS), self->earliest_scan_ns);
}

static void send_watermark(struct applications *self, int64_t time_ns, struct packet_sink *sink)
{
	char bytes[sizeof(uint64_t)];

	if (!self->traced)
		return;
	self->watermark_ns = time_ns;
	store_u64(bytes, time_ns);
	packet_put(sink, packet_data(self->traced, monotonic_now(),
				     (struct text){ bytes, sizeof(bytes) }));
}

static void poll_rings(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct applications *self = container_of(collector, struct applications, collector);
	char changes[4 * KIB];

	if (collector->fd >= 0 && read(collector->fd, changes, sizeof(changes)) > 0) {
		self->scan_ns = self->earliest_scan_ns;
		collector->fd = -1;
	}
	if (collector->fd >= 0)
		self->found_ns = now_ns;
	if (now_ns >= self->scan_ns) {
		scan(self, sink);
		collector->fd = self->watch;
	}
	collector->deadline_ns = self->scan_ns;
	if (drain_all(self, sink)) {
		int64_t round_ns = drain_next_round(&self->drain, now_ns, longest_pause(self));

		collector->deadline_ns = MIN(self->scan_ns, round_ns);
	}
	if (self->found_ns - self->watermark_ns > MIN_WATERMARK_PERIOD_NS)
		send_watermark(self, self->found_ns - COMMIT_DELAY_NS, sink);
	if (self->traced)
		collector->deadline_ns =
			MIN(collector->deadline_ns, beat_before(self, now_ns + BEAT_NS));
}

static int start(struct collector *collector, int64_t now_ns, struct packet_sink *sink,
		 struct error *error)
{
	struct applications *self = container_of(collector, struct applications, collector);
	uid_t user = geteuid();
	struct flock presence = { .l_type = F_RDLCK,
				  .l_start = RING_FILE_FIRST_USER_BYTE + user,
				  .l_len = user ? 1 : (off_t)1 << 32 };

	/* If this fails, we only miss programs that end before their ring is found. */
	fcntl(dirfd(self->directory), F_OFD_SETLK, &presence);
	self->start_ns = now_ns;
	self->first_beat_ns = collector->deadline_ns;
	return 0;
}

static void stop(struct collector *collector, int64_t now_ns, struct packet_sink *sink)
{
	struct applications *self = container_of(collector, struct applications, collector);

	scan(self, sink);
	drain_all(self, sink);
	reap(self, sink);
	send_watermark(self, now_ns, sink);
}

static void close_collector(struct collector *collector)
{
	struct applications *self = container_of(collector, struct applications, collector);

	array_each(ring, self->rings)
		application_ring_close(*ring);
	if (self->watch >= 0)
		close(self->watch);
	closedir(self->directory);
	arrfree(self->rings);
	arrfree(self->schemas);
	shfree(self->seen);
	buffer_free(&self->schema_text);
	drain_free(&self->drain);
	arena_free(&self->arena);
	free(self);
}

int applications_collect(const struct context *context, struct selection *selection,
			 struct collector **collector, struct error *error)
{
	bool named = selection_claim(selection, "emit");
	struct applications *self;
	DIR *directory;
	char *path;

	if (!named &&
	    !(selection_is_default(selection) && root_exists(&context->root, RING_FILE_DIRECTORY)))
		return 0;
	path = root_path(&context->root, RING_FILE_DIRECTORY);
	directory = opendir(path);
	if (!directory) {
		error_format_errno(error, "cannot look for applications in %s", path);
		free(path);
		return -1;
	}
	self = xcalloc(1, sizeof(*self));
	self->collector = (struct collector){
		.fd = -1, .start = start, .poll = poll_rings, .stop = stop, .close = close_collector
	};
	self->directory = directory;
	self->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	inotify_add_watch(self->watch, path, IN_MOVED_TO);
	sh_new_strdup(self->seen);
	free(path);
	*collector = &self->collector;
	return 0;
}
