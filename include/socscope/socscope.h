/*
 * libsocscope: the events and counters of socscope, for your own program. See docs/library.md.
 *
 * A context holds descriptions. A reader, opened in a context, yields the events of files or of the
 * running system. An event has a kind, a name, a time and named fields.
 *
 * A context and all that comes from it belong to one thread at a time. The library never prints or
 * exits, but it aborts when memory runs out. Later versions may add kinds and fields.
 */
#ifndef SOCSCOPE_H
#define SOCSCOPE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct socscope_context;
struct socscope_reader;
struct socscope_event;
struct socscope_field;

/* In place of a time or another integer that is not known. */
#define SOCSCOPE_UNKNOWN INT64_MIN

/* The library's version, such as "0.1.0". */
const char *socscope_version(void);

/* --- Contexts --- */

/*
 * A context that knows the built-in boards. /sys, /proc and /dev are looked for below the directory
 * `root`, or in their usual place if that is NULL. Never fails.
 */
struct socscope_context *socscope_context_new(const char *root);

/* Close its readers first. Accepts NULL. */
void socscope_context_free(struct socscope_context *context);

/*
 * Loads a description file, or a directory of them, as --describe does. Call it while the context
 * has no open reader. Returns 0, or -1.
 */
int socscope_context_describe(struct socscope_context *context, const char *path);

/*
 * Why the latest failed call on this context or one of its readers failed, as one line for people:
 * the file, the place, the cause and the remedy. Valid until the next failure.
 */
const char *socscope_context_error(const struct socscope_context *context);

/* --- Readers --- */

/* Bits, to be joined with |. docs/library.md lists the fields of each kind. */
enum socscope_event_kind {
	SOCSCOPE_EVENT_RECORD = 1 << 0,	 /* a vendor's or the kernel's record, not interpreted */
	SOCSCOPE_EVENT_TASK = 1 << 1,	 /* work on an engine */
	SOCSCOPE_EVENT_SPAN = 1 << 2,	 /* CPU-side activity that took some time */
	SOCSCOPE_EVENT_INSTANT = 1 << 3, /* CPU-side activity at one moment */
	SOCSCOPE_EVENT_SAMPLE = 1 << 4,	 /* one reading of a counter or metric */
	SOCSCOPE_EVENT_FRAME = 1 << 5,	 /* a video frame that an application received */
	SOCSCOPE_EVENT_LOSS = 1 << 6,	 /* data is missing */
	SOCSCOPE_EVENT_NOTE = 1 << 7,	 /* an assumption, or why a source was left out */
	SOCSCOPE_EVENT_COUNTER = 1 << 8, /* a counter summed up, at an interval's end or the last */
};

/*
 * Opens captures, or any other files that `socscope report` reads; "-" is standard input. The
 * reader yields the events of the given `kinds`, and skips the work for the rest. Returns NULL on
 * failure.
 */
struct socscope_reader *socscope_reader_open_files(struct socscope_context *context,
						   const char *const *paths, size_t count,
						   unsigned kinds);

/*
 * Starts to measure the whole system, on a thread of the library's own. `events` and `metrics` are
 * lists as -e and -M take them; with NULL for both, all that is cheap on this board is measured.
 *
 * Counters are read and summed up every `interval_ns`, which is 100000 or more. With 0 they are
 * read ten times a second, and summed up only after socscope_reader_stop(). Data waits in a buffer
 * of 16 MiB until it is asked for; what does not fit is reported as a loss.
 *
 * The first readings have been taken when this returns. Returns NULL on failure.
 */
struct socscope_reader *socscope_reader_open_live(struct socscope_context *context,
						  const char *events, const char *metrics,
						  int64_t interval_ns, unsigned kinds);

/*
 * Waits for the next event. Returns 1 and sets `*event`, 0 at the end, or -1; after 0 or -1 it
 * returns the same again. Damaged input is a loss, not a failure. A signal does not end the wait.
 *
 * An event comes once it is complete, so events are only roughly in order of time. The event, its
 * fields and their strings are valid until the reader is asked again or closed.
 */
int socscope_reader_next(struct socscope_reader *reader, const struct socscope_event **event);

/*
 * Has a live reader take its last readings, after whose events it ends. Does nothing to a reader of
 * files. Safe in a signal handler, and from any thread.
 */
void socscope_reader_stop(struct socscope_reader *reader);

/* Releases the files or devices. Accepts NULL. */
void socscope_reader_close(struct socscope_reader *reader);

/* --- Events --- */

enum socscope_event_kind socscope_event_kind(const struct socscope_event *event);

/* The source that made it, such as "ftrace". */
const char *socscope_event_source(const struct socscope_event *event);

/*
 * The name of the record, engine, span, counter or frame stream; the text of a loss or note. Empty
 * for a record that no description names. Like all text from inputs, it may hold any bytes.
 */
const char *socscope_event_name(const struct socscope_event *event);

/* When it ended, in nanoseconds since the start of its timeline; or SOCSCOPE_UNKNOWN. */
int64_t socscope_event_time_ns(const struct socscope_event *event);

/* Events can be compared in time only if this is equal. Inputs with linked clocks share one. */
unsigned socscope_event_timeline(const struct socscope_event *event);

/* All its fields, as a list. */
const struct socscope_field *socscope_event_fields(const struct socscope_event *event);

/* Its field of that name, or NULL. */
const struct socscope_field *socscope_event_field(const struct socscope_event *event,
						  const char *name);

/* --- Fields: each function takes NULL as a field of unknown value --- */

enum socscope_field_type {
	SOCSCOPE_FIELD_UNKNOWN,
	SOCSCOPE_FIELD_SIGNED,
	SOCSCOPE_FIELD_UNSIGNED,
	SOCSCOPE_FIELD_REAL,
	SOCSCOPE_FIELD_TEXT,
	SOCSCOPE_FIELD_BYTES,
	SOCSCOPE_FIELD_LIST,
};

enum socscope_field_type socscope_field_type(const struct socscope_field *field);

/* Empty for the elements of a plain array. */
const char *socscope_field_name(const struct socscope_field *field);

/* A signed field, or an unsigned one to be cast back to uint64_t. Otherwise SOCSCOPE_UNKNOWN. */
int64_t socscope_field_integer(const struct socscope_field *field);

/* Any number. Otherwise NAN. */
double socscope_field_real(const struct socscope_field *field);

/* Text or bytes, with a NUL added. Otherwise NULL. Their number goes to `size`, if not NULL. */
const char *socscope_field_text(const struct socscope_field *field, size_t *size);

/* An element of a list. NULL past the last, and for other types. */
const struct socscope_field *socscope_field_at(const struct socscope_field *field, size_t index);

#ifdef __cplusplus
}
#endif

#endif
