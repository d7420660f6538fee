/* Why something failed, as one line for people: the file, the place, the cause, the remedy. */
#pragma once

#include "base/util.h"

struct error {
	char text[768];
};

/* Each returns -1, so that a failure is one statement: `return error_set(error, ...)`. */
void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2);
#define error_set(...) (error_format(__VA_ARGS__), error_result())

/* Appends ": " and the text of errno, which it preserves. */
void error_format_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
#define error_errno(...) (error_format_errno(__VA_ARGS__), error_result())

/* Puts the place, and ": ", before a cause that is already set. */
void error_format_place(struct error *error, const char *format, ...) PRINTF_LIKE(2);
#define error_place(...) (error_format_place(__VA_ARGS__), error_result())

/* In the header, so that compilers and analysers can see which path a failure takes. */
static inline int error_result(void)
{
	return -1;
}
