/* Where a command's results go, and how it fails. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "cli/command.h"

int fail(const struct error *error)
{
	complain("%s", error->text);
	return STATUS_FAILED;
}

void die_usage(const struct invocation *invocation, const char *format, ...)
{
	va_list arguments;
	char text[2048];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	complain("%s", text);
	fprintf(stderr, "Try 'socscope %s --help'.\n", invocation->command->name);
	exit(STATUS_USAGE);
}

static bool wants_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fd) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static int stat_operand(const char *path, int standard, struct stat *status)
{
	return strcmp(path, "-") == 0 ? fstat(standard, status) : stat(path, status);
}

static bool is_at(const char *input, const struct stat *output)
{
	struct stat status;

	return stat_operand(input, STDIN_FILENO, &status) == 0 && is_same_file(&status, output);
}

void invocation_protect_inputs(const struct invocation *invocation, const char *path)
{
	const char **described = catalog_files(invocation->context.catalog);
	bool standard = strcmp(path, "-") == 0, is_input;
	struct stat output;

	/* A COMMAND may well be told of the log that standard output is added to. */
	if (stat_operand(path, STDOUT_FILENO, &output) < 0 || !S_ISREG(output.st_mode) ||
	    !output.st_size || (standard && invocation->stop_at_operand))
		return;
	is_input = is_at("-", &output);
	for (char **operand = invocation->operands; *operand; operand++)
		is_input |= is_at(*operand, &output);
	array_each(description, described)
		is_input |= is_at(*description, &output);
	if (is_input)
		die_usage(invocation, "%s is both an input and the output; name another file",
			  standard ? "the file behind standard output" : path);
}

static const char *path_of(const struct invocation *invocation)
{
	return invocation->output_path ? invocation->output_path : "-";
}

void invocation_check_output(struct invocation *invocation)
{
	struct error error;

	invocation_protect_inputs(invocation, path_of(invocation));
	if (!invocation->output.name &&
	    output_file_check(&invocation->output, path_of(invocation), OUTPUT_RESULT, &error) < 0)
		exit(fail(&error));
}

static int publish(struct invocation *invocation)
{
	struct error error;

	if (output_file_publish(&invocation->output, &error) == 0)
		return 0;
	fail(&error);
	return ECANCELED;
}

static int on_first_bytes(struct writer *writer)
{
	struct invocation *invocation = container_of(writer, struct invocation, writer);
	const struct output_file *output = &invocation->output;

	return output->live || output->way == OUTPUT_IN_PLACE ? publish(invocation) : 0;
}

struct writer *invocation_output(struct invocation *invocation)
{
	struct writer *writer = &invocation->writer;
	struct error error;

	if (writer->fd >= 0)
		return writer;
	/* By now the command may have loaded more descriptions. */
	invocation_check_output(invocation);
	if (output_file_open(&invocation->output, &error) < 0)
		exit(fail(&error));
	writer->fd = invocation->output.fd;
	writer->colour = wants_colour(writer->fd);
	writer->begin = on_first_bytes;
	return writer;
}

struct writer *invocation_live_output(struct invocation *invocation)
{
	invocation->output.live = true;
	return invocation_output(invocation);
}

static bool is_worth_keeping(const struct invocation *invocation, int status)
{
	const struct writer *writer = &invocation->writer;

	if (writer->fd < 0 || writer->failure)
		return false;
	if (writer->begin) /* nothing was written */
		return status == STATUS_DONE;
	return !invocation->incomplete || !output_file_replaces(&invocation->output);
}

int invocation_finish(struct invocation *invocation, int status)
{
	struct writer *writer = &invocation->writer;
	const char *name = invocation->output.name;
	int failure;

	writer_flush(writer);
	if (is_worth_keeping(invocation, status))
		writer->failure = publish(invocation);
	failure = output_file_close(&invocation->output);
	if (writer->failure)
		failure = writer->failure;
	/* A reader that closes the pipe early, as head(1) does, is not a failure. */
	if (failure && failure != EPIPE) {
		if (failure != ECANCELED) /* which publish() has explained */
			complain("cannot write %s: %s", name, strerror(failure));
		status = STATUS_FAILED;
	}
	buffer_free(&writer->buffer);
	catalog_free(invocation->context.catalog);
	arrfree(invocation->options);
	arrfree(invocation->descriptions);
	return status;
}
