#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/input.h"
#include "base/root.h"
#include "base/temporary.h"
#include "base/unpacker.h"

#define READ_SIZE (64 * KIB)
#define MAX_ZEROS (256 * MIB)
#define ATRACE_HEAD_SIZE (4 * KIB)

enum { PIPE_PATIENCE_MS = 100, MAX_PACKINGS = 2 };

struct input {
	char *name;
	/* The bytes come from `fd`, or else out of `packed`. */
	int fd;
	struct input *packed;
	struct wrapping wrapping;
	struct unpacker *unpacker;
	char *failure;
	char *damage;
	bool seekable;
	bool ended;
	uint64_t size;
	uint64_t bytes_read;
	uint64_t position; /* of the first unread byte */
	uint64_t zeros;	   /* bytes in blocks of text that had a NUL, and no newline */
	struct buffer window;
	size_t window_used;
};

static struct text unread(const struct input *input)
{
	return text_after(buffer_text(&input->window), input->window_used);
}

/* The input that has the file. */
static const struct input *stored(const struct input *input)
{
	while (input->packed)
		input = input->packed;
	return input;
}

static struct wrapping find_wrapping(struct input *input)
{
	struct text head = input_peek(input, PACKING_MAGIC_SIZE);

	/* A capture in a live pipe must not be held up by the longer look that text needs. */
	if (head.size && isascii(head.data[0]))
		head = input_peek(input, ATRACE_HEAD_SIZE);
	return wrapping_of(head);
}

static void start_unpacking(struct input *input)
{
	unpacker_free(input->unpacker);
	input->unpacker = unpacker_new(input->wrapping.packing);
	input_skip(input->packed, input_peek(input->packed, input->wrapping.preamble).size);
}

static struct input *unwrap(struct input *packed)
{
	struct wrapping wrapping = find_wrapping(packed);
	struct input *input;

	if (wrapping.packing == PACKING_NONE)
		return packed;
	input = xcalloc(1, sizeof(*input));
	*input = (struct input){ xstrdup(packed->name), -1, packed, wrapping };
	start_unpacking(input);
	return input;
}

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
	for (int i = 0; i < MAX_PACKINGS; i++)
		input = unwrap(input);
	return input;
}

static void close_origin(struct input *input)
{
	if (input->packed)
		input_close(input->packed);
	else
		close(input->fd);
	unpacker_free(input->unpacker);
	input->packed = NULL;
	input->unpacker = NULL;
}

struct input *input_of_text(const char *name, struct text text, struct error *error)
{
	struct input *input = xcalloc(1, sizeof(*input));

	*input = (struct input){ xstrdup(name), temporary_open(), .seekable = true,
				 .size = text.size };
	if (input->fd >= 0 && write_all(input->fd, text) == 0 && !lseek(input->fd, 0, SEEK_SET))
		return input;
	temporary_failed(error, "keep a part of it");
	input_close(input);
	return NULL;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	close_origin(input);
	buffer_free(&input->window);
	free(input->failure);
	free(input->damage);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

int input_fd(const struct input *input)
{
	return stored(input)->fd;
}

/* Keeps the first of the reasons that it is given, and frees the others. */
static void keep_first(char **kept, char *reason)
{
	if (*kept)
		free(reason);
	else
		*kept = reason;
}

static size_t read_file(struct input *input, char *out, size_t room)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, out, room));

	if (got < 0)
		keep_first(&input->failure, xstrdup(strerror(errno)));
	return MAX(got, 0);
}

/* What has arrived of the packed data, up to the next CRs that are no part of it. */
static struct text packed_piece(struct input *input)
{
	size_t crs = input->wrapping.added_crs;
	const char *line_end = &"\r\r\n"[2 - crs], *next;
	struct text piece;

	if (!crs) {
		input_peek(input->packed, 1);
		return unread(input->packed);
	}
	if (text_starts(input_peek(input->packed, crs + 1), line_end))
		input_skip(input->packed, crs);
	piece = input_peek(input->packed, KIB);
	next = text_find(piece, line_end);
	return next ? text_between(piece.data, next) : text_head(piece, KIB - crs);
}

/* Whether another member or frame follows. Tapes pad with zeros, and shells add a newline. */
static bool packing_goes_on(struct input *input)
{
	size_t padding = 0;
	struct text next;

	while ((next = input_peek(input->packed, 1)).size && padding++ < MIB &&
	       (!next.data[0] || isspace((uint8_t)next.data[0])))
		input_skip(input->packed, 1);
	next = input_peek(input->packed, PACKING_MAGIC_SIZE);
	if (packing_starts(input->wrapping.packing, next))
		return true;
	if (next.size)
		keep_first(&input->damage,
			   xasprintf("other data follows the %s stream, and was left out",
				     packing_name(input->wrapping.packing)));
	return false;
}

static size_t read_packed(struct input *input, char *out, size_t room)
{
	const char *name = packing_name(input->wrapping.packing), *damage = NULL;
	size_t got = 0;

	if (unpacks_too_far(stored(input)->position, input->bytes_read)) {
		keep_first(&input->failure,
			   xstrdup(UNPACKS_TOO_FAR ": if it is sound, unpack it first"));
		return 0;
	}
	while (!got && !input->damage &&
	       (unpacker_is_within(input->unpacker) || packing_goes_on(input))) {
		struct text piece = packed_piece(input), rest = piece;

		got = unpacker_run(input->unpacker, &rest, out, room, &damage);
		input_skip(input->packed, piece.size - rest.size);
		if (damage)
			input->damage = xasprintf("the %s stream is damaged (%s): what follows is "
						  "missing, and what was read may be wrong",
						  name, damage);
		else if (!got && !piece.size && unpacker_is_within(input->unpacker))
			input->damage = xasprintf("the %s stream is cut short", name);
	}
	return got;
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
		char *out = buffer_reserve(window, room);
		size_t got =
			input->packed ? read_packed(input, out, room) : read_file(input, out, room);

		window->size += got;
		input->bytes_read += got;
		input->ended = !got;
	}
}

struct text input_peek(struct input *input, size_t size)
{
	if (unread(input).size < size && !input->ended)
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

uint64_t input_position(const struct input *input)
{
	return input->position;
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
	if (!unread(input).size && !unread(stored(input)).size &&
	    poll(&(struct pollfd){ input_fd(input), POLLIN }, 1, PIPE_PATIENCE_MS) < 1)
		return false;
	return text_is(input_peek(input, strlen(magic)), magic);
}

int input_check(const struct input *input, struct error *error)
{
	for (; input; input = input->packed)
		if (input->failure)
			return error_set(error, "%s: %s", input->name, input->failure);
	return 0;
}

const char *input_damage(const struct input *input)
{
	const char *outer = input->packed ? input_damage(input->packed) : NULL;

	return outer ? outer : input->damage;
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
	int fd;

	if (input->seekable)
		return 0;
	fd = temporary_open();
	if (fd < 0 || copy_rest(input, fd) < 0) {
		temporary_failed(error, "keep a copy");
		error_format_place(error, "%s", input->name);
		if (fd >= 0)
			close(fd);
		return -1;
	}
	if (input_check(input, error) < 0) {
		close(fd);
		return -1;
	}
	if (input_damage(input))
		keep_first(&input->damage, xstrdup(input_damage(input)));
	close_origin(input);
	input->fd = fd;
	input->seekable = true;
	input->size = input->position;
	input_rewind(input);
	return 0;
}

int input_make_repeatable(struct input *input, struct error *error)
{
	return stored(input)->seekable ? 0 : input_make_seekable(input, error);
}

uint64_t input_size(const struct input *input)
{
	return input->size;
}

size_t input_read_at(struct input *input, uint64_t offset, void *data, size_t size)
{
	ssize_t got = offset < input->size ? pread(input->fd, data, size, offset) : 0;

	if (got < 0) {
		keep_first(&input->failure, xstrdup(strerror(errno)));
		return 0;
	}
	input->bytes_read += got;
	return got;
}

bool input_is_seekable(const struct input *input)
{
	return input->seekable;
}

static void read_anew_from(struct input *input, uint64_t position)
{
	input->ended = false;
	input->bytes_read = input->position = position;
	input->window.size = input->window_used = 0;
}

void input_seek(struct input *input, uint64_t position)
{
	if (position - input->position <= unread(input).size) {
		input_skip(input, position - input->position);
		return;
	}
	lseek(input->fd, position, SEEK_SET);
	read_anew_from(input, position);
}

void input_rewind(struct input *input)
{
	if (input->packed) {
		input_rewind(input->packed);
		start_unpacking(input);
		free(input->damage);
		input->damage = NULL;
	} else {
		lseek(input->fd, 0, SEEK_SET);
	}
	read_anew_from(input, 0);
}

uint64_t input_bytes_read(const struct input *input)
{
	return stored(input)->bytes_read;
}

uint64_t input_stored_size(const struct input *input)
{
	return stored(input)->size;
}
