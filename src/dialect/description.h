/* One description file while it is loaded, and what is wrong with it. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"
#include "catalog/catalog.h"

#define DESCRIPTION_SIZE_LIMIT (8 * MIB)

enum severity {
	SEVERITY_WARNING, /* suspect, but usable: only `check` shows it */
	SEVERITY_ERROR,	  /* the description is refused */
};

struct diagnostic {
	const char *path;
	unsigned line;
	enum severity severity;
	const char *text;
};

/* Start from { 0 }. Past the limit, each severity is only counted. */
enum { DIAGNOSTICS_LIMIT = 10000 };

struct diagnostics {
	struct diagnostic *list; /* stb_ds array */
	size_t counts[2];	 /* by severity */
	bool forgiving;		 /* the description is being loaded for use, not checked */
	struct arena arena;
};

/* How far the diagnostics had got before a part of a file was read. */
struct diagnostics_mark {
	size_t listed;
	size_t errors;
};

void diagnose(struct diagnostics *diagnostics, const char *path, unsigned line,
	      enum severity severity, const char *format, ...) PRINTF_LIKE(5);
struct diagnostics_mark diagnostics_mark(const struct diagnostics *diagnostics);
/*
 * For errors that spoil only one part of a file. Returns the first since the mark, with its place,
 * or NULL. If the diagnostics are forgiving, those errors no longer count.
 */
const char *diagnostics_confine(struct diagnostics *diagnostics, struct diagnostics_mark mark,
				struct arena *arena);
/* Frees them. Returns -1, with the first error, if there was one. */
int diagnostics_finish(struct diagnostics *diagnostics, struct error *error);

struct description {
	struct catalog *catalog;
	struct diagnostics *diagnostics;
	const char *path;	/* lives as long as the catalog */
	struct text text;	/* without its BOM */
	bool builtin;		/* from data/: it must not replace what a user's file said */
	const char *named_path; /* the file or directory that the user named, or NULL */
	json_t *json;		/* see json_file.h */
	struct json_place *places;
};

/* A loader reports each problem and goes on, so that `check` shows them all. */
#define error_at(file, line, ...)                                                                  \
	diagnose((file)->diagnostics, (file)->path, line, SEVERITY_ERROR, __VA_ARGS__)
#define warning_at(file, line, ...)                                                                \
	diagnose((file)->diagnostics, (file)->path, line, SEVERITY_WARNING, __VA_ARGS__)

/* Adds the item to the catalog as this file's. A vendor's loader leaves `origin` alone. */
void description_add(struct description *file, unsigned line, struct item *item);
/* Reports a formula that does not compile. `key` names it in the message. */
const struct expression *description_compile(struct description *file, unsigned line,
					     const char *key, const char *formula);
/* What messages call the file at this path. */
const char *description_name(const char *path);
/*
 * Replaces the buffer's contents with a file's, up to the size limit, and points `text` at them,
 * past any BOM. "-" is standard input.
 */
int description_read(const char *path, struct buffer *contents, struct text *text,
		     struct error *error);

/* The real path of the file's directory, which lives as long as the catalog. */
const char *description_folder(const struct description *file);
/* Reports a web page, a patch or UTF-16 text in the place of the file itself. */
bool description_is_wrapped(struct description *file);
/* The line that holds this byte of the text. */
unsigned description_line(const struct description *file, const char *at);

/*
 * Warns unless `name` is among `known`, which are parted by blanks, and suggests the nearest.
 * `what` is "key", "attribute" or the like.
 */
bool description_knows(struct description *file, unsigned line, const char *what, const char *name,
		       const char *known);
/* The place of `word` among `words`, which are parted by blanks, or -1. */
int word_index(const char *words, const char *word);
bool is_c_identifier(const char *name);
