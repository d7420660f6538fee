/*
 * A file or pipe that the user named, read through one buffer so that readers need not copy. If it
 * is packed with gzip or zstd, or by atrace -z, readers see what it unpacks to.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct input;

/* "-" is standard input. Waits for the first bytes. */
struct input *input_open(const char *path, struct error *error);
/* For a file that lay inside another. It keeps a copy, in a temporary file. */
struct input *input_of_text(const char *name, struct text text, struct error *error);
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
/* How many have been consumed. */
uint64_t input_position(const struct input *input);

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
/* Why a packed file ended early, or NULL. The merge tells it as a loss, so importers need not. */
const char *input_damage(const struct input *input);

/*
 * Copies a pipe, or what a file unpacks to, to a temporary file, for the calls below. Call it
 * before any skip.
 */
int input_make_seekable(struct input *input, struct error *error);
bool input_is_seekable(const struct input *input);
uint64_t input_size(const struct input *input);
/* Returns how many bytes were there. */
size_t input_read_at(struct input *input, uint64_t offset, void *data, size_t size);
void input_rewind(struct input *input);
void input_seek(struct input *input, uint64_t position);
/* Likewise, for input_rewind() alone, for which a packed file needs no copy. */
int input_make_repeatable(struct input *input, struct error *error);

/* For progress: the bytes read so far of the file as it is stored, and its size, or 0 for a pipe.
 */
uint64_t input_bytes_read(const struct input *input);
uint64_t input_stored_size(const struct input *input);
