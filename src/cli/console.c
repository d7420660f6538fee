/* Complaints, on standard error. */
#include <stdarg.h>
#include <stdio.h>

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
