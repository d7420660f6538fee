/* Complaints, on standard error. */
#pragma once

#include "base/util.h"

/* As "socscope: ...", with text from inputs made visible. */
void complain(const char *format, ...) PRINTF_LIKE(1);
