/*
 * The one way to a file that the user named for output. Check it before any work, open it, write to
 * `fd`, and publish it once there is something to keep. Until then, an earlier file is untouched.
 */
#pragma once

#include "cli/place.h"

enum output_kind {
	OUTPUT_RESULT,	    /* replaces no capture or trace, and keeps a log as FILE.old */
	OUTPUT_BUNDLE,	    /* likewise, and is private */
	OUTPUT_CAPTURE,	    /* is private and locked, and keeps any earlier file as FILE.old */
	OUTPUT_NEW_CAPTURE, /* likewise, but leaves an earlier file where it is */
};

enum output_way {
	OUTPUT_STANDARD, /* standard output, by any name */
	OUTPUT_STREAM,	 /* a device, a pipe or an inherited descriptor */
	OUTPUT_STAGED,	 /* a new file, which gets its name when it is published */
	OUTPUT_IN_PLACE, /* the file of that name, which is emptied when it is published */
};

struct output_file {
	const char *name; /* for messages; NULL until it is checked */
	enum output_kind kind;
	enum output_way way;
	/* Set before opening if others may follow the file by its name as it grows. */
	bool live;
	int fd;

	struct place place;
	int claim;	    /* the earlier file, locked against other recorders; or -1 */
	char temporary[32]; /* a staged file's name, if it has one */
	bool created;	    /* in place, so it goes again unless it is published */
	bool keeps_earlier;
	bool published;
};

/* Returned, with the error set, for a name that is being written or must not be replaced. */
enum { OUTPUT_TAKEN = -2 };

/* "-" is standard output. Leaves no trace. Call output_file_close() after a failure too. */
int output_file_check(struct output_file *file, const char *path, enum output_kind kind,
		      struct error *error);
int output_file_open(struct output_file *file, struct error *error);
/* Does nothing the second time. A file in place must not have been written yet. */
int output_file_publish(struct output_file *file, struct error *error);
/* Discards what was not published. Returns 0, or the errno of a write that failed late. */
int output_file_close(struct output_file *file);

/* Whether publishing would take the name from a file that holds something. */
static inline bool output_file_replaces(const struct output_file *file)
{
	return file->way >= OUTPUT_STAGED && file->place.exists && file->place.status.st_size;
}
