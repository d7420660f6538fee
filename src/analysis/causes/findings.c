#include <stdio.h>

#include "analysis/causes/findings.h"
#include "analysis/causes/incidents.h"
#include "analysis/causes/wording.h"
#include "base/units.h"

enum { MAX_IN_TEXT = 3, MAX_IN_EVIDENCE = 20 };

static const char *list_separator(size_t index, size_t count)
{
	return !index ? "" : index + 1 == count ? " and " : ", ";
}

/* Those of the stream that tells the story, which come first. */
static size_t told_count(const struct group *group)
{
	size_t count = 0;

	array_each(incident, group->incidents)
		count += incident->stream == group->incidents->stream;
	return count;
}

static void put_length(struct buffer *text, int64_t length_ns)
{
	buffer_puts(text, length_ns == TIME_UNKNOWN ? "an unknown time"
						    : format_duration(length_ns).text);
}

static void put_lengths(struct buffer *text, const struct group *group)
{
	size_t count = told_count(group);
	int64_t longest_ns = TIME_UNKNOWN;

	for (size_t i = 0; i < count; i++)
		longest_ns = MAX(longest_ns, group->incidents[i].length_ns);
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
	size_t count = told_count(group);

	if (count > MAX_IN_TEXT)
		buffer_printf(text, "from %s to %s, the worst at %s",
			      format_moment(group->incidents->time_ns).text,
			      format_moment(group->incidents[count - 1].time_ns).text,
			      format_moment(group_worst(group)->time_ns).text);
	for (size_t i = 0; count <= MAX_IN_TEXT && i < count; i++)
		buffer_printf(text, "%s%s", i ? list_separator(i, count) : "at ",
			      format_moment(group->incidents[i].time_ns).text);
}

/* A steady overload is told by the frame, and bursts by the longest. */
static struct formatted cause_length(const struct group *group)
{
	size_t count = told_count(group), steady_count = 0;
	double total_ns = 0, frames = 0;
	struct formatted length = { "" };
	int64_t longest_ns = 0;

	for (size_t i = 0; i < count; i++) {
		const struct blame *blame = &group->incidents[i].blame;

		if (blame->duration_ns == TIME_UNKNOWN ||
		    group->incidents[i].length_ns > CHAIN_MAX_WINDOW_NS)
			return length;
		steady_count += blame->frames > 0;
		total_ns += blame->frames > 0 ? blame->duration_ns : 0;
		frames += blame->frames;
		longest_ns = MAX(longest_ns, blame->duration_ns);
	}
	if (2 * steady_count >= count && frames >= 1)
		snprintf(length.text, sizeof(length.text), " for %s a frame",
			 format_duration(total_ns / frames).text);
	else
		snprintf(length.text, sizeof(length.text), " for %s%s",
			 count > 1					    ? "up to "
			 : chain_cause(&group->worst->chain)->began_earlier ? "at least "
									    : "",
			 format_duration(longest_ns).text);
	return length;
}

static void put_holding(struct buffer *text, const struct cause *supply)
{
	if (supply->held == supply->buffers) {
		buffer_printf(text, " held every buffer (%u)", supply->buffers);
		return;
	}
	if (supply->uncollected == supply->buffers) {
		buffer_printf(text, " left every buffer (%u) uncollected", supply->buffers);
		return;
	}
	buffer_printf(text, " held %u of %u buffers", supply->held, supply->buffers);
	if (supply->held + supply->uncollected == supply->buffers)
		buffer_puts(text, " and left the rest uncollected");
	else if (supply->uncollected)
		buffer_printf(text, " and left %u uncollected", supply->uncollected);
}

/* Ends the first sentence. */
static void put_reason(struct buffer *text, const struct group *group)
{
	const struct chain *chain = &group->worst->chain;
	const struct link *cause = chain_cause(chain);

	if (cause->kind == LINK_DEVICE && chain->count == 1) {
		buffer_puts(text, ", in the driver or the device, which had buffers to fill");
	} else if (chain_loser(chain).tid != PID_UNKNOWN) {
		buffer_puts(text, ", because ");
		put_cause(text, chain, cause_length(group).text);
	} else if (group->supply.kind == CAUSE_NO_BUFFER) {
		buffer_puts(text, ", because the application left the driver no buffer to fill");
	}
	buffer_putc(text, '.');
}

/* Makes a remark of the text, if there is any, and empties it. */
static void remark(struct report *report, struct finding *finding, struct buffer *text)
{
	if (text->size)
		finding_add_remark(report, finding, "%.*s",
				   TEXT_ARGS(text_trim(buffer_text(text))));
	text->size = 0;
}

static void add_evidence(struct finding *finding, const struct group *group,
			 const char *length_name)
{
	struct thread_time total = { 0 };
	size_t listed = 0;

	array_each(incident, group->incidents) {
		if (incident->length_ns != TIME_UNKNOWN && listed++ < MAX_IN_EVIDENCE)
			finding_add_evidence(finding, length_name, incident->length_ns, "ns");
		total.sleeping_ns += incident->thread_time.sleeping_ns;
		total.fence_ns += incident->thread_time.fence_ns;
		total.preempted_ns += incident->thread_time.preempted_ns;
		total.running_ns += incident->thread_time.running_ns;
	}
	if (group->supply.holder.tid != PID_UNKNOWN)
		finding_add_evidence(finding, "thread", group->supply.holder.tid, NULL);
	if (total.sleeping_ns)
		finding_add_evidence(finding, "sleeping", total.sleeping_ns, "ns");
	if (total.fence_ns)
		finding_add_evidence(finding, "fence wait", total.fence_ns, "ns");
	if (total.preempted_ns)
		finding_add_evidence(finding, "preempted", total.preempted_ns, "ns");
	if (total.running_ns)
		finding_add_evidence(finding, "running", total.running_ns, "ns");
}

static void add_chain(struct report *report, struct finding *finding, const struct chain *chain)
{
	struct buffer text = { 0 };

	memcpy(arraddnptr(finding->chain, chain->count), chain->links,
	       chain->count * sizeof(*chain->links));
	finding->chain_begin_ns = chain->begin_ns;
	finding->chain_end_ns = chain->end_ns;
	finding->advice = advice_for(chain);
	if (chain->marked.name) {
		buffer_puts(&text, "At the worst, ");
		put_thread(&text, chain->marked.thread);
		buffer_printf(&text, " spent %s in its span %s.",
			      format_duration(chain->marked.duration_ns).text, chain->marked.name);
	}
	remark(report, finding, &text);
	put_rival(&text, chain);
	remark(report, finding, &text);
	put_runner_up(&text, chain);
	remark(report, finding, &text);
	put_doubt(&text, chain);
	remark(report, finding, &text);
	if (!chain->against_healthy && chain_cause(chain)->kind != LINK_UNKNOWN &&
	    chain_loser(chain).tid != PID_UNKNOWN && chain->frames > 1)
		finding_add_remark(report, finding,
				   "With no healthy frames to compare, this is what took longest.");
	buffer_free(&text);
}

static struct harm harm_of(const struct group *group, const struct incident *incident)
{
	double missing_ns = (incident->frames + 1.0) * incident->stream->period_ns;

	return (struct harm){ incident->stream->stream, incident->time_ns,
			      incident->time_ns +
				      (int64_t)fmin(fmax(missing_ns, MAX(incident->length_ns, 0)),
						    TIME_LIMIT / 2.0),
			      group->supply.kind == CAUSE_NO_BUFFER };
}

/* Takes the text as the first sentence so far, and empties it. */
static struct finding *add_finding(struct report *report, const char *kind,
				   const struct group *group, struct buffer *text)
{
	struct finding *finding;

	put_reason(text, group);
	finding = report_add_finding(report, kind, group_worst(group)->time_ns, "%s",
				     buffer_string(text));
	finding->chain_timeline = group->incidents->stream->stream->subject.timeline;
	array_each(incident, group->incidents) {
		arrput(finding->harms, harm_of(group, incident));
		arrput(finding->instances,
		       ((struct instance){ incident->stream, incident->time_ns, incident->blame }));
	}
	text->size = 0;
	return finding;
}

static void put_holder(struct buffer *text, const struct group *group)
{
	if (!group->supply.buffers)
		return;
	put_thread(text, group->supply.holder);
	put_holding(text, &group->supply);
}

static void put_drops(struct buffer *text, const struct group *group)
{
	const struct report_frame_stream **streams = NULL;

	array_each(incident, group->incidents)
		if (!streams || arrlast(streams) != incident->stream)
			arrput(streams, incident->stream);
	for (size_t i = 0; i < arrlenu(streams); i++) {
		struct stream_words words = stream_words(streams[i]->stream);
		uint64_t frames = group_frames(group, streams[i]);

		buffer_printf(text, "%s%s %s %s %s%s", list_separator(i, arrlenu(streams)),
			      streams[i]->stream->name, words.dropped, format_count(frames).text,
			      words.frame, plural(frames));
	}
	if (arrlen(streams) == 1 && arrlen(group->incidents) > 1)
		buffer_printf(text, " in %s gaps", format_count(arrlen(group->incidents)).text);
	arrfree(streams);
}

static void put_shortage(struct buffer *text, const struct group *group)
{
	const struct cause *supply = &group->supply;

	put_holder(text, group);
	if (!supply->buffers || group_worst(group)->length_ns == TIME_UNKNOWN) {
		buffer_puts(text, supply->buffers ? ", " : "That was ");
	} else {
		buffer_printf(text, ", so the driver had %s to fill for ",
			      supply->held + supply->uncollected == supply->buffers ? "none"
										    : "too few");
		put_lengths(text, group);
		buffer_puts(text, ", ");
	}
	put_times(text, group);
	buffer_putc(text, '.');
}

static void add_gaps_finding(struct report *report, const struct group *group, struct buffer *text)
{
	struct finding *finding;
	bool by_timestamp = false;

	put_drops(text, group);
	finding = add_finding(report, "dropped_frames", group, text);
	put_shortage(text, group);
	remark(report, finding, text);
	add_chain(report, finding, &group->worst->chain);
	array_each(incident, group->incidents)
		by_timestamp |= incident->by_timestamp && incident->stream->stream->buffers;
	if (by_timestamp)
		finding_add_remark(
			report, finding,
			"The count comes from time stamps, as the frames' numbers do not "
			"show it.");
	finding_add_evidence(finding, "dropped", group_frames(group, NULL), "frames");
	finding_add_evidence(finding, "gaps", arrlen(group->incidents), NULL);
	add_evidence(finding, group, "starved");
}

static void add_stalls_finding(struct report *report, const struct group *group,
			       struct buffer *text)
{
	struct finding *finding;
	double total_ns = 0;

	buffer_printf(text, "%s stopped delivering frames ",
		      group->incidents->stream->stream->name);
	put_times(text, group);
	finding = add_finding(report, "stalled_stream", group, text);
	put_holder(text, group);
	buffer_puts(text, text->size ? ". " : "");
	buffer_puts(text, group->over ? "Nothing came for " : "Nothing has come since, for ");
	put_lengths(text, group);
	buffer_putc(text, '.');
	remark(report, finding, text);
	add_chain(report, finding, &group->worst->chain);
	array_each(incident, group->incidents)
		total_ns += incident->length_ns;
	finding_add_evidence(finding, "stalled", total_ns, "ns");
	add_evidence(finding, group, "silence");
}

static void add_missed_finding(struct report *report, const struct group *group,
			       struct buffer *text)
{
	uint64_t frames = group_frames(group, NULL);
	struct finding *finding;

	buffer_printf(text, "%s missed the deadline of %s frame%s",
		      group->incidents->stream->stream->name, format_count(frames).text,
		      plural(frames));
	finding = add_finding(report, "late_frames", group, text);
	buffer_printf(text, "So says the compositor. %s took ", frames == 1 ? "It" : "They");
	put_lengths(text, group);
	buffer_puts(text, ", ");
	put_times(text, group);
	buffer_putc(text, '.');
	remark(report, finding, text);
	add_chain(report, finding, &group->worst->chain);
	finding_add_evidence(finding, "late", frames, "frames");
	add_evidence(finding, group, "latency");
}

static void add_late_finding(struct report *report, const struct group *group, struct buffer *text)
{
	const struct report_frame_stream *stream = group->incidents->stream;
	double deadline_ns = report->deadline_ns ? report->deadline_ns : stream->period_ns;
	uint64_t frames = group_frames(group, NULL);
	struct finding *finding;

	buffer_printf(text, "%s had %s late %s%s", stream->stream->name, format_count(frames).text,
		      stream_words(stream->stream).frame, plural(frames));
	finding = add_finding(report, "late_frames", group, text);
	buffer_printf(text, "%s %s ", frames == 1 ? "It" : "They",
		      stream_is_display(stream->stream) ? "came late by" : "lay ready for");
	put_lengths(text, group);
	buffer_printf(text, ", against a %s of %s, ",
		      report->deadline_ns ? "deadline" : "frame period",
		      format_duration(deadline_ns).text);
	put_times(text, group);
	buffer_putc(text, '.');
	remark(report, finding, text);
	add_chain(report, finding, &group->worst->chain);
	finding_add_evidence(finding, "late", frames, "frames");
	finding_add_evidence(finding, "deadline", deadline_ns, "ns");
	add_evidence(finding, group, "latency");
}

static void add_findings(struct report *report, struct group *groups,
			 void (*add)(struct report *, const struct group *, struct buffer *))
{
	struct buffer text = { 0 };

	array_each(group, groups)
		add(report, group, &text);
	buffer_free(&text);
	groups_free(groups);
}

void findings_of_causes(struct report *report)
{
	add_findings(report, groups_of_gaps(report), add_gaps_finding);
	array_each(stream, report->frame_streams) {
		add_findings(report, groups_of_stalls(stream), add_stalls_finding);
		add_findings(report, groups_of_late_frames(report, stream),
			     stream->stream->judged && !report->deadline_ns ? add_missed_finding
									    : add_late_finding);
	}
}
