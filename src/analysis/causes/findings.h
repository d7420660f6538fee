/* Puts gaps, stalls and late frames into words: one finding for each cause. */
#pragma once

#include "analysis/report.h"

void findings_of_causes(struct report *report);
