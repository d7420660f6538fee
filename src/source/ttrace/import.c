/* Kernel logs, and memory images of one ring. */
#include "source/ttrace/log.h"
#include "source/ttrace/order.h"
#include "source/ttrace/ttrace.h"

enum { IMAGE_HEADER_SIZE = 12 };

struct ttrace_importer {
	struct importer importer;
	struct input *input;
	struct stream stream;
	struct buffer layout;
	struct dump_log log;
	struct text lines;
	struct text line; /* what is left of it: a serial console may end lines with CR alone */
	bool ended;
	int64_t start_ns;
};

struct image {
	uint32_t write;
	uint32_t read;
	uint32_t used;
	size_t size;	  /* of the ring */
	struct text ring; /* as much as the file holds */
};

/* An image has no magic. It is recognised by its size and by consistent offsets. */
static bool has_image_size(struct text file)
{
	size_t size = text_after(file, IMAGE_HEADER_SIZE).size;

	return size >= KIB && size <= RING_MAX_SIZE && !(size & (size - 1));
}

static bool offsets_agree(const struct image *image)
{
	return image->read < image->size && image->used <= image->size &&
	       (image->read + image->used) % image->size == image->write;
}

static struct image image_of(struct text file)
{
	struct cursor cursor = { file };
	struct image image;

	image.write = cursor_u32(&cursor);
	image.read = cursor_u32(&cursor);
	image.used = cursor_u32(&cursor);
	image.ring = cursor.rest;
	image.size = cursor.overrun ? 0 : image.ring.size;
	return image;
}

static bool is_whole(const struct image *image)
{
	return image->size <= RING_MAX_SIZE && offsets_agree(image);
}

/*
 * Finds the size that the ring had before the file was truncated. A header of zeros would fit any
 * size, and is refused.
 */
static bool find_uncut_size(struct text file, struct image *image)
{
	struct image larger = *image;

	if (file.size < IMAGE_HEADER_SIZE || !image->used || (image->read | image->used) % 4)
		return false;
	for (larger.size = 4 * KIB; larger.size <= RING_MAX_SIZE; larger.size *= 2) {
		if (larger.size > image->ring.size && offsets_agree(&larger)) {
			*image = larger;
			return true;
		}
	}
	return false;
}

static bool image_parse(struct text file, struct image *image)
{
	*image = image_of(file);
	return (has_image_size(file) && is_whole(image)) || find_uncut_size(file, image);
}

bool ttrace_recognise(struct text head, bool whole)
{
	struct image image;

	if (whole && image_parse(head, &image))
		return true;
	return log_shows_dump(head) || text_find(head, "PVR_K");
}

static void read_image(struct ttrace_importer *self, const struct image *image)
{
	size_t older_size = MIN(image->used, image->size - image->read);
	struct text older = text_head(text_after(image->ring, image->read), older_size);
	struct text newer = text_head(image->ring, image->used - older_size);
	struct ring_block block = { .pid = PID_UNKNOWN };

	buffer_put_text(&block.bytes, older);
	if (older.size < older_size)
		arrput(block.gaps, older.size);
	buffer_put_text(&block.bytes, newer);
	block.cut = block.bytes.size < image->used;
	dump_log_add_image(&self->log, &block, image->ring.size < image->size);
	ring_block_free(&block);
	self->ended = true;
}

static int read_line(struct ttrace_importer *self, struct error *error)
{
	struct text part;
	int result;

	if (text_take_until(&self->line, '\r', &part)) {
		dump_log_read(&self->log, part);
		return 0;
	}
	if (text_take_line(&self->lines, &self->line))
		return 0;
	result = input_take_cr_or_lf_lines(self->input, &self->lines, error);
	if (result)
		return result;
	if (!self->log.found)
		return error_set(
			error,
			"%s: the log holds no Timed Trace dump (no line has 'TTB for PID'); "
			"the SGX driver prints one only if built with TTRACE=1",
			input_name(self->input));
	dump_log_end_dump(&self->log);
	self->ended = true;
	return 0;
}

static int64_t oldest_stamp_ns(struct text packet)
{
	struct order order = { 0 };
	int64_t stamp_ns = order_add(&order, packet) ? order.entries->item.stamp * NS_PER_US : 0;

	order_free(&order);
	return stamp_ns;
}

static int next(struct importer *importer, struct packet *packet, struct error *error)
{
	struct ttrace_importer *self = container_of(importer, struct ttrace_importer, importer);

	while (!dump_log_take(&self->log, &self->stream, packet)) {
		if (self->ended)
			return 0;
		if (read_line(self, error) < 0)
			return -1;
	}
	if (packet->kind == PACKET_DATA) {
		/*
		 * All packets get the first dump's time, since an idle ring in a later dump may
		 * hold items that old.
		 */
		if (self->start_ns == TIME_UNKNOWN)
			self->start_ns = oldest_stamp_ns(packet->data);
		packet->time_ns = self->start_ns;
	}
	return 1;
}

static void close_importer(struct importer *importer)
{
	struct ttrace_importer *self = container_of(importer, struct ttrace_importer, importer);

	dump_log_free(&self->log);
	buffer_free(&self->layout);
	free(self);
}

static int open_input(struct ttrace_importer *self, struct error *error)
{
	struct text head = input_peek(self->input, 2 * RING_MAX_SIZE);
	struct image image;

	/* --source also takes a ring of an unusual size. */
	if (image_parse(head, &image) || is_whole(&image))
		read_image(self, &image);
	else if (has_image_size(head) && memchr(head.data, 0, IMAGE_HEADER_SIZE) &&
		 !log_shows_dump(head))
		return error_set(error,
				 "%s: not a ring image: %u bytes from offset %u do not end at the "
				 "write offset %u in a ring of %zu",
				 input_name(self->input), image.used, image.read, image.write,
				 image.ring.size);
	return 0;
}

struct importer *ttrace_import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct ttrace_importer *self = xcalloc(1, sizeof(*self));

	self->importer = (struct importer){ next, close_importer };
	self->input = input;
	self->start_ns = TIME_UNKNOWN;
	if (ttrace_stream(context, TTRACE_CLOCK, &self->layout, &self->stream, error) < 0 ||
	    open_input(self, error) < 0) {
		close_importer(&self->importer);
		return NULL;
	}
	return &self->importer;
}
