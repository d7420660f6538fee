#include "analysis/causes/incidents.h"
#include "analysis/causes/grouping.h"

static bool belongs(const struct group *group, const struct group *like,
		    const struct incident *incident)
{
	return group->over == like->over &&
	       group->incidents->stream->stream->subject.timeline ==
		       incident->stream->stream->subject.timeline &&
	       same_cause(&group->worst->chain, &like->worst->chain);
}

/* The first stream to have a cause tells its story, and cameras come first. */
static void add_incident(struct group **groups, struct group like, struct incident incident)
{
	array_each(group, *groups) {
		if (!belongs(group, &like, &incident))
			continue;
		if (incident.stream == group->incidents->stream && like.supply.buffers &&
		    (!group->supply.buffers || like.supply.held < group->supply.held))
			group->supply = like.supply;
		arrput(group->incidents, incident);
		return;
	}
	arrput(like.incidents, incident);
	arrput(*groups, like);
}

static void add_gaps(struct group **groups, const struct report_frame_stream *stream)
{
	array_each(gap, stream->gaps)
		add_incident(groups,
			     (struct group){ &stream->gap_chains[gap->blame.chain], gap->cause },
			     (struct incident){ stream, gap->time_ns, gap->cause.starved_ns,
						gap->missing, gap->detected_by == GAP_BY_TIMESTAMP,
						gap->blame, gap->cause.holder_time });
}

struct group *groups_of_gaps(const struct report *report)
{
	struct group *groups = NULL;

	array_each(stream, report->frame_streams)
		if (stream_is_camera(stream->stream))
			add_gaps(&groups, stream);
	array_each(stream, report->frame_streams)
		if (!stream_is_camera(stream->stream))
			add_gaps(&groups, stream);
	return groups;
}

struct group *groups_of_stalls(const struct report_frame_stream *stream)
{
	struct group *groups = NULL;

	array_each(stall, stream->stalls)
		add_incident(&groups,
			     (struct group){ &stream->stall_chains[stall->blame.chain],
					     stall->cause, stall->over },
			     (struct incident){ stream, stall->time_ns, stall->length_ns, 1, false,
						stall->blame, stall->cause.holder_time });
	return groups;
}

static bool has_cause(const struct worst_chain *chains, const struct chain *chain)
{
	array_each(worst, chains)
		if (same_cause(&worst->chain, chain))
			return true;
	return false;
}

static bool did_worse(const struct report *report, const struct chain *chain)
{
	array_each(stream, report->frame_streams)
		if (has_cause(stream->gap_chains, chain) || has_cause(stream->stall_chains, chain))
			return true;
	return false;
}

struct group *groups_of_late_frames(const struct report *report,
				    const struct report_frame_stream *stream)
{
	struct group *groups = NULL;
	size_t next_gap = 0;

	array_each(late, stream->late) {
		const struct worst_chain *worst = &stream->late_chains[late->blame.chain];
		int64_t ready_ns = late->time_ns - late->latency_ns;
		const struct report_gap *gap;

		while (next_gap < arrlenu(stream->gaps) &&
		       (stream->gaps[next_gap].time_ns < ready_ns ||
			stream->gaps[next_gap].cause.kind != CAUSE_NO_BUFFER))
			next_gap++;
		gap = next_gap < arrlenu(stream->gaps) ? &stream->gaps[next_gap] : NULL;
		if ((!gap || gap->time_ns > late->time_ns) && !did_worse(report, &worst->chain))
			add_incident(&groups, (struct group){ worst, .supply.holder = late->owner },
				     (struct incident){ stream, ready_ns, late->latency_ns, 1,
							false, late->blame, late->owner_time });
	}
	return groups;
}

void groups_free(struct group *groups)
{
	array_each(group, groups)
		arrfree(group->incidents);
	arrfree(groups);
}

const struct incident *group_worst(const struct group *group)
{
	const struct incident *worst = group->incidents;

	array_each(incident, group->incidents)
		if (incident->stream == worst->stream &&
		    (incident->frames > worst->frames ||
		     (incident->frames == worst->frames && incident->length_ns > worst->length_ns)))
			worst = incident;
	return worst;
}

uint64_t group_frames(const struct group *group, const struct report_frame_stream *stream)
{
	uint64_t frames = 0;

	array_each(incident, group->incidents)
		frames += !stream || incident->stream == stream ? incident->frames : 0;
	return frames;
}
