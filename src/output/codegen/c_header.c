#include <ctype.h>

#include "output/codegen/c_header.h"

void put_c_string(struct buffer *out, const char *text)
{
	buffer_putc(out, '"');
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		if (*c < ' ' || *c > '~')
			buffer_printf(out, "\\%03o", *c);
		else if (strchr("\"\\?", *c)) /* "??" would start a trigraph */
			buffer_printf(out, "\\%c", *c);
		else
			buffer_putc(out, *c);
	}
	buffer_putc(out, '"');
}

void put_c_comment(struct buffer *out, const char *text)
{
	char previous = ' ';

	buffer_puts(out, "/* ");
	for (const char *c = text; *c; previous = *c++) {
		/*
		 * Puts a blank inside any pair of characters that would open or close a comment, or
		 * start a trigraph.
		 */
		if ((previous == '*' && *c == '/') || (previous == '/' && *c == '*') ||
		    (previous == '?' && *c == '?'))
			buffer_putc(out, ' ');
		buffer_putc(out, iscntrl((unsigned char)*c) ? ' ' : *c);
	}
	buffer_puts(out, " */");
}

void put_upper_case(struct buffer *out, const char *text)
{
	for (const char *c = text; *c; c++)
		buffer_putc(out, toupper((unsigned char)*c));
}
