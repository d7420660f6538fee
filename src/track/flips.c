#include <math.h>

#include "track/cadence.h"
#include "track/flips.h"

/* A break is judged by the flips this long before and after it. */
#define CONTEXT_NS NS_PER_S
/* A shorter run of flips is an animation or a cursor, as is a slower one. */
#define MIN_RUN_NS NS_PER_S
#define MAX_PERIOD_NS (125 * NS_PER_MS)
/* How much time a break may waste and count with no sign of work; and with frames that waited. */
#define SHORT_BREAK_NS (100 * NS_PER_MS)
#define BACKLOG_BREAK_NS (500 * NS_PER_MS)

enum {
	SHORT_BREAK_FRAMES = 3,
	SETTLING_FLIPS = 4, /* on either side of a break */
	CHANGE_OF_RATE = 3, /* long intervals in a row */
	MAX_SIDE = CADENCE_MAX_INTERVALS / 2 - 1,
};

/* The intervals round one flip, as far as the screen kept changing. */
struct context {
	uint32_t intervals[CADENCE_MAX_INTERVALS];
	size_t count;
	size_t own; /* the index of the flip's */
};

struct verdict {
	double cadence; /* or NAN */
	bool held_up;	/* the flip was due earlier; otherwise there was nothing to show */
	bool overran;
	struct cadence_break cost;
};

void flips_free(struct flips *flips)
{
	arrfree(flips->recent);
}

static double ns_of(const struct flips *flips, double vblanks)
{
	return vblanks * flips->stream->refresh_ns;
}

static bool ends_pause(const struct flips *flips, const struct flip *flip)
{
	return !flip->vblanks || flip->over_loss ||
	       (!flip->overran && ns_of(flips, flip->vblanks) > BACKLOG_BREAK_NS + MAX_PERIOD_NS);
}

static bool is_near(const struct flips *flips, const struct flip *flip, const struct flip *other)
{
	return !ends_pause(flips, other) && llabs(other - flip) <= MAX_SIDE;
}

/* Flips that overran say nothing of the cadence, so it reaches back past them. */
static void gather(const struct flips *flips, const struct flip *flip, struct context *context)
{
	const struct flip *first = flip, *end = flips->recent + arrlen(flips->recent);

	for (double ns = 0;
	     first > flips->recent && ns < CONTEXT_NS && is_near(flips, flip, first - 1); first--)
		ns += first[-1].overran ? 0 : ns_of(flips, first[-1].vblanks);
	context->count = context->own = 0;
	for (const struct flip *other = first; other < end; other++) {
		if (other > flip && !is_near(flips, flip, other))
			break;
		if (other == flip)
			context->own = context->count;
		else if (other->overran)
			continue;
		context->intervals[context->count++] = other->vblanks;
	}
}

static double overlap(const struct work *work, double from_ns, double to_ns)
{
	return fmax(0, fmin(work->end_ns, to_ns) - fmax(work->begin_ns, from_ns));
}

/* It was still going on when the flip was due, and took longer than it may, or than it used to. */
static bool ran_over(const struct work *work, double due_ns, double period_ns, double usual_ns)
{
	return work_length(work) && work->end_ns > due_ns &&
	       work_length(work) > fmin(period_ns, 1.25 * usual_ns);
}

/* The work that made the flip miss the cadence of those before it, or NULL. */
static const struct work *overrun_of(const struct flips *flips, const struct flip *flip)
{
	const struct work *own = &flip->work.own, *job = &flip->work.job;
	double period_ns = ns_of(flips, flips->cadence);
	double from_ns = flip->time_ns - ns_of(flips, flip->vblanks);
	double last_chance_ns = flip->time_ns - ns_of(flips, 1);
	/* A commit must reach the hardware a little before its vblank. */
	double due_ns = from_ns + period_ns - ns_of(flips, 0.1);

	if (!flips->cadence || !cadence_room(flips->cadence, flip->vblanks) ||
	    overlap(own, from_ns, last_chance_ns) + overlap(job, from_ns, last_chance_ns) <
		    (last_chance_ns - from_ns) / 2)
		return NULL;
	if (job->begin_ns < last_chance_ns && ran_over(job, due_ns, period_ns, flips->usual_job_ns))
		return job;
	return ran_over(own, due_ns, period_ns, flips->usual_own_ns) ? own : NULL;
}

static size_t long_in_a_row(const struct context *context, double cadence)
{
	size_t first = context->own, end = first + 1;

	while (first && cadence_room(cadence, context->intervals[first - 1]))
		first--;
	while (end < context->count && cadence_room(cadence, context->intervals[end]))
		end++;
	return end - first;
}

/* Whether an interval is too long to show, with no sign of work, that a frame was due in it. */
static bool is_idle(const struct flips *flips, const struct context *context, size_t index,
		    double cadence)
{
	struct cadence_break cost =
		cadence_break(cadence, context->intervals, context->count, index);
	double wasted_ns = ns_of(flips, context->intervals[index] - cadence - 0.5);

	if (cost.early && cost.missed < cost.room)
		return wasted_ns > BACKLOG_BREAK_NS;
	return cost.room > SHORT_BREAK_FRAMES && wasted_ns > SHORT_BREAK_NS;
}

/* A short break in the midst of a run that keeps its cadence. */
static bool is_mere_break(const struct flips *flips, const struct context *context,
			  const struct verdict *verdict)
{
	size_t first = context->own, end = first;
	double vblanks = 0;

	while (first && !is_idle(flips, context, first - 1, verdict->cadence))
		vblanks += context->intervals[--first];
	while (end < context->count && !is_idle(flips, context, end, verdict->cadence))
		vblanks += context->intervals[end++];
	return first + SETTLING_FLIPS <= context->own &&
	       context->own + verdict->cost.early + SETTLING_FLIPS < end &&
	       ns_of(flips, vblanks) >= MIN_RUN_NS &&
	       long_in_a_row(context, verdict->cadence) < CHANGE_OF_RATE;
}

static struct verdict judge(const struct flips *flips, const struct flip *flip)
{
	struct verdict verdict = { flips->cadence, .overran = overrun_of(flips, flip) };
	struct context context;

	gather(flips, flip, &context);
	if (!verdict.overran)
		verdict.cadence = cadence_find(context.intervals, context.count);
	if (!(ns_of(flips, verdict.cadence) <= MAX_PERIOD_NS))
		return (struct verdict){ NAN };
	if (!cadence_room(verdict.cadence, flip->vblanks))
		return verdict;
	verdict.cost =
		cadence_break(verdict.cadence, context.intervals, context.count, context.own);
	verdict.held_up = verdict.overran || is_mere_break(flips, &context, &verdict);
	return verdict;
}

static bool is_healthy(const struct flip *flip, const struct verdict *verdict)
{
	return !isnan(verdict->cadence) && !cadence_room(verdict->cadence, flip->vblanks);
}

static void learn(struct flips *flips, const struct flip *flip, const struct verdict *verdict)
{
	double weight = flips->cadence ? 1.0 / 8 : 1;

	if (verdict->held_up) {
		flips->catching_up = verdict->cost.early;
	} else if (flips->catching_up) {
		flips->catching_up--;
	} else if (is_healthy(flip, verdict)) {
		flips->usual_own_ns +=
			weight * (work_length(&flip->work.own) - flips->usual_own_ns);
		flips->usual_job_ns +=
			weight * (work_length(&flip->work.job) - flips->usual_job_ns);
		flips->cadence = verdict->cadence;
	} else if (ends_pause(flips, flip)) {
		flips->cadence = 0;
	}
}

static struct holdup holdup_of(const struct flips *flips, const struct flip *flip)
{
	const struct work *overrun = overrun_of(flips, flip), *job = &flip->work.job;
	struct holdup holdup = { flip->work.own.thread, flip[-1].time_ns, flip->time_ns };

	if (holdup.thread.tid == PID_UNKNOWN)
		holdup.thread = job->thread;
	if (overrun == job) {
		holdup.engine = job->engine;
		holdup.job_ns = work_length(job);
		holdup.usual_job_ns = llround(flips->usual_job_ns);
	}
	return holdup;
}

/* Fills in what lies between the flip and the one before it. */
static void describe_interval(const struct flips *flips, const struct flip *flip,
			      const struct verdict *verdict, struct frame *frame)
{
	bool idled = !verdict->held_up && !is_healthy(flip, verdict) &&
		     ns_of(flips, flip->vblanks) > MAX_PERIOD_NS;

	frame->gap = (struct gap){ flip[-1].sequence, 0, flip[-1].time_ns, GAP_BY_CADENCE };
	if (flip->over_loss || (flips->has_holes && verdict->held_up)) {
		frame->continuity = CONTINUITY_LOST;
		return;
	}
	if (idled || !flip->vblanks)
		return;
	frame->continuity = CONTINUITY_COUNTED;
	frame->gap.missing = verdict->held_up ? verdict->cost.missed : 0;
	frame->interval_ns = flip->time_ns - flip[-1].time_ns;
	frame->holdup = holdup_of(flips, flip);
	if (verdict->held_up || is_healthy(flip, verdict))
		frame->period_ns = ns_of(flips, verdict->cadence);
	/* Frames that were only put off are late; the others have been counted as missed. */
	if (verdict->held_up && !verdict->cost.missed)
		frame->ready_ns = flip[-1].time_ns + llround(frame->period_ns);
}

static void emit(struct flips *flips, const struct flip *flip, const struct verdict *verdict)
{
	struct frame frame = { flips->stream,
			       flip->sequence,
			       .ready_ns = flip->time_ns,
			       .interval_ns = TIME_UNKNOWN,
			       .period_ns = NAN,
			       .gap.time_ns = flip->time_ns,
			       .holdup.thread = NO_OWNER };
	struct event event = { EVENT_FRAME, flip->time_ns,
			       .owner = owner_with_pid(flip->work.own.thread), .frame = &frame };

	if (flip > flips->recent)
		describe_interval(flips, flip, verdict, &frame);
	if (frame.gap.missing)
		flips->last_gap_ns = flip->time_ns;
	outlet_emit(flips->outlet, &event);
}

void flips_release(struct flips *flips, int64_t now_ns)
{
	for (; flips->waiting; flips->waiting--) {
		struct flip *flip = flips->recent + arrlen(flips->recent) - flips->waiting;
		bool due = now_ns == TIME_LIMIT || now_ns - flip->time_ns >= CONTEXT_NS ||
			   flips->waiting > MAX_SIDE;
		struct verdict verdict = { NAN };

		if (flip->vblanks && !flip->over_loss) {
			if (!due && flip->vblanks > 1 &&
			    (!flips->cadence || cadence_room(flips->cadence, flip->vblanks)))
				return;
			verdict = judge(flips, flip);
			if (!due && flip->vblanks > 1 && !is_healthy(flip, &verdict))
				return;
		}
		flip->overran = verdict.overran;
		emit(flips, flip, &verdict);
		learn(flips, flip, &verdict);
	}
}

void flips_add(struct flips *flips, struct flip flip)
{
	if (arrlen(flips->recent) == 4 * MAX_SIDE)
		arrdeln(flips->recent, 0, MAX_SIDE);
	arrput(flips->recent, flip);
	flips->waiting++;
	flips_release(flips, flip.time_ns);
}

void flips_doubt(struct flips *flips, int64_t from_ns)
{
	for (size_t i = arrlenu(flips->recent) - flips->waiting; i < arrlenu(flips->recent); i++)
		flips->recent[i].over_loss |= flips->recent[i].time_ns > from_ns;
	if (flips->last_gap_ns && flips->last_gap_ns > from_ns)
		flips->stream->gaps_in_doubt = true;
}
