#include <inttypes.h>

#include "analysis/findings.h"
#include "base/buffer.h"
#include "base/units.h"

enum { MAX_IN_TEXT = 5, MAX_IN_EVIDENCE = 20, MAX_CAUSES = 16 };

enum activity { UNKNOWN, SLEPT, WAITED_FOR_FENCE, PREEMPTED, RAN };

/* A gap or a late frame. */
struct incident {
	int64_t time_ns;
	int64_t length_ns;
	uint64_t frames;
	struct thread_time thread_time;
};

/* The incidents that have one explanation. */
struct cause {
	enum gap_cause gap_cause;
	enum activity activity;
	struct owner owner;
	uint32_t buffers;
	uint32_t held;
	struct incident *incidents;
};

static int64_t time_spent(const struct incident *incident, enum activity activity)
{
	const struct thread_time *time = &incident->thread_time;
	const int64_t parts[] = { [SLEPT] = time->sleeping_ns,
				  [WAITED_FOR_FENCE] = time->fence_ns,
				  [PREEMPTED] = time->preempted_ns,
				  [RAN] = time->running_ns };

	return parts[activity];
}

/* What the thread did most, unless that explains too little. */
static enum activity activity_of(const struct incident *incident)
{
	enum activity most = UNKNOWN;

	for (enum activity activity = SLEPT; activity <= RAN; activity++)
		if (time_spent(incident, activity) >
		    MAX(time_spent(incident, most), incident->length_ns / 4))
			most = activity;
	return most;
}

static void add_incident(struct cause **causes, struct cause like, struct incident incident)
{
	like.activity = activity_of(&incident);
	/* Among too many threads, none is named. */
	if (arrlen(*causes) >= MAX_CAUSES)
		like.owner = NO_OWNER;
	array_each(cause, *causes) {
		if (cause->gap_cause == like.gap_cause && cause->activity == like.activity &&
		    cause->owner.tid == like.owner.tid) {
			cause->held = MIN(cause->held, like.held);
			arrput(cause->incidents, incident);
			return;
		}
	}
	arrput(like.incidents, incident);
	arrput(*causes, like);
}

static void free_causes(struct cause *causes)
{
	array_each(cause, causes)
		arrfree(cause->incidents);
	arrfree(causes);
}

static const struct incident *worst_of(const struct cause *cause)
{
	const struct incident *worst = cause->incidents;

	array_each(incident, cause->incidents)
		if (incident->frames > worst->frames ||
		    (incident->frames == worst->frames && incident->length_ns > worst->length_ns))
			worst = incident;
	return worst;
}

static uint64_t frames_of(const struct cause *cause)
{
	uint64_t frames = 0;

	array_each(incident, cause->incidents)
		frames += incident->frames;
	return frames;
}

static const char *list_separator(size_t index, size_t count)
{
	return !index ? "" : index + 1 == count ? " and " : ", ";
}

static void put_lengths(struct buffer *text, const struct cause *cause)
{
	size_t count = arrlenu(cause->incidents);
	int64_t longest_ns = TIME_UNKNOWN;

	array_each(incident, cause->incidents)
		longest_ns = MAX(longest_ns, incident->length_ns);
	if (count > MAX_IN_TEXT)
		buffer_printf(text, "up to %s", format_duration(longest_ns).text);
	for (size_t i = 0; count <= MAX_IN_TEXT && i < count; i++)
		buffer_printf(text, "%s%s", list_separator(i, count),
			      format_duration(cause->incidents[i].length_ns).text);
}

static void put_times(struct buffer *text, const struct cause *cause)
{
	size_t count = arrlenu(cause->incidents);

	if (count > MAX_IN_TEXT && count != frames_of(cause))
		buffer_printf(text, "in %s gaps, ", format_count(count).text);
	if (count > MAX_IN_TEXT)
		buffer_printf(text, "the worst at %s",
			      format_moment(worst_of(cause)->time_ns).text);
	for (size_t i = 0; count <= MAX_IN_TEXT && i < count; i++)
		buffer_printf(text, "%s%s", i ? list_separator(i, count) : "at ",
			      format_moment(cause->incidents[i].time_ns).text);
}

static void put_thread(struct buffer *text, struct owner owner)
{
	if (owner.tid == PID_UNKNOWN)
		buffer_puts(text, "the application");
	else if (owner.name)
		buffer_printf(text, "%s (%" PRId64 ")", owner.name, owner.tid);
	else
		buffer_printf(text, "thread %" PRId64, owner.tid);
}

static const char *const activity_words[] = {
	[SLEPT] = "slept",
	[WAITED_FOR_FENCE] = "waited on a fence",
	[PREEMPTED] = "was preempted",
	[RAN] = "was busy on the CPU",
};

static const char unknown_activity[] =
	" To see what the thread was doing, trace sched:sched_switch too.";

static void put_starvation(struct buffer *text, const struct cause *cause)
{
	put_thread(text, cause->owner);
	if (cause->activity != UNKNOWN)
		buffer_printf(text, " %s while it", activity_words[cause->activity]);
	if (cause->held == cause->buffers)
		buffer_printf(text, " held every buffer (%u)", cause->buffers);
	else
		buffer_printf(text, " held %u of %u buffers and left the rest uncollected",
			      cause->held, cause->buffers);
	buffer_puts(text, ". The driver had none to fill for ");
	put_lengths(text, cause);
	buffer_puts(text, ", ");
}

static void add_evidence(struct finding *finding, const struct cause *cause,
			 const char *length_name)
{
	static const char *const names[] = { [SLEPT] = "sleeping",
					     [WAITED_FOR_FENCE] = "fence wait",
					     [PREEMPTED] = "preempted",
					     [RAN] = "running" };
	size_t listed = 0;

	array_each(incident, cause->incidents)
		if (incident->length_ns != TIME_UNKNOWN && listed++ < MAX_IN_EVIDENCE)
			finding_add_evidence(finding, length_name, incident->length_ns, "ns");
	if (cause->owner.tid != PID_UNKNOWN)
		finding_add_evidence(finding, "thread", cause->owner.tid, NULL);
	for (enum activity activity = SLEPT; activity <= RAN; activity++) {
		double total_ns = 0;

		array_each(incident, cause->incidents)
			total_ns += time_spent(incident, activity);
		if (total_ns)
			finding_add_evidence(finding, names[activity], total_ns, "ns");
	}
}

static void add_gaps_finding(struct report *report, const char *stream, const struct cause *cause)
{
	uint64_t frames = frames_of(cause);
	struct buffer text = { 0 };
	struct finding *finding;

	buffer_printf(&text, "%s dropped %s frame%s ", stream, format_count(frames).text,
		      plural(frames));
	if (cause->buffers) {
		buffer_puts(&text, "because ");
		put_starvation(&text, cause);
	} else if (cause->gap_cause == GAP_NO_BUFFER) {
		buffer_puts(&text, "because the application left the driver no buffer to fill, ");
	} else if (cause->gap_cause == GAP_DRIVER) {
		buffer_puts(&text, "in the driver or the device, which had buffers to fill, ");
	}
	put_times(&text, cause);
	buffer_putc(&text, '.');
	if (cause->gap_cause == GAP_UNKNOWN)
		buffer_puts(&text, " The cause is unknown: it takes the vb2 events to tell.");
	else if (cause->buffers && cause->activity == UNKNOWN)
		buffer_puts(&text, unknown_activity);
	finding = report_add_finding(report, "dropped_frames", worst_of(cause)->time_ns, "%s",
				     buffer_string(&text));
	finding_add_evidence(finding, "dropped", frames, "frames");
	finding_add_evidence(finding, "gaps", arrlen(cause->incidents), NULL);
	add_evidence(finding, cause, "starved");
	buffer_free(&text);
}

static void explain_gaps(struct report *report, const struct report_frame_stream *stream)
{
	struct cause *causes = NULL;

	array_each(gap, stream->gaps)
		add_incident(
			&causes,
			(struct cause){ gap->cause, .owner = gap->holder, gap->buffers, gap->held },
			(struct incident){ gap->time_ns, gap->starved_ns, gap->missing,
					   gap->holder_time });
	array_each(cause, causes)
		add_gaps_finding(report, stream->stream->name, cause);
	free_causes(causes);
}

static void add_late_finding(struct report *report, const struct report_frame_stream *stream,
			     const struct cause *cause)
{
	double deadline_ns = report->deadline_ns ? report->deadline_ns : stream->period_ns;
	uint64_t frames = frames_of(cause);
	struct buffer text = { 0 };
	struct finding *finding;

	buffer_printf(&text, "%s had %s late frame%s because ", stream->stream->name,
		      format_count(frames).text, plural(frames));
	put_thread(&text, cause->owner);
	buffer_printf(&text, " %s. %s lay ready for ",
		      cause->activity == UNKNOWN ? "was slow to collect"
						 : activity_words[cause->activity],
		      frames == 1 ? "It" : "They");
	put_lengths(&text, cause);
	buffer_printf(&text, ", against a %s of %s, ",
		      report->deadline_ns ? "deadline" : "frame period",
		      format_duration(deadline_ns).text);
	put_times(&text, cause);
	buffer_printf(&text, ".%s", cause->activity == UNKNOWN ? unknown_activity : "");
	finding = report_add_finding(report, "late_frames", worst_of(cause)->time_ns, "%s",
				     buffer_string(&text));
	finding_add_evidence(finding, "late", frames, "frames");
	finding_add_evidence(finding, "deadline", deadline_ns, "ns");
	add_evidence(finding, cause, "latency");
	buffer_free(&text);
}

static void explain_late(struct report *report, const struct report_frame_stream *stream)
{
	struct cause *causes = NULL;
	size_t next_gap = 0;

	array_each(late, stream->late) {
		int64_t ready_ns = late->time_ns - late->latency_ns;
		const struct gap *gap;

		while (next_gap < arrlenu(stream->gaps) &&
		       (stream->gaps[next_gap].time_ns < ready_ns ||
			stream->gaps[next_gap].cause != GAP_NO_BUFFER))
			next_gap++;
		gap = next_gap < arrlenu(stream->gaps) ? &stream->gaps[next_gap] : NULL;
		/* Frames that piled up before a gap are part of its story. */
		if (!gap || gap->time_ns > late->time_ns)
			add_incident(&causes, (struct cause){ .owner = late->owner },
				     (struct incident){ ready_ns, late->latency_ns, 1,
							late->owner_time });
	}
	array_each(cause, causes)
		add_late_finding(report, stream, cause);
	free_causes(causes);
}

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
	array_each(stream, report->frame_streams) {
		explain_gaps(report, stream);
		explain_late(report, stream);
	}
	array_each(path, report->paths)
		array_each(stage, path->stages)
			if (stage->late && is_worst_showing(report, stage))
				explain_stage(report, path, stage);
}

static size_t gravity_of(const struct finding *finding)
{
	static const char *const kinds[] = { "dropped_frames", "slow_stage", "late_frames",
					     "coincidence" };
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
