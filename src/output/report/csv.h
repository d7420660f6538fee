/* A report as rows of one shape, so that intervals can follow each other under one heading. */
#pragma once

#include "analysis/report.h"
#include "output/encode/writer.h"

#define REPORT_CSV_HEADING                                                                         \
	"time_ns,duration_ns,source,name,labels,kind,value,unit,rate,min,max,ci95,coverage,"       \
	"remark\n"

/* A later report repeats the notes of an earlier one, so the first `known_notes` are left out. */
void report_write_csv(const struct report *report, size_t known_notes, struct writer *writer);
