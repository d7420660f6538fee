#include "analysis/report.h"

void report_frame_stream_free(struct report_frame_stream *stream)
{
	arrfree(stream->late);
	arrfree(stream->gaps);
	arrfree(stream->stalls);
	arrfree(stream->rate_changes);
	arrfree(stream->late_chains);
	arrfree(stream->gap_chains);
	arrfree(stream->stall_chains);
	arrfree(stream->links);
}

static void free_engines(struct report_engine *engines)
{
	array_each(engine, engines) {
		arrfree(engine->phases);
		arrfree(engine->processes);
		arrfree(engine->waits_on);
	}
	arrfree(engines);
}

void report_free(struct report *report)
{
	if (!report)
		return;
	array_each(load, report->loads) {
		arrfree(load->queues);
		arrfree(load->cores);
		arrfree(load->processes);
	}
	free_engines(report->engines);
	free_engines(report->wholes);
	array_each(path, report->paths)
		arrfree(path->stages);
	array_each(stream, report->frame_streams)
		report_frame_stream_free(stream);
	array_each(finding, report->findings) {
		arrfree(finding->evidence);
		arrfree(finding->chain);
		arrfree(finding->harms);
		arrfree(finding->instances);
		arrfree(finding->remarks);
	}
	array_each(bound, report->bounds)
		report_bound_free(bound);
	arrfree(report->bounds);
	arrfree(report->inputs);
	arrfree(report->kinds);
	arrfree(report->loads);
	arrfree(report->paths);
	arrfree(report->spans);
	arrfree(report->counters);
	arrfree(report->masters);
	arrfree(report->frame_streams);
	arrfree(report->threads);
	arrfree(report->cpus);
	array_each(profile, report->profiles) {
		arrfree(profile->functions);
		arrfree(profile->objects);
		arrfree(profile->threads);
		arrfree(profile->thread_names);
	}
	arrfree(report->profiles);
	arrfree(report->findings);
	arrfree(report->losses);
	arrfree(report->notes);
	arena_free(&report->arena);
	free(report);
}

void report_add_loss(struct report *report, const char *source, uint64_t records,
		     const char *format, ...)
{
	struct report_loss loss = { .source = source, .records = records };
	va_list arguments;

	va_start(arguments, format);
	loss.reason = arena_vprintf(&report->arena, format, arguments);
	va_end(arguments);
	arrput(report->losses, loss);
}

void report_add_note(struct report *report, const char *source, const char *format, ...)
{
	struct report_note note = { source };
	va_list arguments;

	va_start(arguments, format);
	note.text = arena_vprintf(&report->arena, format, arguments);
	va_end(arguments);
	arrput(report->notes, note);
}

struct finding *report_add_finding(struct report *report, const char *kind, int64_t time_ns,
				   const char *format, ...)
{
	struct finding finding = { .kind = kind, .time_ns = time_ns };
	va_list arguments;

	va_start(arguments, format);
	finding.text = arena_vprintf(&report->arena, format, arguments);
	va_end(arguments);
	arrput(report->findings, finding);
	return &arrlast(report->findings);
}

void finding_add_evidence(struct finding *finding, const char *name, double value, const char *unit)
{
	arrput(finding->evidence, ((struct evidence){ name, value, unit }));
}

void finding_add_remark(struct report *report, struct finding *finding, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	arrput(finding->remarks, arena_vprintf(&report->arena, format, arguments));
	va_end(arguments);
}
