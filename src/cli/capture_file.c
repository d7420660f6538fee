#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/mcap.h"
#include "cli/capture_file.h"

/* A pause between syncs, so that a slow disk can catch up. */
#define MIN_SYNC_GAP_NS (100 * NS_PER_MS)

int capture_file_check(struct capture_file *file, struct invocation *invocation, const char *path,
		       enum output_kind kind, struct error *error)
{
	struct output_file *output = &file->output;
	int result;

	*file = (struct capture_file){ invocation };
	if (kind != OUTPUT_NEW_CAPTURE)
		invocation_protect_inputs(invocation, path);
	result = output_file_check(output, path, kind, error);
	if (isatty(output->way == OUTPUT_STANDARD && !result ? STDOUT_FILENO : output->fd))
		die_usage(invocation, "a capture is not for a terminal: use -o FILE, or a pipe");
	return result;
}

int capture_file_open(struct capture_file *file, bool live, struct error *error)
{
	struct output_file *output = &file->output;
	struct stat status;
	int result;

	output->live = live;
	result = output_file_open(output, error);
	if (result < 0)
		return result;
	file->on_disk = fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode);
	file->writer = capture_writer_new(output->fd);
	if (live)
		capture_writer_hurry(file->writer);
	/* Lets a second Ctrl-C abandon this output if its reader is stuck. */
	if (!file->on_disk)
		file->invocation->writer.fd = output->fd;
	return 0;
}

bool capture_file_put(struct capture_file *file, const struct packet *packet)
{
	if (!file->failure)
		file->failure = capture_writer_put(file->writer, packet);
	return !file->failure;
}

static void sync_file(struct capture_file *file)
{
	if (file->on_disk && fdatasync(file->output.fd) < 0 && errno != EINVAL && !file->failure)
		file->failure = errno;
	file->synced_ns = monotonic_now();
}

static void publish(struct capture_file *file)
{
	struct output_file *output = &file->output;

	/* A capture that has already failed is not worth an earlier one's place. */
	if (output->published || (file->failure && output_file_replaces(output)))
		return;
	sync_file(file);
	if (output_file_publish(output, &file->refusal) < 0)
		file->failure = ECANCELED;
}

bool capture_file_commit(struct capture_file *file)
{
	if (!file->failure)
		file->failure = capture_writer_flush(file->writer);
	publish(file);
	if (monotonic_now() - file->synced_ns >= MIN_SYNC_GAP_NS)
		sync_file(file);
	return !file->failure;
}

static int explain(const struct capture_file *file, const char *name, struct error *error)
{
	if (file->failure == ECANCELED)
		return error_set(error, "%s", file->refusal.text);
	if (file->failure == E2BIG)
		return error_set(error,
				 "cannot write %s: past the limit of %d streams, %zu MiB for their "
				 "layouts, or %zu MiB for a packet",
				 name, CAPTURE_MAX_CHANNELS, CAPTURE_MAX_DEFINITIONS_SIZE / MIB,
				 CAPTURE_MAX_PACKET_SIZE / MIB);
	if (file->failure == ERANGE)
		return error_set(error, "%s is cut short by --max-disk; raise that", name);
	return error_set(error, "cannot write %s: %s%s%s", name, strerror(file->failure),
			 file->output.published ? "; what it holds so far can be read" : "",
			 file->on_disk ? ". Make room, or name another file with -o" : "");
}

static void finish(struct capture_file *file, bool whole)
{
	if (!file->failure)
		file->failure = whole ? capture_writer_finish(file->writer)
				      : capture_writer_flush(file->writer);
	if (whole)
		publish(file);
	sync_file(file);
	file->size = capture_writer_size(file->writer);
	capture_writer_free(file->writer);
	file->writer = NULL;
	file->invocation->writer.fd = -1;
}

int capture_file_close(struct capture_file *file, bool whole, struct error *error)
{
	const char *name = file->output.name;
	int failure;

	if (!file->writer) {
		output_file_close(&file->output);
		return 0;
	}
	finish(file, whole);
	failure = output_file_close(&file->output);
	if (!file->failure)
		file->failure = failure;
	/* A reader that closes the pipe early is not a failure. */
	if (file->failure && file->failure != EPIPE)
		return explain(file, name, error);
	if (whole && file->on_disk)
		complain("wrote %s, %s", name, format_quantity(file->size, "bytes").text);
	return 0;
}
