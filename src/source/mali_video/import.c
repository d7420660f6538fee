/* A copy of the log, as `cat` or the vendor's `mvx_logd -f bin` makes one. */
#include "source/mali_video/layout.h"
#include "source/mali_video/mali_video.h"

#define PACKET_MAX_SIZE (64 * KIB)
/* --time cuts between packets. */
#define PACKET_MAX_NS (5 * NS_PER_MS)
/* Writers on different CPUs can be logged slightly out of order. */
#define MAX_SETBACK_NS (100 * NS_PER_MS)

struct mali_importer {
	struct importer importer;
	struct input *input;
	struct stream stream;
	struct buffer layout;
	struct buffer packet;
	bool begun;
	int64_t wall_ns;    /* of the latest record */
	int64_t setback_ns; /* how far the wall clock has been set back in all, less its jumps ahead
			     */
};

bool mali_video_recognise(struct text head, bool whole)
{
	struct log_record record;
	enum log_scan found;

	while ((found = log_scan(&head, &record)) == SCAN_DAMAGE)
		;
	return found == SCAN_RECORD;
}

/* Looks at what comes next, and says how many bytes it takes. */
static enum log_scan peek(struct input *input, struct log_record *record, size_t *size)
{
	struct text window = input_peek(input, LOG_LOOKAHEAD), rest = window;
	enum log_scan found = log_scan(&rest, record);

	*size = found == SCAN_UNFINISHED ? window.size : window.size - rest.size;
	return found;
}

/* Returns whether there was any. */
static bool skip_damage(struct input *input)
{
	struct log_record record;
	bool skipped = false;
	size_t size;

	for (; peek(input, &record, &size) != SCAN_RECORD && size; skipped = true)
		input_skip(input, size);
	return skipped;
}

static struct packet take_records(struct mali_importer *self, int64_t first_ns)
{
	struct log_record record;
	size_t size;

	log_packet_begin(&self->packet, first_ns);
	while (self->packet.size < PACKET_MAX_SIZE &&
	       peek(self->input, &record, &size) == SCAN_RECORD &&
	       llabs(record.wall_ns - first_ns) < PACKET_MAX_NS) {
		log_packet_add(&self->packet, &record);
		input_skip(self->input, size);
		self->wall_ns = record.wall_ns;
	}
	self->begun = true;
	return packet_data(&self->stream, time_clamp(MAX(first_ns + self->setback_ns, 0)),
			   buffer_text(&self->packet));
}

static struct packet loss(struct mali_importer *self, uint64_t records, const char *reason)
{
	return packet_loss(&self->stream, TIME_UNKNOWN, records, reason);
}

static int next(struct importer *importer, struct packet *packet, struct error *error)
{
	struct mali_importer *self = container_of(importer, struct mali_importer, importer);
	struct log_record record;
	size_t size;
	enum log_scan found = peek(self->input, &record, &size);

	if (!size)
		return 0;
	if (found == SCAN_UNFINISHED) {
		input_skip(self->input, size);
		*packet = loss(self, 1, "the log's last record is cut off");
	} else if (found == SCAN_DAMAGE) {
		skip_damage(self->input);
		*packet = loss(self, 0,
			       "the log was overwritten before it was read, or is damaged; totals "
			       "are lower bounds");
	} else if (self->begun && record.wall_ns < self->wall_ns - MAX_SETBACK_NS) {
		self->setback_ns =
			MIN(self->setback_ns + (self->wall_ns - record.wall_ns), TIME_LIMIT);
		self->wall_ns = record.wall_ns;
		*packet =
			packet_note(&self->stream, "the wall clock was set back; the later records "
						   "are placed straight after the earlier");
	} else if (self->begun && record.wall_ns - self->wall_ns > LONG_SILENCE_NS) {
		self->setback_ns =
			MAX(self->setback_ns + (self->wall_ns - record.wall_ns), -TIME_LIMIT);
		self->wall_ns = record.wall_ns;
		*packet = packet_note(&self->stream, JUMP_AHEAD_NOTE);
	} else {
		*packet = take_records(self, record.wall_ns);
	}
	return 1;
}

static int next_after_late_start(struct importer *importer, struct packet *packet,
				 struct error *error)
{
	importer->next = next;
	*packet = loss(container_of(importer, struct mali_importer, importer), 0,
		       "the log starts inside a record, after older ones were overwritten; totals "
		       "are lower bounds");
	return 1;
}

static void close_importer(struct importer *importer)
{
	struct mali_importer *self = container_of(importer, struct mali_importer, importer);

	buffer_free(&self->layout);
	buffer_free(&self->packet);
	free(self);
}

struct importer *mali_video_import(const struct context *context, struct input *input,
				   struct error *error)
{
	struct mali_layout layout = { .joined_late = skip_damage(input) };
	struct mali_importer *self;
	struct log_record first;
	size_t size;

	if (peek(input, &first, &size) != SCAN_RECORD) {
		if (input_check(input, error) == 0)
			error_set(error, "%s: holds no record of a Mali video firmware log",
				  input_name(input));
		return NULL;
	}
	layout.driver = first.driver;
	if (mali_layout_describe(&layout, context, error) < 0)
		return NULL;
	self = xcalloc(1, sizeof(*self));
	self->importer.next = layout.joined_late ? next_after_late_start : next;
	self->importer.close = close_importer;
	self->input = input;
	self->stream = mali_layout_stream(&layout, CLOCK_NAME_REAL, &self->layout);
	return &self->importer;
}
