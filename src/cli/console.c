/* Where a command's results and complaints go. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/catalog.h"
#include "cli/command.h"

static __attribute__((format(printf, 1, 0))) void vcomplain(const char *format, va_list arguments)
{
	struct buffer line = { 0 };
	char text[2048];

	vsnprintf(text, sizeof(text), format, arguments);
	put_visible(&line, text_of(text));
	fprintf(stderr, "socscope: %s\n", buffer_string(&line));
	buffer_free(&line);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

int fail(const struct error *error)
{
	complain("%s", error->text);
	return STATUS_FAILED;
}

void die_usage(const struct invocation *invocation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	fprintf(stderr, "Try 'socscope %s --help'.\n", invocation->command->name);
	exit(STATUS_USAGE);
}

static bool wants_colour(int fd)
{
	const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");

	return isatty(fd) && !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static void refuse_to_overwrite_operand(const struct invocation *invocation, const char *path)
{
	struct stat output, operand;

	if (stat(path, &output) < 0 || !S_ISREG(output.st_mode))
		return;
	for (size_t i = 0; i < invocation->operand_count; i++)
		if (stat(invocation->operands[i], &operand) == 0 &&
		    operand.st_dev == output.st_dev && operand.st_ino == output.st_ino)
			die_usage(invocation, "%s is both an input and the output", path);
}

struct writer *invocation_output(struct invocation *invocation)
{
	struct writer *writer = &invocation->writer;
	const char *path = invocation->output_path;

	if (writer->fd >= 0)
		return writer;
	writer->fd = STDOUT_FILENO;
	if (path && strcmp(path, "-") != 0) {
		refuse_to_overwrite_operand(invocation, path);
		writer->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	}
	if (writer->fd < 0) {
		complain("cannot write %s: %s", path, strerror(errno));
		exit(STATUS_FAILED);
	}
	writer->colour = wants_colour(writer->fd);
	return writer;
}

int invocation_finish(struct invocation *invocation, int status)
{
	struct writer *writer = &invocation->writer;

	/* A reader that closes the pipe early, as head(1) does, is not a failure. */
	if (writer_flush(writer) < 0 && writer->failure != EPIPE) {
		complain("cannot write %s: %s",
			 writer->fd == STDOUT_FILENO ? "standard output" : invocation->output_path,
			 strerror(writer->failure));
		status = STATUS_FAILED;
	}
	buffer_free(&writer->buffer);
	catalog_free(invocation->context.catalog);
	arrfree(invocation->options);
	arrfree(invocation->descriptions);
	return status;
}
