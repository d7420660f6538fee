/*
 * Sorts any number of records by time, in flat memory: what does not fit waits in a temporary file.
 * Put them all, then take them. Those of equal time keep their order.
 */
#pragma once

#include "base/error.h"
#include "base/text.h"

#define SPOOL_MAX_RECORD (4 * MIB)

struct spool;

struct spool *spool_new(void);
void spool_free(struct spool *spool);

/* Fails if the temporary file does, or past a limit. The error lacks the input's name. */
int spool_put(struct spool *spool, int64_t time_ns, struct text record, struct error *error);
/* Returns 1 with a record that is valid until the next call, 0 at the end, or -1. */
int spool_next(struct spool *spool, int64_t *time_ns, struct text *record, struct error *error);
