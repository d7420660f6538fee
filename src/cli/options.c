/* The command line: options in tables, from which --help is made too. */
#include <getopt.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cli/command.h"
#include "cli/suffixes.h"
#include "dialect/dialect.h"

#define MIN_PERIOD_NS (100 * NS_PER_US)
#define MIN_SIZE 4000 /* so that 4kB will do */

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 28 };

int parse_flag(void *target, const char *argument, struct error *error)
{
	*(bool *)target = true;
	return 0;
}

int parse_string(void *target, const char *argument, struct error *error)
{
	*(const char **)target = argument;
	return 0;
}

int parse_list(void *target, const char *argument, struct error *error)
{
	arrput(*(const char ***)target, argument);
	return 0;
}

/* A bare number counts `bare_unit_ns`, or is refused if that is 0. */
static int parse_length(int64_t *ns, const char *argument, int64_t bare_unit_ns, int64_t least_ns,
			struct error *error)
{
	bool valid = parse_duration(text_of(argument), bare_unit_ns, ns);

	if (!valid && parse_duration(text_of(argument), 1, ns) && !bare_unit_ns)
		return error_set(error, "'%s' needs a unit, as in %sms or %ss", argument, argument,
				 argument);
	if (!valid || !*ns)
		return error_set(error, "'%s' is not a length of time such as 10ms or 5s",
				 argument);
	if (*ns < least_ns)
		return error_set(error, "'%s' is below the limit of %s", argument,
				 format_duration(least_ns).text);
	return 0;
}

int parse_seconds(void *target, const char *argument, struct error *error)
{
	return parse_length(target, argument, NS_PER_S, 1, error);
}

int parse_time_with_unit(void *target, const char *argument, struct error *error)
{
	return parse_length(target, argument, 0, 1, error);
}

int parse_period(void *target, const char *argument, struct error *error)
{
	return parse_length(target, argument, 0, MIN_PERIOD_NS, error);
}

int parse_interval(void *target, const char *argument, struct error *error)
{
	return parse_length(target, argument, NS_PER_MS, MIN_PERIOD_NS, error);
}

int parse_size(void *target, const char *argument, struct error *error)
{
	double size;

	if (!parse_bytes(text_of(argument), &size) || size < MIN_SIZE || size > 512 * MIB)
		return error_set(error, "'%s' is not a size from 4K to 512M", argument);
	*(size_t *)target = size;
	return 0;
}

int parse_disk_size(void *target, const char *argument, struct error *error)
{
	double size;

	if (!parse_bytes(text_of(argument), &size) || size < MIN_SIZE || size > 1e18)
		return error_set(error, "'%s' is not a size of at least 4K, such as 500M",
				 argument);
	*(uint64_t *)target = size;
	return 0;
}

static int parse_format(void *target, const char *argument, struct error *error)
{
	struct invocation *invocation = target;
	struct text rest = text_of(invocation->command->formats), format;

	invocation->format = argument;
	while (text_take_until(&rest, '|', &format))
		if (text_is(format, argument))
			return 0;
	return error_set(error, "'%s' is not one of %s", argument, invocation->command->formats);
}

static int parse_root(void *target, const char *argument, struct error *error)
{
	struct stat status;

	if (stat(argument, &status) < 0)
		return error_errno(error, "%s", argument);
	if (!S_ISDIR(status.st_mode))
		return error_set(error, "%s is not a directory", argument);
	return parse_string(target, strcmp(argument, "/") == 0 ? "" : argument, error);
}

static int show_help(void *target, const char *argument, struct error *error)
{
	struct invocation *invocation = target;
	const struct command *command = invocation->command;
	struct writer *writer;

	invocation->output_path = NULL;
	invocation->operands = invocation->argv + invocation->argc;
	writer = invocation_output(invocation);
	buffer_printf(&writer->buffer, "Usage: socscope %s [OPTION...]%s%s\n\n%s\nOptions:\n",
		      command->name, *command->operands ? " " : "", command->operands,
		      command->details);
	array_each(option, invocation->options) {
		char letter[] = { '-', option->letter, ',', '\0' }, names[96], lead[96];

		snprintf(names, sizeof(names), "  %3s --%s %s", option->letter ? letter : "",
			 option->name, empty_if_null(option->value));
		snprintf(lead, sizeof(lead), "%-*s ", HELP_COLUMN, names);
		writer_paragraph(writer, lead, option->help);
	}
	buffer_printf(&writer->buffer, "\nExamples:\n%s", command->examples);
	exit(invocation_finish(invocation, STATUS_DONE));
}

void invocation_add_options(struct invocation *invocation, const struct option_spec *options,
			    size_t count)
{
	for (size_t i = 0; i < count; i++)
		arrput(invocation->options, options[i]);
}

static void add_common_options(struct invocation *invocation)
{
	const struct option_spec options[] = {
		{ "format", 'f', "FORMAT", invocation->command->formats, parse_format, invocation },
		{ "output", 'o', "FILE",
		  "write there, in the format of its suffix; - is standard output", parse_string,
		  &invocation->output_path },
		{ "describe", 0, "PATH",
		  "use a description file, or a directory of them; repeatable", parse_list,
		  &invocation->descriptions },
		{ "root", 0, "DIR", "find /sys, /proc and /dev below this directory", parse_root,
		  &invocation->context.root.prefix },
		{ "help", 'h', NULL, "show this help", show_help, invocation },
	};

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}

static _Noreturn void die_unknown_option(const struct invocation *invocation)
{
	const char *typed = invocation->argv[optind - 1];
	struct nearest nearest = { typed + strspn(typed, "-") };

	if (optopt && optopt < FIRST_LONG_CODE)
		die_usage(invocation, "unknown option '-%c'", optopt);
	if (optopt)
		die_usage(invocation, "'%s' takes no value", typed);
	array_each(option, invocation->options)
		nearest_offer(&nearest, option->name);
	if (nearest.best)
		die_usage(invocation, "unknown option '%s'; did you mean --%s?", typed,
			  nearest.best);
	die_usage(invocation, "unknown option '%s'", typed);
}

static void apply_option(struct invocation *invocation, int code)
{
	struct error error;

	if (code == ':')
		die_usage(invocation, "'%s' needs a value", invocation->argv[optind - 1]);
	if (code == '?')
		die_unknown_option(invocation);
	array_each(option, invocation->options)
		if ((code == option->letter ||
		     code - FIRST_LONG_CODE == option - invocation->options) &&
		    option->parse(option->target, optarg, &error) < 0)
			die_usage(invocation, "--%s: %s", option->name, error.text);
}

/* Without -f, `-o run.html` means HTML. */
static void infer_format(struct invocation *invocation)
{
	const struct command *command = invocation->command;
	const char *path = invocation->output_path, *format = path ? format_of_name(path) : NULL;
	struct error ignored;

	if (invocation->format || !format || parse_format(invocation, format, &ignored) == 0)
		return;
	die_usage(invocation,
		  "%s is a name for %s, but %s writes %s%s; rename it, or choose with -f", path,
		  format, command->name, command->formats,
		  strcmp(format, "mcap") == 0 ? " ('record' writes captures)" : "");
}

static void check_standard_input(const struct invocation *invocation)
{
	size_t descriptions = 0, operands = 0;

	array_each(path, invocation->descriptions)
		descriptions += strcmp(*path, "-") == 0;
	for (char **path = invocation->operands; *path && !invocation->stop_at_operand; path++)
		operands += strcmp(*path, "-") == 0;
	if (descriptions && descriptions + operands > 1)
		die_usage(invocation,
			  "standard input can be read only once, but '-' is named twice");
}

void invocation_parse(struct invocation *invocation)
{
	char letters[128] = "+:", *end = letters + 2;
	struct option longs[ARRAY_SIZE(letters) / 2 - 1] = { 0 };
	struct error error;
	int code;

	add_common_options(invocation);
	for (int i = 0; i < arrlen(invocation->options); i++) {
		const struct option_spec *option = &invocation->options[i];

		longs[i] =
			(struct option){ option->name, !!option->value, NULL, FIRST_LONG_CODE + i };
		if (option->letter)
			*end++ = option->letter;
		if (option->letter && option->value)
			*end++ = ':';
	}
	while ((code = getopt_long(invocation->argc, invocation->argv,
				   letters + !invocation->stop_at_operand, longs, NULL)) != -1)
		apply_option(invocation, code);
	infer_format(invocation);
	invocation->operands = invocation->argv + optind;
	invocation->operand_count = invocation->argc - optind;

	check_standard_input(invocation);
	array_each(path, invocation->descriptions)
		if (dialect_load(invocation->context.catalog, *path, &error) < 0)
			exit(fail(&error));
	/* A capture is not opened as results are: see capture_file.h. */
	if (!invocation_format_is(invocation, "mcap"))
		invocation_check_output(invocation);
}

bool invocation_format_is(const struct invocation *invocation, const char *format)
{
	struct text rest = text_of(invocation->format ? invocation->format
						      : invocation->command->formats),
		    chosen = { 0 };

	text_take_until(&rest, '|', &chosen);
	return text_is(chosen, format);
}
