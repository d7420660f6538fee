/* web/stored.d.ts lists the facts of each kind of mark. */
#include <math.h>

#include "output/html/counters.h"
#include "output/html/events.h"

void html_events_init(struct html_events *events, const struct report *report)
{
	*events = (struct html_events){ 0 };
	html_tracks_init(&events->tracks, report);
	html_detail_init(&events->detail, report);
}

void html_events_free(struct html_events *events)
{
	html_tracks_free(&events->tracks);
	html_detail_free(&events->detail);
	html_stacks_free(&events->stacks);
	processes_free(&events->processes);
	buffer_free(&events->label);
}

/* Gives the facts that the exports have too. */
static bool open_mark(struct html_events *events, const struct html_track *track,
		      const struct event *event, const struct mark *mark)
{
	struct html_detail *detail = &events->detail;

	if (!html_detail_open(detail, track->index, mark_kind_name(mark->kind), mark->begin_ns,
			      mark->end_ns))
		return false;
	html_detail_word(detail, "name", mark->name);
	html_detail_word(detail, "state", mark->state);
	if (mark->kind != MARK_PHASE && (track->kind != HTML_SPANS || track->is_rest))
		html_detail_word(detail, "owner",
				 owner_label(&events->label, mark_owner(event, mark)));
	mark_write_fields(event, mark, &detail->fields);
	return true;
}

static void add_wait(struct html_detail *detail, const struct html_track *track, const char *kind,
		     const struct task *task, int64_t begin_ns, int64_t end_ns)
{
	if (time_between(begin_ns, end_ns) <= 0 ||
	    !html_detail_open(detail, track->index, kind, begin_ns, end_ns))
		return;
	html_detail_number(detail, "task", task->id);
	html_detail_close(detail);
}

static int64_t ready_time(const struct html_track *track, const struct task *task)
{
	return track->shows_fences ? task_ready_ns(task) : TIME_UNKNOWN;
}

static void add_waits(struct html_detail *detail, const struct html_track *track,
		      const struct task *task)
{
	int64_t ready_ns = ready_time(track, task);

	if (ready_ns == TIME_UNKNOWN) {
		add_wait(detail, track, "wait", task, task->submit_ns, task->begin_ns);
		return;
	}
	add_wait(detail, track, "fence_wait", task, task->submit_ns, ready_ns);
	add_wait(detail, track, "engine_wait", task, ready_ns, task->begin_ns);
}

static void put_task(struct html_events *events, const struct html_track *track,
		     const struct task *task)
{
	struct html_detail *detail = &events->detail;
	int64_t ready_ns = ready_time(track, task);

	html_detail_time(detail, "fence_wait_ns", time_between(task->submit_ns, ready_ns));
	html_detail_time(detail, "engine_wait_ns", time_between(ready_ns, task->begin_ns));
	if (task->state != TASK_COMPLETE)
		html_detail_time(detail, "seen_ns", task_last_ns(task) - task_first_ns(task));
	events->label.size = 0;
	for (size_t i = 0; i < task->wait_count; i++) {
		const struct task_wait *wait = &task->waits[i];
		const char key[] = { 'a', 'f', 't', 'e', 'r', (char)('0' + i), 0 };

		html_detail_number(detail, key, wait->task_id);
		buffer_printf(&events->label, "%s%s", i ? ", " : "",
			      wait->engine ? wait->engine->name : "an unseen task");
	}
	html_detail_word(detail, "waited_for",
			 task->wait_count ? buffer_string(&events->label) : NULL);
}

static void add_task(struct html_events *events, const struct event *event,
		     const struct mark *marks, size_t count)
{
	struct html_track *track = html_track_of(&events->tracks, HTML_ENGINE, event);

	/* The report names a span's process by its tasks too. */
	processes_identify(&events->processes, event);
	buckets_count(&track->buckets, MARKS_COUNT, marks->begin_ns, 1);
	buckets_add_time(&track->buckets, MARKS_BUSY_NS, marks->begin_ns, marks->end_ns);
	add_waits(&events->detail, track, event->task);
	for (const struct mark *mark = marks; mark < marks + count; mark++) {
		if (mark->kind == MARK_QUEUE || !open_mark(events, track, event, mark))
			continue;
		if (mark->kind == MARK_TASK)
			put_task(events, track, event->task);
		html_detail_close(&events->detail);
	}
}

static void count_span(struct html_track *track, const struct mark *mark)
{
	buckets_count(&track->buckets, MARKS_COUNT, mark->begin_ns, 1);
	if (!mark->state)
		buckets_add_time(&track->buckets, MARKS_BUSY_NS, mark->begin_ns, mark->end_ns);
}

static void add_span(struct html_events *events, const struct event *event, const struct mark *mark)
{
	struct html_track *track = html_track_of(&events->tracks, HTML_SPANS, event),
			  *element = NULL;
	struct html_detail *detail = &events->detail;
	struct process_identity process = { 0 };

	count_span(track, mark);
	if (event->kind == EVENT_SPAN)
		process = processes_identify(&events->processes, event);
	if (event->kind == EVENT_SPAN && event->span.element) {
		element = html_track_of(&events->tracks, HTML_ELEMENT, event);
		count_span(element, mark);
	}
	if (!open_mark(events, track, event, mark))
		return;
	html_detail_word(detail, "source", event->source);
	html_detail_word(detail, "process", process.name);
	html_detail_number(detail, "process_serial", process.serial ?: NAN);
	html_detail_number(detail, "also_on", element ? (double)element->index : NAN);
	html_detail_number(detail, "flow_out",
			   event->span.flow_out ? (double)event->span.flow_out : NAN);
	html_detail_number(detail, "flow_in",
			   event->span.flow_in ? (double)event->span.flow_in : NAN);
	html_detail_close(detail);
}

static const char *continuity_name(enum continuity continuity)
{
	static const char *const names[CONTINUITIES] = {
		[CONTINUITY_START] = "start",
		[CONTINUITY_LOST] = "lost",
		[CONTINUITY_STALLED] = "stalled",
		[CONTINUITY_ALWAYS_STARVED] = "always_starved",
	};

	return continuity == CONTINUITY_COUNTED ? NULL : names[continuity] ?: "uncounted";
}

/* With these, the page sums frames up as analysis/frames.c does. */
static void put_pace(struct html_detail *detail, const struct event *event, uint32_t dropped)
{
	const struct frame *frame = event->frame;

	html_detail_flag(detail, "absent", frame->absent);
	html_detail_word(detail, "continuity", continuity_name(frame->continuity));
	html_detail_time(detail, "interval_ns", frame->interval_ns);
	html_detail_number(detail, "beat_ns", round(frame->period_ns));
	html_detail_number(detail, "missing_before",
			   frame->gap.missing ? (double)frame->gap.missing : NAN);
	html_detail_number(detail, "dropped_before", dropped ? (double)dropped : NAN);
}

static void add_frame(struct html_events *events, const struct event *event,
		      const struct mark *marks, size_t count)
{
	struct html_track *track = html_track_of(&events->tracks, HTML_FRAMES, event);
	struct html_detail *detail = &events->detail;
	const struct frame *frame = event->frame;
	uint32_t upstream = event->explanation->dropped_upstream;
	uint32_t dropped =
		frame->continuity == CONTINUITY_COUNTED ? frame->gap.missing - upstream : 0;
	struct mark own =
		frame->absent ? (struct mark){ MARK_FRAME, "frame", event->time_ns, event->time_ns }
			      : *marks;
	bool judged_late = frame->stream->judged && frame->outcome != OUTCOME_ON_TIME &&
			   !events->tracks.report->deadline_ns &&
			   time_between(frame->ready_ns, event->time_ns) != TIME_UNKNOWN;

	buckets_count(&track->buckets, FRAMES_RECEIVED, event->time_ns, !frame->absent);
	buckets_count(&track->buckets, FRAMES_DROPPED, event->time_ns, dropped);
	buckets_count(&track->buckets, FRAMES_LATE, event->time_ns,
		      judged_late || own.end_ns - own.begin_ns > track->deadline_ns);
	buckets_count(&track->buckets, FRAMES_DAMAGED, event->time_ns,
		      frame->damage != DAMAGE_NONE);
	if (open_mark(events, track, event, &own)) {
		put_pace(detail, event, dropped);
		html_detail_flag(detail, "judged_late", judged_late);
		html_detail_close(detail);
	}
	if (frame->gap.missing && open_mark(events, track, event, &marks[count - 1])) {
		html_detail_number(detail, "dropped_upstream", upstream ? (double)upstream : NAN);
		html_detail_time(detail, "counted_at_ns", event->time_ns);
		html_detail_close(detail);
	}
}

static void add_stall(struct html_events *events, const struct event *event,
		      const struct mark *mark)
{
	if (!open_mark(events, html_track_of(&events->tracks, HTML_FRAMES, event), event, mark))
		return;
	html_detail_flag(&events->detail, "over", event->stall->over);
	html_detail_close(&events->detail);
}

static void add_loss(struct html_events *events, const struct event *event, const struct mark *mark)
{
	struct html_track *track;

	/* Losses pass every filter. */
	if (event->time_ns > events->tracks.to_ns ||
	    events->tracks.from_ns > MAX(event->time_ns, 0))
		return;
	track = html_track_of(&events->tracks, HTML_LOSSES, event);
	buckets_count(&track->buckets, MARKS_COUNT, event->time_ns, 1);
	buckets_count(&track->buckets, MARKS_LOST, event->time_ns, event->loss.records);
	if (open_mark(events, track, event, mark))
		html_detail_close(&events->detail);
}

static void put_completion(struct html_detail *detail, const char *key, const char *name_key,
			   struct completion completion)
{
	static const char *const kinds[] = { NULL,  "timer",  "request",  "frame",
					     "job", "vblank", "interrupt" };

	html_detail_word(detail, key, kinds[completion.kind]);
	html_detail_word(detail, name_key, completion.kind ? completion.name : NULL);
}

static void put_sleep(struct html_events *events, const struct thread_interval *interval)
{
	struct html_detail *detail = &events->detail;
	const struct waker *waker = &interval->waker;
	bool in_interrupt = waker->context >= IRQ_CONTEXT_SOFT;

	if (interval->stack)
		html_detail_number(detail, "stack",
				   html_stack_number(&events->stacks, interval->stack));
	put_completion(detail, "awaited", "awaited_name", interval->awaited);
	if (!waker->cpu)
		return;
	html_detail_flag(detail, "by_interrupt", in_interrupt);
	html_detail_number(detail, "waker",
			   !in_interrupt && waker->tid > 0 ? (double)waker->tid : NAN);
	put_completion(detail, "completed", "completed_name", waker->completion);
}

static void add_interval(struct html_events *events, const struct event *event)
{
	static const char *const states[] = { "unknown",  "running", "runnable",
					      "sleeping", "blocked", "stopped" };
	static const size_t figures[] = { STATE_UNKNOWN_NS,  STATE_RUNNING_NS,	STATE_RUNNABLE_NS,
					  STATE_SLEEPING_NS, STATE_SLEEPING_NS, STATE_SLEEPING_NS };
	const struct thread_interval *interval = event->interval;
	int64_t begin_ns = interval->begin_ns, end_ns = event->time_ns;
	struct html_detail *detail = &events->detail;
	struct html_track *cpu = NULL, *track;

	if (interval->cpu) {
		cpu = html_track_of(&events->tracks, HTML_CPU, event);
		buckets_add_time(&cpu->buckets,
				 interval->thread ? STATE_RUNNING_NS : STATE_SLEEPING_NS, begin_ns,
				 end_ns);
		if (!interval->thread &&
		    html_detail_open(detail, cpu->index, "idle", begin_ns, end_ns))
			html_detail_close(detail);
	}
	if (!interval->thread)
		return;
	track = html_track_of(&events->tracks, HTML_STATES, event);
	if (!track->is_rest)
		track->owner = interval->thread->identity;
	buckets_add_time(&track->buckets, figures[interval->state], begin_ns, end_ns);
	if (interval->stack)
		html_stacks_weigh(&events->stacks, track->index, NULL, interval->stack,
				  MIN(end_ns, events->tracks.to_ns) -
					  MAX(begin_ns, events->tracks.from_ns));
	if (!html_detail_open(detail, track->index, states[interval->state], begin_ns, end_ns))
		return;
	html_detail_word(detail, "name", interval->thread->identity.name);
	html_detail_flag(detail, "goes_on", interval->next_state == interval->state);
	if (cpu) {
		html_detail_number(detail, "also_on", cpu->index);
		html_detail_number(detail, "priority", interval->priority);
		html_detail_time(detail, "interrupts_ns", interval->interrupts.ns ?: TIME_UNKNOWN);
	}
	if (interval->state == THREAD_RUNNABLE)
		html_detail_word(detail, "throttled_cgroup", interval->quota.cgroup);
	if (thread_state_is_asleep(interval->state))
		put_sleep(events, interval);
	html_detail_close(detail);
}

static void add_stack(struct html_events *events, const struct event *event)
{
	struct html_track *track = html_track_of(&events->tracks, HTML_SAMPLES, event);
	struct html_detail *detail = &events->detail;

	if (!track->is_rest)
		track->owner = event->owner;
	buckets_count(&track->buckets, MARKS_COUNT, event->time_ns, 1);
	html_stacks_weigh(&events->stacks, track->index, event->stack.event->name,
			  event->stack.stack, event->stack.weight);
	if (!html_detail_open(detail, track->index, "stack", event->time_ns, event->time_ns))
		return;
	html_detail_number(detail, "stack", html_stack_number(&events->stacks, event->stack.stack));
	html_detail_word(detail, "event", event->stack.event->name);
	html_detail_number(detail, "weight", event->stack.weight);
	html_detail_close(detail);
}

void html_events_add(struct html_events *events, const struct event *event)
{
	struct mark marks[EVENT_MAX_MARKS];
	size_t count = marks_of(event, marks);

	if (event->kind == EVENT_THREAD)
		add_interval(events, event);
	else if (event->kind == EVENT_STACK)
		add_stack(events, event);
	else if (event->kind == EVENT_SAMPLE)
		html_add_sample(&events->tracks, &events->detail, event);
	else if (event->kind == EVENT_FRAME)
		add_frame(events, event, marks, count);
	else if (event->kind == EVENT_TASK)
		add_task(events, event, marks, count);
	else if (event->kind == EVENT_STALL)
		add_stall(events, event, marks);
	else if (event->kind != EVENT_LOSS)
		add_span(events, event, marks);
	else if (count)
		add_loss(events, event, marks);
}

void html_events_finish(struct html_events *events)
{
	html_end_levels(&events->tracks, &events->detail);
}
