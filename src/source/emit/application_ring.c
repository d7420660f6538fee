#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "source/emit/application_ring.h"

#define DROPPED_OFFSET (RING_FILE_LABEL_OFFSET + offsetof(struct ring_file_label, dropped))
#define SCHEMA_OFFSET (RING_FILE_LABEL_OFFSET + sizeof(struct ring_file_label))

/*
 * The first stat avoids opening a device node. The second checks the file that was really opened.
 */
static int open_plain_file(struct application_ring *ring, int directory, struct stat *file,
			   struct error *error)
{
	if (fstatat(directory, ring->name, file, AT_SYMLINK_NOFOLLOW) < 0)
		return error_errno(error, "cannot open it");
	if (S_ISREG(file->st_mode)) {
		ring->fd = openat(directory, ring->name,
				  O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		if (ring->fd < 0 || fstat(ring->fd, file) < 0)
			return error_errno(error, "cannot open it");
	}
	errno = 0;
	if (!S_ISREG(file->st_mode) || file->st_nlink > 1)
		return error_set(error, "it is not a plain file with one name");
	ring->uid = file->st_uid;
	return 0;
}

static int read_label(struct application_ring *ring, struct buffer *schema, struct error *error)
{
	struct ring_file_label *label = &ring->label;

	if (pread(ring->fd, label, sizeof(*label), RING_FILE_LABEL_OFFSET) != sizeof(*label) ||
	    label->magic != RING_FILE_MAGIC)
		return error_set(error, "it is damaged, or from a newer libsocscope-emit");
	if (label->schema_size > RING_FILE_MAX_SCHEMA)
		return error_set(error, "its schema is larger than the limit of %d KiB",
				 RING_FILE_MAX_SCHEMA / 1024);
	schema->size = 0;
	if (pread(ring->fd, buffer_reserve(schema, label->schema_size), label->schema_size,
		  SCHEMA_OFFSET) != (ssize_t)label->schema_size)
		return error_set(error, "its schema is cut off");
	schema->size = label->schema_size;
	label->program[sizeof(label->program) - 1] = '\0';
	return 0;
}

struct application_ring *application_ring_open(int directory, const char *name,
					       struct buffer *schema, struct drain *drain,
					       struct error *error)
{
	struct application_ring *ring = xcalloc(1, sizeof(*ring));
	struct stat file;
	int cause;

	ring->name = xstrdup(name);
	ring->fd = -1;
	if (open_plain_file(ring, directory, &file, error) == 0 &&
	    read_label(ring, schema, error) == 0 &&
	    mapping_open(&ring->mapping, ring->fd, file.st_size, drain, error) == 0)
		return ring;
	cause = errno;
	application_ring_close(ring);
	errno = cause;
	return NULL;
}

void application_ring_close(struct application_ring *ring)
{
	if (!ring)
		return;
	if (ring->fd >= 0)
		close(ring->fd);
	mapping_close(&ring->mapping);
	buffer_free(&ring->heading);
	free(ring->name);
	free(ring);
}

void application_ring_start(struct application_ring *ring, const struct stream *stream,
			    uint32_t number, int64_t start_ns)
{
	struct ring_file_label *label = &ring->label;

	buffer_put_u32(&ring->heading, number);
	buffer_put_u32(&ring->heading, ring->uid);
	buffer_put_u32(&ring->heading, label->pid);
	buffer_put_u64(&ring->heading, label->process_ns);
	buffer_put_sized(&ring->heading, text_of(label->program));
	snprintf(ring->writer, sizeof(ring->writer), "%s (%" PRIu32 ")", label->program,
		 label->pid);
	ring->destination = (struct destination){
		stream, ring->writer,
		"events were overwritten before they could be read; give the application larger "
		"rings with SOCSCOPE_EMIT_KIB",
		buffer_text(&ring->heading)
	};
	if (label->created_ns < (uint64_t)start_ns)
		mapping_skip_history(&ring->mapping);
	else
		label->dropped = 0;
}

void application_ring_drain(struct application_ring *ring, struct drain *drain,
			    struct packet_sink *sink)
{
	uint64_t dropped;

	if (!ring->mapping.base)
		return;
	if (!mapping_drain(&ring->mapping, drain, &ring->destination, sink) ||
	    !mapping_load(&ring->mapping, DROPPED_OFFSET, &dropped)) {
		destination_lose(&ring->destination, sink, 0,
				 "a ring was cut short while being read");
		mapping_close(&ring->mapping);
		return;
	}
	if (dropped > ring->label.dropped)
		destination_lose(&ring->destination, sink, dropped - ring->label.dropped,
				 "the library lost events: a thread could get no ring (is "
				 "/dev/shm full?), or a signal handler interrupted an event");
	ring->label.dropped = dropped;
}

bool application_ring_reap(struct application_ring *ring, int directory, struct drain *drain,
			   struct packet_sink *sink)
{
	struct stat file, named;

	if (ring_file_has_writer(ring->fd))
		return false;
	application_ring_drain(ring, drain, sink);
	mapping_close(&ring->mapping);
	if (fstat(ring->fd, &file) < 0 ||
	    fstatat(directory, ring->name, &named, AT_SYMLINK_NOFOLLOW) < 0 ||
	    named.st_ino != file.st_ino)
		return true;
	return !ring_file_is_awaited(directory, &file) && unlinkat(directory, ring->name, 0) == 0;
}
