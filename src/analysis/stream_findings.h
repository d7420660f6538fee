/* What a stream's frames show by themselves: damage, changes of rate, a count that is unknown. */
#pragma once

#include "analysis/report.h"

void findings_of_stream(struct report *report, const struct report_frame_stream *stream);
