/* Losses and notes, with repeats folded. Start from { 0 }. */
#pragma once

#include "analysis/report.h"

struct remarks {
	struct report_loss *losses;
	struct report_note *notes;
};

void remarks_add(struct remarks *remarks, const struct event *event);
void remarks_report(const struct remarks *remarks, struct report *report);
/* Forgets the losses. Notes hold for every period. */
void remarks_restart(struct remarks *remarks);
void remarks_free(struct remarks *remarks);
