#include "track/trackers.h"
#include "timeline/sorter.h"
#include "track/capture_channels.h"
#include "track/displays.h"
#include "track/elements.h"
#include "track/fences.h"
#include "track/judged_frames.h"
#include "track/spans.h"
#include "track/tasks.h"
#include "track/thread_evidence.h"
#include "track/threads.h"
#include "track/video.h"

struct trackers {
	struct system_consumer consumer;
	struct sorter *sorter;
	struct task_tracker *tasks;
	struct thread_tracker *threads;
	struct fence_tracker fences;
	struct span_tracker spans;
	struct judged_tracker judged;
	struct video_tracker *video;
	struct display_tracker *displays;
	struct element_tracker elements;
	struct capture_tracker *channels;
	/* Of each kind of event that two files may both tell: whose are believed, if any came. */
	struct witness {
		bool known;
		uint32_t guest;
	} witnesses[SYSTEM_LOST];
	const struct outlet *scheduler; /* that gave the last switch */
	int64_t scheduler_end_ns;	/* the last event of its input */
	int64_t end_ns;			/* of any */
	bool finished;
};

/* Files that were lined up may have seen the same thing. The host is believed, else the first. */
static bool is_hearsay(struct trackers *trackers, const struct system_event *event)
{
	uint32_t guest = event->outlet->guest;
	struct witness *witness;

	if (event->kind == SYSTEM_LOST)
		return guest && trackers->scheduler && trackers->scheduler->guest != guest;
	if (event->kind == SYSTEM_MARKER || event->kind == SYSTEM_STACK)
		return false;
	witness = &trackers->witnesses[event->kind];
	if (!witness->known || !guest)
		*witness = (struct witness){ true, guest };
	return witness->guest != guest;
}

static void consume(struct system_consumer *consumer, const struct system_event *event)
{
	struct trackers *trackers = container_of(consumer, struct trackers, consumer);

	if (is_hearsay(trackers, event))
		return;
	if (event->kind == SYSTEM_SWITCH && !trackers->scheduler)
		event->outlet->timeline->scheduled_from_ns = event->time_ns;
	if (event->kind == SYSTEM_SWITCH)
		trackers->scheduler = event->outlet;
	if (trackers->scheduler && trackers->scheduler->guest == event->outlet->guest)
		trackers->scheduler_end_ns = event->time_ns;
	trackers->end_ns = event->time_ns;
	/* Threads come first, so that their time so far is out before a frame that it explains. */
	switch (event->kind) {
	case SYSTEM_SWITCH:
		threads_switch(trackers->threads, event);
		if (event->cpu_switch.previous_state == THREAD_ENDED)
			video_end_thread(trackers->video, event->cpu_switch.previous.tid,
					 event->time_ns);
		break;
	case SYSTEM_WAKEUP:
		threads_wake(trackers->threads, event);
		break;
	case SYSTEM_MIGRATION:
		threads_migrate(trackers->threads, event);
		break;
	case SYSTEM_STACK:
		threads_see_stack(trackers->threads, event);
		break;
	case SYSTEM_INTERRUPT:
		threads_interrupt(trackers->threads, event);
		break;
	case SYSTEM_COMPLETION:
		threads_complete(trackers->threads, event, event->completion);
		break;
	case SYSTEM_TRANSFER:
		outlet_emit(event->outlet, &(struct event){ EVENT_TRANSFER, event->time_ns,
							    .owner = system_event_owner(event),
							    .transfer = event->transfer });
		break;
	case SYSTEM_QUOTA:
		threads_spend_quota(trackers->threads, event);
		break;
	case SYSTEM_FENCE_WAIT:
		threads_await_fence(trackers->threads, event);
		fences_wait(&trackers->fences, event);
		break;
	case SYSTEM_BUFFER:
		if (event->buffer.kind == BUFFER_DONE)
			threads_complete(trackers->threads, event,
					 video_completion(trackers->video, &event->buffer));
		else
			threads_handle_frame(trackers->threads, event);
		video_step(trackers->video, event);
		break;
	case SYSTEM_VIDEO_DEQUEUE:
		threads_handle_frame(trackers->threads, event);
		video_dequeue(trackers->video, event);
		break;
	case SYSTEM_VIDEO_NODE:
		video_name(trackers->video, &event->node);
		break;
	case SYSTEM_ELEMENT:
		if (event->element.kind != ELEMENT_HOLDS && event->element.kind != ELEMENT_STOPS)
			threads_handle_frame(trackers->threads, event);
		elements_step(&trackers->elements, event, threads_owner(trackers->threads, event));
		break;
	case SYSTEM_MARKER:
		spans_mark(&trackers->spans, event, threads_owner(trackers->threads, event));
		break;
	case SYSTEM_JUDGED_FRAME:
		threads_handle_frame(trackers->threads, event);
		judged_frames_add(&trackers->judged, event,
				  threads_owner(trackers->threads, event));
		break;
	case SYSTEM_THREAD_STATE:
		threads_set_state(trackers->threads, event);
		break;
	case SYSTEM_LOST:
		spans_lose(&trackers->spans, event);
		threads_lose(trackers->threads, event);
		video_lose(trackers->video, event);
		break;
	case SYSTEM_CAPTURE:
	case SYSTEM_VBLANK:
	case SYSTEM_JOB_END:
		break;
	}
	capture_channels_follow(trackers->channels, event);
	displays_follow(trackers->displays, event);
}

struct trackers *trackers_new(struct timeline *timeline)
{
	struct trackers *trackers = xcalloc(1, sizeof(*trackers));

	trackers->consumer.consume = consume;
	trackers->sorter = timeline->sorter = sorter_new(&trackers->consumer);
	trackers->tasks = timeline->tasks = task_tracker_new();
	trackers->threads = threads_new();
	trackers->video = video_new();
	trackers->channels = capture_channels_new();
	trackers->displays = displays_new(trackers->threads);
	return trackers;
}

void trackers_free(struct trackers *trackers)
{
	capture_channels_free(trackers->channels);
	displays_free(trackers->displays);
	elements_free(&trackers->elements);
	video_free(trackers->video);
	judged_frames_free(&trackers->judged);
	span_tracker_free(&trackers->spans);
	fences_free(&trackers->fences);
	threads_free(trackers->threads);
	task_tracker_free(trackers->tasks);
	sorter_free(trackers->sorter);
	free(trackers);
}

void trackers_advance(struct trackers *trackers, int64_t now_ns)
{
	task_tracker_advance(trackers->tasks, now_ns);
}

void trackers_flush(struct trackers *trackers)
{
	int64_t now_ns = sorter_now(trackers->sorter);

	if (trackers->finished || now_ns == TIME_UNKNOWN)
		return;
	threads_flush(trackers->threads, now_ns);
	video_flush(trackers->video, now_ns, false);
	capture_channels_flush(trackers->channels, now_ns, false);
	displays_flush(trackers->displays, now_ns);
	elements_flush(&trackers->elements, now_ns, false);
}

static void end_scheduling(struct trackers *trackers)
{
	int64_t end_ns = trackers->scheduler_end_ns;

	threads_finish(trackers->threads, trackers->scheduler);
	if (end_ns == trackers->end_ns)
		return;
	/* Another file goes on after the one that showed the threads. */
	trackers->scheduler->timeline->scheduled_until_ns = end_ns;
	threads_lose(trackers->threads,
		     &(struct system_event){ SYSTEM_LOST, .cpu = EVERY_CPU, .time_ns = end_ns,
					     .outlet = trackers->scheduler,
					     .lost = { end_ns, TIME_LIMIT } });
}

void trackers_finish(struct trackers *trackers)
{
	int64_t now_ns;

	sorter_finish(trackers->sorter);
	now_ns = sorter_now(trackers->sorter);
	if (trackers->scheduler)
		end_scheduling(trackers);
	threads_flush(trackers->threads, now_ns);
	video_flush(trackers->video, now_ns, true);
	capture_channels_flush(trackers->channels, now_ns, true);
	displays_flush(trackers->displays, TIME_LIMIT);
	elements_flush(&trackers->elements, now_ns, true);
	fences_abandon(&trackers->fences);
	spans_abandon(&trackers->spans);
	task_tracker_finish(trackers->tasks);
	trackers->finished = true;
}
