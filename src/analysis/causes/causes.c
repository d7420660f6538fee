#include <math.h>

#include "analysis/causes/causes.h"
#include "analysis/causes/handover.h"
#include "analysis/causes/marked_spans.h"
#include "analysis/causes/walk.h"
#include "analysis/upstream.h"
#include "track/tasks.h"

/* Of the time that was lost: an overrun that explains it, and one that is better than none. */
#define CLEAR_OVERRUN 0.25
#define SLIGHT_OVERRUN 0.06

/* A driver that gets a buffer again may lose this many more frames before it fills it. */
enum { RESTART_FRAMES = 3 };

struct timeline_past {
	struct lookback lookback;
	struct recent_tasks tasks;
	struct marked_spans spans;
};

struct stream_past {
	struct pace pace;
	struct baseline baseline;
	int64_t explained_ns; /* the end of the latest gap's window */
	struct chain latest;  /* that had a clear cause; its count is 0 if none has */
	struct build_up {
		int64_t tid;
		int64_t troubled_since_ns;
		int64_t least_ns; /* of the walk's overrun */
		struct chain chain;
	} build_up; /* the latest that was walked */
};

struct causes {
	struct annotator annotator;
	struct stack_rules rules;
	struct timeline_past *timelines; /* by index */
	struct stream_past **streams;	 /* by id */
	struct upstream upstream;
	struct event event;
	struct explanation explanation;
	struct chain chain, late_chain;
};

static struct timeline_past *past_of(struct causes *causes, const struct timeline *timeline)
{
	return array_slot(causes->timelines, timeline->index);
}

static struct stream_past *stream_past_of(struct causes *causes, const struct frame_stream *stream)
{
	struct stream_past **past = array_slot(causes->streams, stream->subject.id);

	if (!*past) {
		*past = xcalloc(1, sizeof(**past));
		(*past)->explained_ns = -TIME_LIMIT;
	}
	return *past;
}

static void remember_task(void *tasks, const struct task *task)
{
	recent_tasks_add(tasks, task);
}

static struct walker walker_for(struct causes *causes, const struct frame_stream *stream)
{
	struct timeline_past *past = past_of(causes, stream->subject.timeline);
	struct stream_past *own = stream_past_of(causes, stream);

	tasks_preview(stream->subject.timeline, remember_task, &past->tasks);
	return (struct walker){ { &past->lookback, &past->tasks, &causes->rules, stream },
				&own->pace,
				&own->baseline };
}

static void set_lone_link(struct chain *chain, struct link link, struct range window)
{
	*chain = (struct chain){ 1, { link }, window.begin_ns, window.end_ns, 1 };
}

static void set_unknown(struct chain *chain, enum doubt doubt, struct owner thread,
			struct range window)
{
	set_lone_link(chain, link_of(LINK_UNKNOWN, thread), window);
	chain->links->doubt = doubt;
}

/* A thread that waits for the clock or the display to show a frame has time to spare. */
static bool is_real_work(const struct frame_stream *stream, const struct chain *chain)
{
	return !stream_is_display(stream) && !chain_cause(chain)->doubt;
}

/*
 * A backlog makes every frame late, and nearly the same long time would be walked for each. So for
 * a late frame, an earlier walk will do if it covered three quarters of that time.
 */
static const struct build_up *walk_build_up(struct stream_past *past, struct walker *walker,
					    struct owner thread, struct range time, bool for_late)
{
	struct build_up *last = &past->build_up;

	if (!for_late || last->tid != thread.tid ||
	    last->troubled_since_ns != past->pace.troubled_since_ns ||
	    time.end_ns - last->chain.end_ns > range_length(time) / 4) {
		last->tid = thread.tid;
		last->troubled_since_ns = past->pace.troubled_since_ns;
		last->least_ns = walk(walker, thread, time, &last->chain).least_ns;
	}
	return last;
}

/*
 * If the window itself does not account for the lost time, a backlog has built up before it, or is
 * left over from the fault before.
 */
static void explain(struct causes *causes, const struct frame_stream *stream, struct owner thread,
		    struct range window, double lost_ns, struct chain *chain)
{
	struct stream_past *past = stream_past_of(causes, stream);
	struct walker walker = walker_for(causes, stream);
	struct range longer = window;
	struct overrun overrun;
	const struct build_up *build_up = NULL;
	bool clear;

	if (thread.tid <= 0 || time_between(window.begin_ns, window.end_ns) == TIME_UNKNOWN) {
		set_unknown(chain, DOUBT_UNSEEN, NO_OWNER, window);
		chain->evidence = walker.scene.lookback->evidence;
		return;
	}
	overrun = walk(&walker, thread, window, chain);
	longer.begin_ns =
		pace_frame_before(&past->pace, pace_trouble_begin(&past->pace, window.end_ns));
	clear = overrun.least_ns >= CLEAR_OVERRUN * lost_ns;
	/* Frames that a fault bunched up wait for their flips, through no fault of the display. */
	if (longer.begin_ns < window.begin_ns &&
	    (!clear || chain_cause(chain)->kind == LINK_DISPLAY))
		build_up =
			walk_build_up(past, &walker, thread, longer, chain == &causes->late_chain);
	if (build_up && build_up->least_ns >= (clear ? 1 : CLEAR_OVERRUN) * lost_ns &&
	    (!clear || chain_cause(&build_up->chain)->kind != LINK_DISPLAY))
		past->latest = *chain = build_up->chain;
	else if (clear)
		past->latest = *chain;
	else if (past->latest.count && past->latest.end_ns > past->pace.troubled_since_ns)
		*chain = past->latest;
	else if (overrun.first_ns < SLIGHT_OVERRUN * lost_ns &&
		 chain->evidence & EVIDENCE_SWITCHES &&
		 !(overrun.saturated && is_real_work(stream, chain)))
		set_unknown(chain, DOUBT_NOTHING_UNUSUAL, chain->links->thread, window);
}

/* The fault began when the buffers that the driver then used up stopped coming back. */
static void explain_shortage(struct causes *causes, const struct frame_stream *stream,
			     const struct supply *supply, int64_t since_ns, double lost_ns)
{
	struct stream_past *past = stream_past_of(causes, stream);
	struct owner taker = causes->event.owner;
	struct range window = { supply->begin_ns == TIME_UNKNOWN ? since_ns : supply->begin_ns,
				supply->end_ns };
	double lasted_ns = fmin(MAX(stream->buffers, 2) * past->pace.period_ns, MAX_BUILD_UP_NS);

	if (window.begin_ns != TIME_UNKNOWN) {
		window.begin_ns =
			pace_frame_before(&past->pace, window.begin_ns - (int64_t)lasted_ns +
							       past->pace.period_ns / 2);
		if (past->explained_ns < window.end_ns)
			window.begin_ns = MAX(window.begin_ns, past->explained_ns);
	}
	explain(causes, stream, supply->holder, window, lost_ns, &causes->chain);
	/* A thread that gives buffers back on a timer has merely had none to give. */
	if (chain_cause(&causes->chain)->doubt == DOUBT_POLLING && causes->chain.count == 1 &&
	    taker.tid > 0 && taker.tid != supply->holder.tid) {
		struct walker walker = walker_for(causes, stream);
		struct chain other;

		if (walk(&walker, taker, window, &other).least_ns >= lost_ns / 2)
			past->latest = causes->chain = other;
	}
}

static bool is_want_of_cpu(enum link_kind kind)
{
	return kind == LINK_PREEMPTED || kind == LINK_THROTTLED || kind == LINK_INTERRUPT;
}

/* The driver is at fault, unless its own thread was kept from running. */
static void explain_driver(struct causes *causes, const struct frame_stream *stream,
			   struct holdup holdup, double lost_ns)
{
	struct range window = { holdup.begin_ns, holdup.end_ns };
	struct walker walker = walker_for(causes, stream);
	struct link device = link_of(LINK_DEVICE, NO_OWNER);
	struct chain *chain = &causes->chain;

	device.resource = stream->name;
	device.duration_ns = lost_ns;
	if (holdup.thread.tid > 0 && time_between(window.begin_ns, window.end_ns) != TIME_UNKNOWN) {
		walk(&walker, holdup.thread, window, chain);
		if (is_want_of_cpu(chain_cause(chain)->kind) &&
		    chain_cause(chain)->duration_ns >= lost_ns / 2)
			return;
	}
	set_lone_link(chain, device, window);
}

/* A commit waits for its GPU job in the kernel, where the thread that made it does not. */
static void explain_holdup(struct causes *causes, const struct frame_stream *stream,
			   struct holdup holdup, double lost_ns)
{
	struct range window = { holdup.begin_ns, holdup.end_ns };
	struct link wait = link_of(LINK_WAIT, holdup.thread), job = link_of(LINK_ENGINE, NO_OWNER);
	struct chain *chain = &causes->chain;

	explain(causes, stream, holdup.thread, window, lost_ns, chain);
	if (!holdup.engine || chain_cause(chain)->kind == LINK_ENGINE)
		return;
	job.resource = holdup.engine->name;
	job.duration_ns = wait.duration_ns = holdup.job_ns;
	job.usual_ns = holdup.usual_job_ns;
	*chain = (struct chain){
		2,
		{ wait, job },
		window.begin_ns,
		window.end_ns,
		1,
		.overloaded = pace_is_overloaded(&stream_past_of(causes, stream)->pace),
		.against_healthy = true,
		.evidence = chain->evidence,
		.healthy_ns = pace_healthy_frame(&stream_past_of(causes, stream)->pace)
	};
	chain->rival = rival_for_engine(&past_of(causes, stream->subject.timeline)->tasks,
					job.resource, holdup.thread, window);
}

static struct cause cause_of(const struct lookback *lookback, const struct frame_stream *stream,
			     const struct supply *supply)
{
	struct cause cause = { CAUSE_UNKNOWN, supply->state, TIME_UNKNOWN, .holder = NO_OWNER };

	if (supply->state == SUPPLY_AMPLE)
		cause.kind = CAUSE_DRIVER;
	if (supply->state != SUPPLY_SHORT)
		return cause;
	cause.kind = CAUSE_NO_BUFFER;
	cause.starved_ns = time_between(supply->begin_ns, supply->end_ns);
	cause.holder = supply->holder;
	cause.holder_time = lookback_thread_time(
		lookback, cause.holder.tid, (struct range){ supply->begin_ns, supply->end_ns });
	if (cause.holder.tid != PID_UNKNOWN &&
	    stream->buffers >= (uint64_t)supply->spare + supply->uncollected) {
		cause.buffers = stream->buffers;
		cause.uncollected = supply->uncollected;
		cause.held = stream->buffers - supply->spare - supply->uncollected;
	}
	return cause;
}

/* Explains a gap or a stall, whose holdup also says when it was. */
static void explain_silence(struct causes *causes, const struct frame_stream *stream,
			    const struct supply *supply, struct holdup holdup, double lost_ns)
{
	struct range window = { holdup.begin_ns, holdup.end_ns };

	causes->explanation.chain = &causes->chain;
	if (supply->state == SUPPLY_SHORT)
		explain_shortage(causes, stream, supply, holdup.begin_ns, lost_ns);
	else if (supply->state == SUPPLY_AMPLE)
		explain_driver(causes, stream, holdup, lost_ns);
	else if (stream->from_firmware)
		set_unknown(&causes->chain, DOUBT_REQUESTS, NO_OWNER, window);
	else if (stream_is_camera(stream))
		set_unknown(&causes->chain,
			    supply->state == SUPPLY_DOUBTFUL ? DOUBT_SUPPLY : DOUBT_BUFFERS,
			    NO_OWNER, window);
	else
		explain_holdup(causes, stream, holdup, lost_ns);
	marked_spans_find(&past_of(causes, stream->subject.timeline)->spans, &causes->chain);
}

static void explain_frame(struct causes *causes, const struct event *event)
{
	const struct lookback *lookback = &past_of(causes, event->timeline)->lookback;
	const struct frame *frame = event->frame;
	struct stream_past *past = stream_past_of(causes, frame->stream);
	struct supply supply = frame->supply;
	int64_t short_ns = time_between(supply.begin_ns, supply.end_ns);

	if (pace_add(&past->pace, frame, event->time_ns))
		baseline_free(&past->baseline);
	/* A shortage that is far too brief for the gap may have been chance. */
	if (supply.state == SUPPLY_SHORT && short_ns != TIME_UNKNOWN &&
	    2 * (short_ns / frame->period_ns + RESTART_FRAMES) < frame->gap.missing)
		supply.state = SUPPLY_DOUBTFUL;
	causes->explanation = (struct explanation){
		cause_of(lookback, frame->stream, &supply),
		lookback_thread_time(lookback, event->owner.tid,
				     (struct range){ frame->ready_ns, event->time_ns }),
	};
	if (!frame->gap.missing)
		return;
	if (frame->continuity == CONTINUITY_COUNTED)
		causes->explanation.dropped_upstream = upstream_share(&causes->upstream, event);
	explain_silence(causes, frame->stream, &supply, frame->holdup,
			fmin(frame->gap.missing * past->pace.period_ns, TIME_LIMIT / 2.0));
	if (supply.state == SUPPLY_SHORT)
		past->explained_ns = supply.end_ns;
}

static void explain_stall(struct causes *causes, const struct event *event)
{
	const struct stall *stall = event->stall;
	struct stream_past *past = stream_past_of(causes, stall->stream);

	if (pace_break(&past->pace, stall->stream))
		baseline_free(&past->baseline);
	causes->explanation = (struct explanation){ cause_of(
		&past_of(causes, event->timeline)->lookback, stall->stream, &stall->supply) };
	explain_silence(causes, stall->stream, &stall->supply,
			(struct holdup){ NO_OWNER, stall->begin_ns, event->time_ns },
			MAX(time_between(stall->begin_ns, event->time_ns), 0));
}

/* Ordinary work seems to grow while a backlog is worked off. */
static bool is_aftermath(const struct stream_past *past, const struct chain *fault,
			 const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	return fault->count && fault->end_ns > past->pace.troubled_since_ns &&
	       chain->end_ns - fault->end_ns < MAX_BUILD_UP_NS &&
	       cause->usual_ns > cause->duration_ns / 3;
}

/* Whoever had the frame for longer is asked. A thread that has done its part merely idles. */
static void explain_missed_deadline(struct causes *causes, const struct event *event,
				    struct chain *chain)
{
	struct range window = { event->frame->ready_ns, event->time_ns };
	struct handover handover =
		handover_in(&past_of(causes, event->timeline)->lookback, event->owner, window);
	bool handed_over = handover.renderer.tid != PID_UNKNOWN;
	bool of_renderer = handed_over &&
			   window.end_ns - handover.time_ns > handover.time_ns - window.begin_ns;
	struct owner thread = of_renderer ? handover.renderer : event->owner;
	enum link_kind kind;

	/* An earlier frame's cause says nothing of this one, since none waits in a queue. */
	stream_past_of(causes, event->frame->stream)->latest.count = 0;
	stream_past_of(causes, event->frame->stream)->build_up.tid = 0;
	*(of_renderer ? &window.begin_ns : &window.end_ns) = handover.time_ns;
	explain(causes, event->frame->stream, thread, window, range_length(window), chain);
	kind = chain_cause(chain)->kind;
	if ((of_renderer && chain_has_thread(chain, event->owner.tid)) ||
	    ((of_renderer || !handed_over) && (kind == LINK_SLEEP || kind == LINK_DISPLAY)))
		set_unknown(chain, DOUBT_HANDED_OVER, thread, window);
}

const struct chain *explain_lateness(const struct event *event)
{
	struct causes *causes = container_of(event->explanation, struct causes, explanation);
	struct stream_past *past = stream_past_of(causes, event->frame->stream);
	struct range window = { event->frame->ready_ns, event->time_ns };
	struct chain before = past->latest;

	if (event->frame->outcome == OUTCOME_SHOWN_LATE)
		set_lone_link(&causes->late_chain, link_of(LINK_DISPLAY, NO_OWNER), window);
	else if (event->frame->outcome)
		explain_missed_deadline(causes, event, &causes->late_chain);
	else
		explain(causes, event->frame->stream, event->owner, window, range_length(window),
			&causes->late_chain);
	if (is_aftermath(past, &before, &causes->late_chain) && !event->frame->outcome)
		causes->late_chain = past->latest = before;
	marked_spans_find(&past_of(causes, event->timeline)->spans, &causes->late_chain);
	return &causes->late_chain;
}

static void observe(struct annotator *annotator, const struct event *event)
{
	struct timeline_past *past =
		past_of(container_of(annotator, struct causes, annotator), event->timeline);

	if (event->kind == EVENT_SPAN)
		marked_spans_add(&past->spans, event);
	if (event->kind == EVENT_TASK)
		recent_tasks_add(&past->tasks, event->task);
	else
		lookback_add(&past->lookback, event);
}

static const struct event *annotate(struct annotator *annotator, const struct event *event)
{
	struct causes *causes = container_of(annotator, struct causes, annotator);

	causes->event = *event;
	if (event->kind == EVENT_STALL)
		explain_stall(causes, event);
	else
		explain_frame(causes, event);
	causes->event.explanation = &causes->explanation;
	return &causes->event;
}

static void close_causes(struct annotator *annotator)
{
	struct causes *causes = container_of(annotator, struct causes, annotator);

	array_each(past, causes->timelines) {
		lookback_free(&past->lookback);
		recent_tasks_free(&past->tasks);
		marked_spans_free(&past->spans);
	}
	array_each(past, causes->streams) {
		if (*past)
			baseline_free(&(*past)->baseline);
		free(*past);
	}
	arrfree(causes->timelines);
	arrfree(causes->streams);
	stack_rules_free(&causes->rules);
	free(causes);
}

struct annotator *causes_new(const struct context *context)
{
	struct causes *causes = xcalloc(1, sizeof(*causes));

	causes->annotator = (struct annotator){ EVENT_FRAME | EVENT_STALL,
						EVENT_THREAD | EVENT_STACK | EVENT_TRANSFER |
							EVENT_TASK | EVENT_SPAN,
						observe, annotate, close_causes };
	causes->rules.catalog = context->catalog;
	return &causes->annotator;
}
