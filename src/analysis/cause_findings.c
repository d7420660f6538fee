#include <inttypes.h>

#include "analysis/cause_findings.h"
#include "base/buffer.h"
#include "base/units.h"

enum { MAX_IN_TEXT = 5, MAX_IN_EVIDENCE = 20, MAX_GROUPS = 16 };

enum activity { UNKNOWN, SLEPT, WAITED_FOR_FENCE, PREEMPTED, RAN };

/* A gap, a stall or a late frame. */
struct incident {
	int64_t time_ns;
	int64_t length_ns;
	uint64_t frames;
	bool by_timestamp;
	struct thread_time thread_time;
};

/* The incidents that have one explanation. */
struct group {
	struct cause cause; /* of the first; for late frames, only its holder is set */
	enum activity activity;
	bool over; /* of stalls */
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

static void add_incident(struct group **groups, struct group like, struct incident incident)
{
	like.activity = activity_of(&incident);
	/* Among too many threads, none is named. */
	if (arrlen(*groups) >= MAX_GROUPS)
		like.cause.holder = NO_OWNER;
	array_each(group, *groups) {
		if (group->cause.kind == like.cause.kind &&
		    group->cause.supply == like.cause.supply && group->activity == like.activity &&
		    group->over == like.over && group->cause.holder.tid == like.cause.holder.tid) {
			if (like.cause.held < group->cause.held)
				group->cause = like.cause;
			arrput(group->incidents, incident);
			return;
		}
	}
	arrput(like.incidents, incident);
	arrput(*groups, like);
}

static void free_groups(struct group *groups)
{
	array_each(group, groups)
		arrfree(group->incidents);
	arrfree(groups);
}

static const struct incident *worst_of(const struct group *group)
{
	const struct incident *worst = group->incidents;

	array_each(incident, group->incidents)
		if (incident->frames > worst->frames ||
		    (incident->frames == worst->frames && incident->length_ns > worst->length_ns))
			worst = incident;
	return worst;
}

static uint64_t frames_of(const struct group *group)
{
	uint64_t frames = 0;

	array_each(incident, group->incidents)
		frames += incident->frames;
	return frames;
}

static const char *list_separator(size_t index, size_t count)
{
	return !index ? "" : index + 1 == count ? " and " : ", ";
}

static void put_length(struct buffer *text, int64_t length_ns)
{
	buffer_puts(text, length_ns == TIME_UNKNOWN ? "an unknown time"
						    : format_duration(length_ns).text);
}

static void put_lengths(struct buffer *text, const struct group *group)
{
	size_t count = arrlenu(group->incidents);
	int64_t longest_ns = TIME_UNKNOWN;

	array_each(incident, group->incidents)
		longest_ns = MAX(longest_ns, incident->length_ns);
	if (count > MAX_IN_TEXT || longest_ns == TIME_UNKNOWN) {
		buffer_puts(text, longest_ns == TIME_UNKNOWN ? "" : "up to ");
		put_length(text, longest_ns);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		buffer_puts(text, list_separator(i, count));
		put_length(text, group->incidents[i].length_ns);
	}
}

static void put_times(struct buffer *text, const struct group *group)
{
	size_t count = arrlenu(group->incidents);

	if (count > MAX_IN_TEXT && count != frames_of(group))
		buffer_printf(text, "in %s gaps, ", format_count(count).text);
	else if (count > MAX_IN_TEXT && !text_ends(buffer_text(text), ", "))
		buffer_puts(text, "one at a time, ");
	if (count > MAX_IN_TEXT)
		buffer_printf(text, "the worst at %s",
			      format_moment(worst_of(group)->time_ns).text);
	for (size_t i = 0; count <= MAX_IN_TEXT && i < count; i++)
		buffer_printf(text, "%s%s", i ? list_separator(i, count) : "at ",
			      format_moment(group->incidents[i].time_ns).text);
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

static void put_unknown_activity(struct buffer *text, const struct report *report)
{
	buffer_puts(text,
		    report->threads
			    ? " What the thread was doing is unknown: the trace lacks its "
			      "events of that time."
			    : " To see what the thread was doing, trace sched:sched_switch too.");
}

static void put_holding(struct buffer *text, const struct group *group)
{
	const struct cause *cause = &group->cause;

	put_thread(text, cause->holder);
	if (group->activity != UNKNOWN)
		buffer_printf(text, " %s while it", activity_words[group->activity]);
	if (cause->held == cause->buffers) {
		buffer_printf(text, " held every buffer (%u)", cause->buffers);
		return;
	}
	if (cause->uncollected == cause->buffers) {
		buffer_printf(text, " left every buffer (%u) uncollected", cause->buffers);
		return;
	}
	buffer_printf(text, " held %u of %u buffers", cause->held, cause->buffers);
	if (cause->held + cause->uncollected == cause->buffers)
		buffer_puts(text, " and left the rest uncollected");
	else if (cause->uncollected)
		buffer_printf(text, " and left %u uncollected", cause->uncollected);
}

/* Ends where the times are to follow. */
static void put_reason(struct buffer *text, const struct group *group, bool with_lengths)
{
	const struct cause *cause = &group->cause;

	if (cause->kind == CAUSE_DRIVER) {
		buffer_puts(text, "in the driver or the device, which had buffers to fill, ");
	} else if (cause->buffers) {
		buffer_puts(text, "because ");
		put_holding(text, group);
		if (with_lengths && worst_of(group)->length_ns != TIME_UNKNOWN) {
			buffer_printf(text, ". The driver had %s to fill for ",
				      cause->held + cause->uncollected == cause->buffers
					      ? "none"
					      : "too few");
			put_lengths(text, group);
		}
		buffer_puts(text, ", ");
	} else if (cause->kind == CAUSE_NO_BUFFER) {
		buffer_puts(text, "because the application left the driver no buffer to fill, ");
	}
}

static void put_unknowns(struct buffer *text, const struct report *report,
			 const struct group *group)
{
	if (group->cause.supply == SUPPLY_DOUBTFUL)
		buffer_puts(text,
			    " The cause is unknown: the driver was low on buffers, but that may "
			    "not have been enough to explain it.");
	else if (group->cause.kind == CAUSE_UNKNOWN && report->losses)
		buffer_puts(text,
			    " The cause is unknown: the trace lacks the vb2 events of that time.");
	else if (group->cause.kind == CAUSE_UNKNOWN)
		buffer_puts(text, " The cause is unknown: it takes the vb2 events to tell.");
	else if (group->cause.buffers && group->activity == UNKNOWN)
		put_unknown_activity(text, report);
}

static void add_evidence(struct finding *finding, const struct group *group,
			 const char *length_name)
{
	static const char *const names[] = { [SLEPT] = "sleeping",
					     [WAITED_FOR_FENCE] = "fence wait",
					     [PREEMPTED] = "preempted",
					     [RAN] = "running" };
	size_t listed = 0;

	array_each(incident, group->incidents)
		if (incident->length_ns != TIME_UNKNOWN && listed++ < MAX_IN_EVIDENCE)
			finding_add_evidence(finding, length_name, incident->length_ns, "ns");
	if (group->cause.holder.tid != PID_UNKNOWN)
		finding_add_evidence(finding, "thread", group->cause.holder.tid, NULL);
	for (enum activity activity = SLEPT; activity <= RAN; activity++) {
		double total_ns = 0;

		array_each(incident, group->incidents)
			total_ns += time_spent(incident, activity);
		if (total_ns)
			finding_add_evidence(finding, names[activity], total_ns, "ns");
	}
}

static void add_gaps_finding(struct report *report, const char *stream, const struct group *group)
{
	uint64_t frames = frames_of(group);
	struct buffer text = { 0 };
	struct finding *finding;
	bool by_timestamp = false;

	buffer_printf(&text, "%s dropped %s frame%s ", stream, format_count(frames).text,
		      plural(frames));
	put_reason(&text, group, true);
	put_times(&text, group);
	buffer_putc(&text, '.');
	put_unknowns(&text, report, group);
	array_each(incident, group->incidents)
		by_timestamp |= incident->by_timestamp;
	if (by_timestamp)
		buffer_puts(&text,
			    " The count comes from time stamps, as the frames' numbers do not "
			    "show it.");
	finding = report_add_finding(report, "dropped_frames", worst_of(group)->time_ns, "%s",
				     buffer_string(&text));
	finding_add_evidence(finding, "dropped", frames, "frames");
	finding_add_evidence(finding, "gaps", arrlen(group->incidents), NULL);
	add_evidence(finding, group, "starved");
	buffer_free(&text);
}

static void explain_gaps(struct report *report, const struct report_frame_stream *stream)
{
	struct group *groups = NULL;

	array_each(gap, stream->gaps)
		add_incident(&groups, (struct group){ gap->cause },
			     (struct incident){ gap->time_ns, gap->cause.starved_ns, gap->missing,
						gap->detected_by == GAP_BY_TIMESTAMP,
						gap->cause.holder_time });
	array_each(group, groups)
		add_gaps_finding(report, stream->stream->name, group);
	free_groups(groups);
}

static void add_stalls_finding(struct report *report, const char *stream, const struct group *group)
{
	struct buffer text = { 0 };
	struct finding *finding;
	double total_ns = 0;

	buffer_printf(&text, "%s stopped delivering frames ", stream);
	put_reason(&text, group, false);
	put_times(&text, group);
	buffer_puts(&text, group->over ? ". Nothing came for " : ". Nothing has come since, for ");
	put_lengths(&text, group);
	buffer_putc(&text, '.');
	put_unknowns(&text, report, group);
	finding = report_add_finding(report, "stalled_stream", worst_of(group)->time_ns, "%s",
				     buffer_string(&text));
	array_each(incident, group->incidents)
		total_ns += incident->length_ns;
	finding_add_evidence(finding, "stalled", total_ns, "ns");
	add_evidence(finding, group, "silence");
	buffer_free(&text);
}

static void explain_stalls(struct report *report, const struct report_frame_stream *stream)
{
	struct group *groups = NULL;

	array_each(stall, stream->stalls)
		add_incident(&groups, (struct group){ stall->cause, .over = stall->over },
			     (struct incident){ stall->time_ns, stall->length_ns, 1, false,
						stall->cause.holder_time });
	array_each(group, groups)
		add_stalls_finding(report, stream->stream->name, group);
	free_groups(groups);
}

static void add_late_finding(struct report *report, const struct report_frame_stream *stream,
			     const struct group *group)
{
	double deadline_ns = report->deadline_ns ? report->deadline_ns : stream->period_ns;
	uint64_t frames = frames_of(group);
	struct buffer text = { 0 };
	struct finding *finding;

	buffer_printf(&text, "%s had %s late frame%s because ", stream->stream->name,
		      format_count(frames).text, plural(frames));
	put_thread(&text, group->cause.holder);
	buffer_printf(&text, " %s. %s lay ready for ",
		      group->activity == UNKNOWN ? "was slow to collect"
						 : activity_words[group->activity],
		      frames == 1 ? "It" : "They");
	put_lengths(&text, group);
	buffer_printf(&text, ", against a %s of %s, ",
		      report->deadline_ns ? "deadline" : "frame period",
		      format_duration(deadline_ns).text);
	put_times(&text, group);
	buffer_putc(&text, '.');
	if (group->activity == UNKNOWN)
		put_unknown_activity(&text, report);
	finding = report_add_finding(report, "late_frames", worst_of(group)->time_ns, "%s",
				     buffer_string(&text));
	finding_add_evidence(finding, "late", frames, "frames");
	finding_add_evidence(finding, "deadline", deadline_ns, "ns");
	add_evidence(finding, group, "latency");
	buffer_free(&text);
}

static void explain_late(struct report *report, const struct report_frame_stream *stream)
{
	struct group *groups = NULL;
	size_t next_gap = 0;

	array_each(late, stream->late) {
		int64_t ready_ns = late->time_ns - late->latency_ns;
		const struct report_gap *gap;

		while (next_gap < arrlenu(stream->gaps) &&
		       (stream->gaps[next_gap].time_ns < ready_ns ||
			stream->gaps[next_gap].cause.kind != CAUSE_NO_BUFFER))
			next_gap++;
		gap = next_gap < arrlenu(stream->gaps) ? &stream->gaps[next_gap] : NULL;
		/* Frames that piled up before a gap are part of its story. */
		if (!gap || gap->time_ns > late->time_ns)
			add_incident(&groups, (struct group){ .cause.holder = late->owner },
				     (struct incident){ ready_ns, late->latency_ns, 1, false,
							late->owner_time });
	}
	array_each(group, groups)
		add_late_finding(report, stream, group);
	free_groups(groups);
}

void findings_of_causes(struct report *report, const struct report_frame_stream *stream)
{
	explain_stalls(report, stream);
	explain_gaps(report, stream);
	explain_late(report, stream);
}
