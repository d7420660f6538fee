/*
 * The source "files": series from the text of sysfs, procfs and debugfs, by board files' rules.
 *
 * The layout of "files/2" is a count of files and their paths, then gauges to the end. A gauge is
 * its rule's JSON, the reason why it is not read (or nothing), its instance number, a count of
 * files and their numbers, and a count of fields with their names and values. A packet is a run of
 * readings: a file's number, an errno, the reading's age in microseconds, and the file's text.
 * Numbers are u32, and strings are a u32 length and bytes. A READ_ code may stand in place of the
 * errno; "files/1" differs only in having none.
 */
#pragma once

#include "dialect/board_files.h"
#include "dialect/pattern.h"
#include "source/source.h"

#define FILES_ENCODING "files/2"
#define FILES_ENCODING_1 "files/1"
#define FILE_SIZE_LIMIT (256 * KIB)
#define NO_FILE UINT32_MAX

/* These lie above every errno. */
enum {
	READ_ASLEEP = 4096, /* not read, since its device is suspended */
	READ_RESTING,	    /* not read, so that its device may fall asleep */
	READ_CUT,	    /* only the lines within the size limit follow */
};

enum { MAX_GAUGES = 2048, GAUGE_MAX_FILES = 1 + RULE_MAX_COMPANIONS };

/* A rule, applied to one file that its path matched. */
struct gauge {
	const struct file_rule *rule;
	const char *name;
	const char *engine;
	const char *key;   /* see series_rule_key() */
	unsigned instance; /* the number of earlier gauges that would have the same series */
	/* Its own, then the rule's companions, of which absent ones are NULL. */
	const char *paths[GAUGE_MAX_FILES];
	const char *status_path; /* its device's power/runtime_status, or NULL */
	struct fields fields;
	const struct item *gator; /* the counter that it stands for, or NULL */
	const char *reason;	  /* why it cannot be read */
	const char *remedy;	  /* or NULL */
};

/* Start from { 0 }. */
struct gauges {
	struct gauge *list; /* stb_ds array */
	struct arena arena;
};

/* What to look for. Once loaded, it needs no catalog, so any thread may use it. Start from { 0 }.
 */
struct rulebook {
	const struct file_rule **rules; /* stb_ds array, in order of rank */
	struct gauge *counters;		/* stb_ds array of gator's */
};

int rulebook_load(const struct context *context, struct rulebook *rulebook, struct error *error);
void rulebook_free(struct rulebook *rulebook);
/* Globs for every file that it may find, as an array for paths_free(). */
char **rulebook_globs(const struct rulebook *rulebook);

/* All that the rulebook finds on this board. Reads no file that is sampled. */
int gauges_find(const struct rulebook *rulebook, const struct root *root, struct gauges *gauges,
		struct error *error);
/* Gives each gauge that was found before its old instance. Returns whether any is new. */
bool gauges_succeed(struct gauges *gauges, const struct gauges *before);
void gauges_free(struct gauges *gauges);
/* A path that may be relative to the gauge's own, and may use its fields; NULL if none exists. */
const char *gauge_resolve(struct gauges *gauges, const struct gauge *gauge, const struct root *root,
			  const char *pattern);
/* The reason and the remedy in one. */
const char *gauge_explanation(struct gauges *gauges, const struct gauge *gauge);

struct settings;

/*
 * Sets the reason of a gauge that must not or cannot be read. `named` says that the user asked for
 * it by name. With `settings`, switches that are off are turned on.
 */
void gauge_admit(struct gauges *gauges, struct gauge *gauge, const struct root *root, bool named,
		 struct settings *settings);
void gauge_explain_absence(struct gauges *gauges, struct gauge *gauge, const struct root *root);

int files_collect(const struct context *context, struct selection *selection,
		  struct collector **collector, struct error *error);
struct decoder *files_decode(const struct context *context, const struct stream *stream,
			     const struct outlet *outlet, struct error *error);
