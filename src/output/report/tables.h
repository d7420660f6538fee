/* The tables of the text report. Each is left out when it has no rows. */
#pragma once

#include "analysis/report.h"
#include "output/encode/writer.h"

void write_traffic_table(const struct report *report, struct writer *writer);
void write_frame_tables(const struct report *report, struct writer *writer);
/* The first of the engine tables. */
void write_load_table(const struct report *report, struct writer *writer);
void write_engine_tables(const struct report *report, struct writer *writer);
void write_thread_tables(const struct report *report, struct writer *writer);
void write_counter_tables(const struct report *report, struct writer *writer);
/* The last of the counter tables: those without a figure, and why. */
void write_unknown_table(const struct report *report, struct writer *writer);
