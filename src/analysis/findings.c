#include "analysis/findings.h"
#include "analysis/causes/findings.h"
#include "analysis/stream_findings.h"
#include "base/buffer.h"
#include "base/units.h"

static void add_stage_evidence(struct report *report, struct finding *finding,
			       const struct report_path *path)
{
	array_each(stage, path->stages) {
		finding_add_evidence(
			finding, arena_printf(&report->arena, "%s queue wait", stage->engine->name),
			stage->queue.mean, "ns");
		finding_add_evidence(
			finding, arena_printf(&report->arena, "%s run time", stage->engine->name),
			stage->run.mean, "ns");
	}
}

/* The stage's longest run stands against its median. */
static void blame_stage(struct finding *finding, const struct report_stage *stage)
{
	struct link cause = link_of(LINK_ENGINE, NO_OWNER);

	if (!stage->run.count || stage->worst_ns == TIME_UNKNOWN)
		return;
	cause.resource = stage->engine->name;
	cause.duration_ns = (int64_t)fmin(stage->run.max, TIME_LIMIT / 2.0);
	cause.usual_ns = (int64_t)fmin(stage->run.p50, TIME_LIMIT / 2.0);
	arrput(finding->chain, cause);
	finding->chain_timeline = stage->engine->subject.timeline;
	finding->chain_begin_ns = stage->worst_ns;
	finding->chain_end_ns = stage->worst_ns + cause.duration_ns;
}

static void explain_stage(struct report *report, const struct report_path *path,
			  const struct report_stage *stage)
{
	struct buffer text = { 0 };
	struct finding *finding;

	buffer_printf(&text, "%s makes frames late, %s of %s: ", stage->engine->name,
		      format_count(stage->late).text, format_count(path->count).text);
	if (report->deadline_ns)
		buffer_printf(&text,
			      "the path took up to %s against a deadline of %s, "
			      "and this stage the longest, ",
			      format_duration(path->latency.max).text,
			      format_duration(report->deadline_ns).text);
	else
		buffer_printf(&text, "a frame comes every %s, but it ran longer, ",
			      format_duration(path->period_ns).text);
	buffer_printf(&text, "up to %s (at %s; the mean is %s). The critical path is ",
		      format_duration(stage->run.max).text, format_moment(stage->worst_ns).text,
		      format_duration(stage->run.mean).text);
	array_each(step, path->stages)
		buffer_printf(&text, "%s%s", step == path->stages ? "" : " > ", step->engine->name);
	finding = report_add_finding(report, "slow_stage", stage->worst_ns, "%s.",
				     buffer_string(&text));
	finding_add_evidence(finding, "late", stage->late, "frames");
	finding_add_evidence(finding, "deadline",
			     report->deadline_ns ? report->deadline_ns : path->period_ns, "ns");
	finding_add_evidence(finding, "longest run", stage->run.max, "ns");
	add_stage_evidence(report, finding, path);
	blame_stage(finding, stage);
	buffer_free(&text);
}

/* An engine may lie on several paths; the one where it does most harm speaks for all. */
static bool is_worst_showing(const struct report *report, const struct report_stage *stage)
{
	const struct report_stage *worst = NULL;

	array_each(path, report->paths)
		array_each(other, path->stages)
			if (other->engine == stage->engine && (!worst || other->late > worst->late))
				worst = other;
	return worst == stage;
}

void findings_explain(struct report *report)
{
	findings_of_causes(report);
	array_each(stream, report->frame_streams)
		findings_of_stream(report, stream);
	array_each(path, report->paths)
		array_each(stage, path->stages)
			if (stage->late && is_worst_showing(report, stage))
				explain_stage(report, path, stage);
}

static size_t gravity_of(const struct finding *finding)
{
	static const char *const kinds[] = { "stalled_stream", "dropped_frames", "starved_stream",
					     "damaged_frames", "logged_fault",	 "slow_stage",
					     "late_frames",    "rate_change",	 "coincidence" };
	size_t rank = 0;

	while (rank < ARRAY_SIZE(kinds) && strcmp(kinds[rank], finding->kind) != 0)
		rank++;
	return rank;
}

/* A finding's first piece of evidence is its extent. */
static int gravest_first(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;
	int order = ORDER(gravity_of(a), gravity_of(b));

	if (!order)
		order = ORDER(b->evidence->value, a->evidence->value);
	return order ? order : ORDER(a->time_ns, b->time_ns);
}

void findings_rank(struct report *report)
{
	array_sort(report->findings, gravest_first);
}
