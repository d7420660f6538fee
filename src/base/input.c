#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/root.h"

#define READ_SIZE (64 * KIB)
#define MAX_ZEROS (256 * MIB)

enum { PIPE_PATIENCE_MS = 100 };

struct input {
	char *name;
	int fd;
	int read_errno;
	bool seekable;
	bool ended;
	uint64_t size;
	uint64_t bytes_read;
	uint64_t position; /* of the first unread byte */
	uint64_t zeros;	   /* bytes in blocks of text that had a NUL, and no newline */
	struct buffer window;
	size_t window_used;
};

struct input *input_open(const char *path, struct error *error)
{
	bool standard = strcmp(path, "-") == 0;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			  : open(path, O_RDONLY | O_CLOEXEC);
	struct input *input;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0) {
		error_errno(error, "%s", path);
		if (fd >= 0)
			close(fd);
		return NULL;
	}
	input = xcalloc(1, sizeof(*input));
	input->name = xstrdup(standard ? "standard input" : path);
	input->fd = fd;
	/* Files of tracefs and procfs claim to be regular, but have no size and cannot seek. */
	input->seekable = S_ISREG(status.st_mode) && status.st_size && !lseek(fd, 0, SEEK_CUR);
	input->size = input->seekable ? status.st_size : 0;
	return input;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	close(input->fd);
	buffer_free(&input->window);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

int input_fd(const struct input *input)
{
	return input->fd;
}

static struct text unread(const struct input *input)
{
	return text_after(buffer_text(&input->window), input->window_used);
}

static void fill(struct input *input, size_t size)
{
	struct buffer *window = &input->window;

	if (input->window_used) {
		window->size -= input->window_used;
		memmove(window->data, window->data + input->window_used, window->size);
		input->window_used = 0;
	}
	while (window->size < size && !input->ended) {
		/* Grow with what arrives: `size` may come from a damaged length. */
		size_t room = MAX(READ_SIZE, MIN(size - window->size, MIB));
		ssize_t got = read(input->fd, buffer_reserve(window, room), room);

		if (got > 0) {
			window->size += got;
			input->bytes_read += got;
		} else if (got == 0 || errno != EINTR) {
			input->read_errno = got ? errno : 0;
			input->ended = true;
		}
	}
}

struct text input_peek(struct input *input, size_t size)
{
	if (unread(input).size < size)
		fill(input, size);
	return text_head(unread(input), size);
}

/* `block` starts at the first unread byte. */
static struct text as_text(const struct input *input, struct text block)
{
	return input->position ? block : text_without_bom(block);
}

struct text input_peek_text(struct input *input, size_t size)
{
	return as_text(input, input_peek(input, size));
}

void input_skip(struct input *input, size_t size)
{
	input->window_used += size;
	input->position += size;
}

int input_take_cr_or_lf_lines(struct input *input, struct text *lines, struct error *error)
{
	struct text block = input_peek(input, INPUT_LINE_LIMIT);

	if (!block.size)
		return input_check(input, error);
	if (block.size == INPUT_LINE_LIMIT) {
		const char *last = memrchr(block.data, '\n', block.size);

		if (!last && input->zeros < MAX_ZEROS) {
			last = memrchr(block.data, '\0', block.size);
			input->zeros += block.size;
		}
		if (!last)
			return error_set(error,
					 "%s: the line at byte %" PRIu64
					 " is longer than the limit of %zu KiB",
					 input->name, input->position, INPUT_LINE_LIMIT / KIB);
		block = text_between(block.data, last + 1);
	}
	*lines = as_text(input, block);
	input_skip(input, block.size);
	return 1;
}

int input_take_lines(struct input *input, struct text *lines, struct error *error)
{
	if (!input->position && text_has_cr_lines(input_peek(input, INPUT_LINE_LIMIT)))
		return error_set(error, "%s: " CR_LINES_ADVICE, input->name);
	return input_take_cr_or_lf_lines(input, lines, error);
}

bool input_goes_on_with(struct input *input, const char *magic)
{
	if (!unread(input).size &&
	    poll(&(struct pollfd){ input->fd, POLLIN }, 1, PIPE_PATIENCE_MS) < 1)
		return false;
	return text_is(input_peek(input, strlen(magic)), magic);
}

int input_check(const struct input *input, struct error *error)
{
	if (input->read_errno)
		return error_set(error, "%s: %s", input->name, strerror(input->read_errno));
	return 0;
}

static int copy_rest(struct input *input, int fd)
{
	for (struct text block; (block = input_peek(input, READ_SIZE)).size;) {
		if (write_all(fd, block) < 0)
			return -1;
		input_skip(input, block.size);
	}
	return 0;
}

int input_make_seekable(struct input *input, struct error *error)
{
	const char *directory = getenv("TMPDIR");
	char *path;
	int fd;

	if (input->seekable)
		return 0;
	directory = directory && *directory ? directory : "/tmp";
	path = xasprintf("%s/socscope-XXXXXX", directory);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	free(path);
	if (fd < 0 || copy_rest(input, fd) < 0) {
		error_set(error,
			  "%s: cannot keep a copy in %s: %s; name a file, or set TMPDIR to a "
			  "directory with room",
			  input->name, directory, strerror(errno));
		if (fd >= 0)
			close(fd);
		return -1;
	}
	close(input->fd);
	input->fd = fd;
	input->seekable = true;
	input->size = input->position;
	input_rewind(input);
	return input_check(input, error);
}

uint64_t input_size(const struct input *input)
{
	return input->size;
}

size_t input_read_at(struct input *input, uint64_t offset, void *data, size_t size)
{
	ssize_t got = offset < input->size ? pread(input->fd, data, size, offset) : 0;

	if (got < 0) {
		input->read_errno = errno;
		return 0;
	}
	input->bytes_read += got;
	return got;
}

void input_rewind(struct input *input)
{
	lseek(input->fd, 0, SEEK_SET);
	input->ended = false;
	input->bytes_read = input->position = 0;
	input->window.size = input->window_used = 0;
}

uint64_t input_bytes_read(const struct input *input)
{
	return input->bytes_read;
}
