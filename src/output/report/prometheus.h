/*
 * Sums reports up into Prometheus's text format; docs/fleets.md lists the metrics. Gauges come from
 * the latest report, and counters from all of them.
 */
#pragma once

#include "analysis/report.h"
#include "base/buffer.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Over its whole life, since a server keeps every series that it has ever scraped. */
enum { PROMETHEUS_MAX_SERIES = 4096, PROMETHEUS_MAX_PROCESSES = 64 };

struct prometheus;

struct prometheus *prometheus_new(void);
void prometheus_free(struct prometheus *self);
/* Each report must begin where the one before it ended. */
void prometheus_add(struct prometheus *self, const struct report *report);
void prometheus_write(const struct prometheus *self, struct buffer *out);
