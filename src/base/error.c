#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static void append_cause(struct error *error, const char *cause)
{
	size_t used = strlen(error->text);

	if (snprintf(error->text + used, sizeof(error->text) - used, ": %s", cause) < 0)
		error->text[used] = '\0';
}

void error_format(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
}

void error_format_errno(struct error *error, const char *format, ...)
{
	int number = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	append_cause(error, strerror(number));
	errno = number;
}

void error_format_place(struct error *error, const char *format, ...)
{
	struct error cause = *error;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->text, sizeof(error->text), format, arguments);
	va_end(arguments);
	append_cause(error, cause.text);
}
