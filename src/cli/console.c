#include <stdarg.h>
#include <stdio.h>

#include "cli/console.h"
#include "output/encode/writer.h"

void complain(const char *format, ...)
{
	struct buffer line = { 0 };
	va_list arguments;
	char text[2048];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	put_visible(&line, text_of(text));
	fprintf(stderr, "socscope: %s\n", buffer_string(&line));
	buffer_free(&line);
}
