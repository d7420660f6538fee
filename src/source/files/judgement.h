/* Decides what one row of a reading says: a figure, or why there is none. */
#pragma once

#include "source/files/meter_state.h"

#define RESTING "not read for a while, so that the idle device could fall asleep"

enum { QUOTE_SIZE = 60, NUMBER_SIZE = 32 };

/* One series of a meter: a core, a queue, or the whole file. */
struct row {
	char *key;
	const struct series *series;
	uint64_t round;
	/* The reading that the next one is compared with. */
	bool has_base;
	int64_t base_ns;
	int64_t base_read_ns;
	double totals[RULE_MAX_TOTALS];
};

/* One row's reading on its way to becoming a sample. */
struct judgement {
	struct meter *meter;
	struct row *row;
	struct fields *fields;
	struct text text;
	int64_t time_ns;
	struct sample sample;
	char reason[512];
	char numbers[RULE_MAX_TOTALS + 1][NUMBER_SIZE];
};

struct quote {
	char text[QUOTE_SIZE + sizeof("...")];
};

/* On one line, with runs of blanks as one. */
struct quote quote_reading(struct text text);

/* Fills in the sample. */
void judge_row(struct judgement *judgement);
/* These give the sample its reason and return false, so that a check that fails is one statement.
 */
bool judge_unknown(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2);
bool judge_unusable(struct judgement *judgement, const struct metered_file *file);
/* Likewise if the fields hold one of the rule's placeholders; else true. */
bool judge_real(struct judgement *judgement);
