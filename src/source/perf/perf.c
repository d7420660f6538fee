/* Counters that the kernel offers through perf_event_open. */
#include "source/counting/counts.h"
#include "source/perf/collector.h"
#include "source/perf/resolver.h"
#include "source/perf/survey.h"

static void probe_perf(const struct context *context, struct probe *probe)
{
	struct error error;
	struct pmus *pmus = pmus_open(context, &error);

	if (pmus)
		survey_probe(pmus, probe);
	else
		probe_set(probe, PROBE_BLOCKED, "%s", error.text);
	pmus_close(pmus);
}

static int survey(const struct context *context, struct error *error)
{
	struct pmus *pmus = pmus_open(context, error);

	if (!pmus)
		return -1;
	survey_add_events(pmus);
	survey_mark(pmus);
	pmus_close(pmus);
	return 0;
}

const struct source perf_source = {
	.name = "perf",
	.summary = "software, CPU and DDR counters, through perf events",
	.validation =
		"against the running kernel's software events, and the real i.MX8MP DDR driver "
		"under emulation with invented traffic",
	.probe = probe_perf,
	.survey = survey,
	.resolver = perf_resolver_new,
	.collect = perf_collect,
	.decode = counts_decode,
};
