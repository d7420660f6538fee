/* Files in TMPDIR that have no name, and so vanish when they are closed. */
#pragma once

#include "base/error.h"

/* Returns -1 with errno set. */
int temporary_open(void);
/* "cannot ACTION in /tmp", with errno's text and the remedy. Returns -1. */
int temporary_failed(struct error *error, const char *action);
