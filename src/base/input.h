/* A file or pipe that the user named, read through one buffer so that readers need not copy. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct input;

/* "-" is standard input. */
struct input *input_open(const char *path, struct error *error);
void input_close(struct input *input);
const char *input_name(const struct input *input);
int input_fd(const struct input *input);

/*
 * The next `size` bytes, left unread. Fewer come back only at the end or after a read error.
 * They stay valid until the next peek.
 */
struct text input_peek(struct input *input, size_t size);
/* The same bytes, less the BOM that the file may start with. */
struct text input_peek_text(struct input *input, size_t size);
/* Consumes bytes that input_peek() returned. */
void input_skip(struct input *input, size_t size);

/*
 * As many whole lines as fit in INPUT_LINE_LIMIT bytes, without a leading BOM; the last line of the
 * file may lack its newline. Returns 1, 0 at the end, or -1 for a read error or a longer line. A
 * long run of NULs, as a power cut leaves, is not an error and is returned in pieces.
 */
#define INPUT_LINE_LIMIT (256 * KIB)
#define CR_LINES_ADVICE "its lines end in CR alone: convert them with tr '\\r' '\\n'"
int input_take_lines(struct input *input, struct text *lines, struct error *error);
/* Likewise, for a reader that also splits at CR, so that such a file need not be refused. */
int input_take_cr_or_lf_lines(struct input *input, struct text *lines, struct error *error);

/* The reason given when a second file was appended to a binary file. */
#define JOINED_FILES                                                                               \
	"another file follows the end of this one, and was left out; keep the two apart"
/* Whether `magic` comes next. A pipe that stays open and silent is not waited for. */
bool input_goes_on_with(struct input *input, const char *magic);

/* Returns -1 if a read has failed. */
int input_check(const struct input *input, struct error *error);

/* Copies a pipe to a temporary file, for the three calls below. Call it before any skip. */
int input_make_seekable(struct input *input, struct error *error);
uint64_t input_size(const struct input *input);
/* Returns how many bytes were there. */
size_t input_read_at(struct input *input, uint64_t offset, void *data, size_t size);
void input_rewind(struct input *input);

/* Bytes read so far; with input_size(), which is 0 for a pipe, this gives progress. */
uint64_t input_bytes_read(const struct input *input);
