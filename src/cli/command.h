/* What all commands share: their table entry, option parsing, output, and fatal errors. */
#pragma once

#include "cli/console.h"
#include "cli/output_file.h"
#include "output/encode/writer.h"
#include "source/source.h"

enum exit_status { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_OVER_BUDGET };

struct invocation;

struct command {
	const char *name;
	const char *summary;  /* one line for `socscope --help` */
	const char *operands; /* "FILE..." */
	const char *details;  /* paragraphs for its own --help */
	const char *examples;
	const char *formats; /* for -f, the default first: "text|json" */
	/* Adds its options, calls invocation_parse(), and returns the exit status. */
	int (*run)(struct invocation *invocation);
};

/* Each is in the file of its name; main.c lists them. */
extern const struct command top_command;
extern const struct command stat_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command dump_command;
extern const struct command export_command;
extern const struct command diff_command;
extern const struct command list_command;
extern const struct command plan_command;
extern const struct command check_command;
extern const struct command gen_command;
extern const struct command doctor_command;
extern const struct command serve_command;

/* Stores `argument`, which is NULL for an option that takes none, in `target`. */
typedef int option_parser(void *target, const char *argument, struct error *error);

struct option_spec {
	const char *name;
	char letter;	   /* or 0 */
	const char *value; /* its name in --help; NULL if the option takes none */
	const char *help;
	option_parser *parse;
	void *target;
};

option_parser parse_flag;   /* bool */
option_parser parse_string; /* const char * */
option_parser parse_list;   /* an stb_ds array of const char *, for a repeatable option */
/* Each of these four gives int64_t ns, above 0. */
option_parser parse_seconds;	    /* a bare number counts seconds */
option_parser parse_time_with_unit; /* where a bare number might mean seconds or milliseconds */
option_parser parse_period;	    /* likewise, and no shorter than can be sampled */
option_parser parse_interval;  /* as short, but a bare number counts milliseconds, as for perf */
option_parser parse_size;      /* size_t bytes of memory */
option_parser parse_disk_size; /* uint64_t bytes */

struct invocation {
	const struct command *command;
	int argc;
	char **argv;
	struct option_spec *options;
	/* Set before parsing: the first operand starts another program's arguments. */
	bool stop_at_operand;

	/* Valid after invocation_parse(). */
	char **operands; /* NULL-terminated */
	size_t operand_count;
	const char *format;
	const char *output_path; /* or NULL */
	const char **descriptions;
	struct context context; /* its catalog holds what --describe named */
	struct output_file output;
	struct writer writer;
	/* Set if the results broke off, so that they do not replace an earlier file. */
	bool incomplete;
};

void invocation_add_options(struct invocation *invocation, const struct option_spec *options,
			    size_t count);
/* Options that several commands have, so that each is worded once. */
void invocation_add_selection(struct invocation *invocation, struct selection *selection);
void invocation_add_deadline(struct invocation *invocation, int64_t *deadline_ns);
void invocation_add_board(struct invocation *invocation, const char **board);
/*
 * Adds the options that every command has. Exits after --help, on wrong usage, or if the results
 * could not be written.
 */
void invocation_parse(struct invocation *invocation);
bool invocation_format_is(const struct invocation *invocation, const char *format);
/* Exits if writing to `path`, where "-" is standard output, would destroy one of the inputs. */
void invocation_protect_inputs(const struct invocation *invocation, const char *path);
/* Exits unless -o, or standard output, can take the results. */
void invocation_check_output(struct invocation *invocation);
/* Opens it. It is flushed, checked and published when the command returns. */
struct writer *invocation_output(struct invocation *invocation);
/* Likewise, for results that are read as they come: it is published with the first of them. */
struct writer *invocation_live_output(struct invocation *invocation);
/* Returns the exit status, which a failed write turns into STATUS_FAILED. */
int invocation_finish(struct invocation *invocation, int status);

/* Complains, and returns STATUS_FAILED. */
int fail(const struct error *error);
_Noreturn void die_usage(const struct invocation *invocation, const char *format, ...)
	PRINTF_LIKE(2);
