/*
 * KERNEL_LOG_LINES has no layout. A packet is the message of one line that told of a fault; an
 * empty one only marks where the log begins or ends. No other line is ever kept.
 */
#pragma once

#include "source/source.h"

#define KERNEL_LOG_NAME "kernel_log"
#define KERNEL_LOG_LINES "kernel_log.lines/1"

bool kernel_log_recognise(struct text head, bool whole);
struct importer *kernel_log_import(const struct context *context, struct input *input,
				   struct error *error);
void kernel_log_probe(const struct context *context, struct probe *probe);
int kernel_log_collect(const struct context *context, struct selection *selection,
		       struct collector **collector, struct error *error);
