#include "analysis/analysis.h"
#include "analysis/bounds.h"
#include "analysis/clock_remarks.h"
#include "analysis/coincidences.h"
#include "analysis/contents.h"
#include "analysis/counters.h"
#include "analysis/critical_paths.h"
#include "analysis/engines.h"
#include "analysis/faults.h"
#include "analysis/findings.h"
#include "analysis/frames.h"
#include "analysis/loads.h"
#include "analysis/processes.h"
#include "analysis/profile.h"
#include "analysis/remarks.h"
#include "analysis/spans.h"
#include "analysis/threads.h"
#include "analysis/traffic.h"
#include "analysis/upstream.h"

struct analysis {
	struct consumer consumer;
	const struct pipeline *pipeline;
	struct period period;
	struct processes processes;
	struct engines engines;
	struct critical_paths paths;
	struct spans spans;
	struct counters counters;
	struct coincidences coincidences;
	struct clock_history clocks;
	struct faults faults;
	struct frames frames;
	struct threads threads;
	struct profile profile;
	struct remarks remarks;
	struct contents contents;
	uint64_t instants;
};

static void consume(struct consumer *consumer, const struct event *event)
{
	struct analysis *analysis = container_of(consumer, struct analysis, consumer);
	struct process_identity process;

	switch (event->kind) {
	case EVENT_TASK:
		process = processes_identify(&analysis->processes, event);
		engines_add(&analysis->engines, event->task, process, &analysis->period);
		critical_paths_add(&analysis->paths, event->task, &analysis->period);
		break;
	case EVENT_SPAN:
		process = processes_identify(&analysis->processes, event);
		spans_add(&analysis->spans, event, process);
		break;
	case EVENT_SAMPLE:
		counters_add(&analysis->counters, event, &analysis->period);
		coincidences_add(&analysis->coincidences, event);
		clock_history_add(&analysis->clocks, event);
		faults_add(&analysis->faults, event);
		break;
	case EVENT_INSTANT:
		analysis->instants += !event->span.fault;
		faults_add(&analysis->faults, event);
		break;
	case EVENT_FRAME:
		frames_add(&analysis->frames, event, &analysis->period);
		break;
	case EVENT_STALL:
		frames_add_stall(&analysis->frames, event);
		break;
	case EVENT_THREAD:
		threads_add(&analysis->threads, event, &analysis->period);
		break;
	case EVENT_STACK:
		profile_add(&analysis->profile, event);
		break;
	case EVENT_TALLY:
		contents_add(&analysis->contents, event);
		break;
	default:
		remarks_add(&analysis->remarks, event);
		break;
	}
}

struct analysis *analysis_of_kinds(struct pipeline *pipeline, int64_t deadline_ns, unsigned kinds)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->consumer.kinds = kinds & (EVENT_TASK | EVENT_SPAN | EVENT_INSTANT | EVENT_SAMPLE |
					    EVENT_FRAME | EVENT_STALL | EVENT_THREAD | EVENT_STACK |
					    EVENT_LOSS | EVENT_NOTE | EVENT_TALLY);
	analysis->consumer.needs_no_causes = !(kinds & EVENT_THREAD);
	analysis->consumer.consume = consume;
	analysis->pipeline = pipeline;
	analysis->period = (struct period){ *pipeline_filter(pipeline), 0, deadline_ns };
	pipeline_subscribe(pipeline, &analysis->consumer);
	return analysis;
}

struct analysis *analysis_new(struct pipeline *pipeline, int64_t deadline_ns)
{
	return analysis_of_kinds(pipeline, deadline_ns, ~0U);
}

void analysis_free(struct analysis *analysis)
{
	if (!analysis)
		return;
	processes_free(&analysis->processes);
	engines_free(&analysis->engines);
	critical_paths_free(&analysis->paths);
	spans_free(&analysis->spans);
	coincidences_free(&analysis->coincidences);
	clock_history_free(&analysis->clocks);
	counters_free(&analysis->counters);
	faults_free(&analysis->faults);
	frames_free(&analysis->frames);
	threads_restart(&analysis->threads);
	profile_restart(&analysis->profile);
	contents_free(&analysis->contents);
	remarks_free(&analysis->remarks);
	free(analysis);
}

static void list_inputs(const struct analysis *analysis, const struct timeline *first,
			struct report *report)
{
	struct pipeline_input *inputs = pipeline_inputs(analysis->pipeline);

	array_each(input, inputs) {
		bool timed = input->timeline && input->timeline->start_ns != TIME_UNKNOWN;
		struct report_input listed = {
			input->name, input->source, !timed || input->timeline == first,
			timed ? period_length(&analysis->period, input->timeline) : TIME_UNKNOWN
		};

		arrput(report->inputs, listed);
		report->duration_ns = MAX(report->duration_ns, listed.duration_ns);
	}
	arrfree(inputs);
}

struct report *analysis_report(struct analysis *analysis)
{
	const struct timeline *first = pipeline_timeline(analysis->pipeline);
	const struct period *period = &analysis->period;
	struct report *report = xcalloc(1, sizeof(*report));

	report->clock = first ? first->clock : NULL;
	report->start_ns = first ? first->start_ns : TIME_UNKNOWN;
	report->from_ns = period_begin(period);
	report->deadline_ns = period->deadline_ns;
	report->filtered = period->filter.from_ns > 0 || period->filter.pid != PID_UNKNOWN ||
			   (first && period->filter.to_ns < first->end_ns);
	report->instants = analysis->instants;
	list_inputs(analysis, first, report);
	contents_report(&analysis->contents, report);
	remarks_report(&analysis->remarks, report);
	if (first && period->filter.from_ns > 0 && !report->duration_ns)
		report_add_note(report, NULL,
				"--time starts after the end; "
				"it counts from the first event, not from boot");
	engines_report(&analysis->engines, period, report);
	critical_paths_report(&analysis->paths, period, report);
	spans_report(&analysis->spans, report);
	frames_report(&analysis->frames, period, report);
	threads_report(&analysis->threads, period, report);
	profile_report(&analysis->profile, report);
	counters_report(&analysis->counters, period, report);
	loads_report(report);
	traffic_report(report);
	findings_explain(report);
	remark_on_clocks(&analysis->clocks, report);
	upstream_remark(report);
	faults_report(&analysis->faults, report);
	coincidences_report(&analysis->coincidences, report);
	bounds_report(pipeline_catalog(analysis->pipeline), report);
	findings_rank(report);
	return report;
}

void analysis_restart(struct analysis *analysis)
{
	const struct timeline *first = pipeline_timeline(analysis->pipeline);

	analysis->period.restart_ns = first ? first->end_ns : 0;
	analysis->instants = 0;
	engines_restart(&analysis->engines);
	critical_paths_restart(&analysis->paths);
	spans_free(&analysis->spans);
	coincidences_restart(&analysis->coincidences);
	counters_restart(&analysis->counters);
	faults_restart(&analysis->faults);
	frames_restart(&analysis->frames);
	threads_restart(&analysis->threads);
	profile_restart(&analysis->profile);
	remarks_restart(&analysis->remarks);
}
