#include "analysis/stream_findings.h"
#include "base/buffer.h"
#include "base/units.h"

enum { MAX_CHANGES_IN_TEXT = 3 };

static void explain_damage(struct report *report, const struct report_frame_stream *stream,
			   const struct report_tally *damage, const char *how, const char *advice)
{
	struct finding *finding;

	if (!damage->count)
		return;
	finding = report_add_finding(report, "damaged_frames", damage->first_ns,
				     "%s delivered %s of %s frames %s, %sat %s. %s",
				     stream->stream->name, format_count(damage->count).text,
				     format_count(stream->frames).text, how,
				     damage->count > 1 ? "the first " : "",
				     format_moment(damage->first_ns).text, advice);
	finding_add_evidence(finding, "damaged", damage->count, "frames");
	arrput(finding->harms,
	       ((struct harm){ stream->stream, damage->first_ns, damage->last_ns }));
}

static struct formatted format_rate(double period_ns)
{
	return format_quantity(NS_PER_S / period_ns, "fps");
}

static void explain_rate(struct report *report, const struct report_frame_stream *stream)
{
	const struct rate_change *first = stream->rate_changes;
	struct buffer text = { 0 };
	struct finding *finding;

	if (!stream->rate_change_count)
		return;
	buffer_printf(&text, "%s changed its rate from %s", stream->stream->name,
		      format_rate(first->from_period_ns).text);
	for (size_t i = 0; i < MIN(arrlenu(first), MAX_CHANGES_IN_TEXT); i++)
		buffer_printf(&text, "%s to %s at %s", i ? ", then" : "",
			      format_rate(first[i].to_period_ns).text,
			      format_moment(first[i].time_ns).text);
	if (stream->rate_change_count > MAX_CHANGES_IN_TEXT)
		buffer_printf(&text, ", and so on: %s changes in all",
			      format_count(stream->rate_change_count).text);
	finding = report_add_finding(
		report, "rate_change", first->time_ns,
		"%s. That is the device's own pace, as under automatic exposure, and is no drop.",
		buffer_string(&text));
	finding_add_evidence(finding, "changes", stream->rate_change_count, NULL);
	finding_add_evidence(finding, "period before", first->from_period_ns, "ns");
	finding_add_evidence(finding, "period after", first->to_period_ns, "ns");
	buffer_free(&text);
}

static void explain_starvation(struct report *report, const struct report_frame_stream *stream)
{
	const struct report_tally *always = &stream->uncounted[CONTINUITY_ALWAYS_STARVED];
	const struct report_tally *uneven = &stream->uncounted[CONTINUITY_STARVED];
	const char *name = stream->stream->name;

	if (always->count)
		finding_add_evidence(
			report_add_finding(
				report, "starved_stream", always->first_ns,
				"%s's driver ran out of buffers at every frame from %s, so the "
				"camera "
				"may be faster than the %s that arrived, and how many frames it "
				"dropped is unknown. More buffers, or a faster application, would "
				"tell.",
				name, format_moment(always->first_ns).text,
				format_rate(stream->period_ns).text),
			"starved", always->count, "frames");
	if (uneven->count)
		finding_add_evidence(
			report_add_finding(
				report, "starved_stream", uneven->first_ns,
				"%s's driver ran out of buffers %s time%s, first at %s. Its frames "
				"keep no steady beat and their numbers do not skip, so how many it "
				"dropped is unknown.",
				name, format_count(uneven->count).text, plural(uneven->count),
				format_moment(uneven->first_ns).text),
			"starved", uneven->count, "frames");
}

static void note_doubts(struct report *report, const struct report_frame_stream *stream)
{
	const char *source = stream->stream->subject.source, *name = stream->stream->name;

	if (stream->uncounted[CONTINUITY_LOST].count)
		report_add_note(
			report, source,
			"%s went on while trace events were lost; the frames of that time may "
			"have arrived, so the number of drops is unknown",
			name);
	if (stream->gaps_in_doubt)
		report_add_note(
			report, source,
			"the trace tells of lost events only long after they began, so some gaps "
			"of %s may be no drops; the trace.dat of the same run would tell",
			name);
	if (stream->uncounted[CONTINUITY_ALWAYS_SKIPPING].count)
		report_add_note(
			report, source,
			"%s's frame numbers skip at every frame, so whether it drops any is "
			"unknown; that takes the name of its driver, which 'socscope record' "
			"keeps",
			name);
	if (stream->uncounted[CONTINUITY_UNTOLD].count)
		report_add_note(
			report, source,
			"%s is set to drop buffers, but this GStreamer does not tell how many; "
			"a leaky queue before it, or qos=true, would",
			name);
	if (stream->uncounted[CONTINUITY_UNTIMED].count)
		report_add_note(
			report, source,
			"%s's frames have neither numbers nor times to count drops by; trace "
			"vb2:vb2_buf_done and vb2:vb2_dqbuf too",
			name);
}

void findings_of_stream(struct report *report, const struct report_frame_stream *stream)
{
	explain_damage(report, stream, &stream->flagged,
		       "damaged, with the driver's error flag set",
		       "Check the link to the sensor, and the kernel log.");
	explain_damage(report, stream, &stream->cut_short,
		       "short, with fewer bytes than a whole one",
		       "Data was lost on the way: check the link and its bandwidth.");
	explain_starvation(report, stream);
	explain_rate(report, stream);
	note_doubts(report, stream);
}
