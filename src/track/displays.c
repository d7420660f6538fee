#include <math.h>
#include <stdio.h>

#include "track/displays.h"
#include "track/flips.h"
#include "track/thread_evidence.h"

/* The wake-ups of a flip lie this close to its event. */
#define WAKE_UP_NS (200 * NS_PER_US)
/* No display is faster, so a count that runs ahead of this is another device's. */
#define MIN_REFRESH_NS NS_PER_MS
/* For this long after its last flip, a client is taken to be still drawing. */
#define CLIENT_LINGER_NS NS_PER_S

enum { SEQUENCE_SLACK = 8, MODE_CHANGE_VBLANKS = 4 };

struct display {
	uint32_t crtc;
	const char *name;
	/* The latest vblank, and the time that those of the current mode have taken. */
	uint32_t sequence;
	int64_t vblank_ns;
	double timed_ns;
	double timed_vblanks;
	uint32_t off_beat;

	struct flip last;
	bool handled;		/* its committer has had a turn since */
	int64_t client_flip_ns; /* the last that a client asked to hear of */
	struct producers producers;
	struct flips flips;
};

struct display_tracker {
	struct thread_tracker *threads;
	struct display **displays;
	struct vblank_step *waits; /* stb_ds array */
	int64_t lost_until_ns;
	bool has_holes;
	bool told_of_no_vblanks;
	/* A flip that may yet wake its committer, and a wake-up that may yet prove a flip's. */
	struct display *flipped;
	int32_t flipped_cpu;
	struct system_event wakeup;
};

struct display_tracker *displays_new(struct thread_tracker *threads)
{
	struct display_tracker *displays = xcalloc(1, sizeof(*displays));

	displays->threads = threads;
	displays->lost_until_ns = TIME_UNKNOWN;
	return displays;
}

void displays_free(struct display_tracker *displays)
{
	array_each(display, displays->displays) {
		flips_free(&(*display)->flips);
		free(*display);
	}
	arrfree(displays->displays);
	arrfree(displays->waits);
	free(displays);
}

static int32_t vblanks_between(uint32_t from, uint32_t to)
{
	return (int32_t)(to - from);
}

static double refresh_of(const struct display *display)
{
	return display->timed_vblanks ? display->timed_ns / display->timed_vblanks : 0;
}

/* How far the event's count is from what the display's should be by now; INFINITY if impossible. */
static double distance_to(const struct display *display, const struct system_event *event)
{
	int64_t elapsed_ns = event->time_ns - display->vblank_ns;
	int32_t step = vblanks_between(display->sequence, event->vblank.sequence);

	if (step < -SEQUENCE_SLACK || step > elapsed_ns / MIN_REFRESH_NS + SEQUENCE_SLACK)
		return INFINITY;
	return fabs(step - (refresh_of(display) ? elapsed_ns / refresh_of(display) : 0));
}

static struct display *add_display(struct display_tracker *displays,
				   const struct system_event *event, size_t namesakes)
{
	struct display *display;
	char name[32];

	if (arrlen(displays->displays) == DISPLAYS_MAX) {
		outlet_loss(event->outlet, TIME_UNKNOWN, 1,
			    "vblanks of displays past the limit of %d were left out", DISPLAYS_MAX);
		return NULL;
	}
	if (namesakes)
		snprintf(name, sizeof(name), "crtc%u_%zu", event->vblank.crtc, namesakes + 1);
	else
		snprintf(name, sizeof(name), "crtc%u", event->vblank.crtc);
	display = xcalloc(1, sizeof(*display));
	*display = (struct display){ event->vblank.crtc,
				     outlet_intern(event->outlet, text_of(name)),
				     event->vblank.sequence,
				     event->time_ns,
				     .client_flip_ns = TIME_UNKNOWN,
				     .flips.outlet = event->outlet };
	producers_init(&display->producers);
	arrput(displays->displays, display);
	return display;
}

/* Events name no device, and each numbers its CRTCs from 0. Their counts of vblanks differ. */
static struct display *display_of(struct display_tracker *displays,
				  const struct system_event *event)
{
	struct display *nearest = NULL;
	size_t namesakes = 0;

	array_each(display, displays->displays) {
		if ((*display)->crtc != event->vblank.crtc)
			continue;
		namesakes++;
		if (distance_to(*display, event) <
		    (nearest ? distance_to(nearest, event) : INFINITY))
			nearest = *display;
	}
	return nearest ?: add_display(displays, event, namesakes);
}

static void time_vblank(struct display *display, const struct system_event *event)
{
	int32_t step = vblanks_between(display->sequence, event->vblank.sequence);
	double elapsed_ns = event->time_ns - display->vblank_ns, refresh_ns = refresh_of(display);

	if (step <= 0)
		return;
	display->sequence = event->vblank.sequence;
	display->vblank_ns = event->time_ns;
	/* While the interrupt is off, the count may stand still or be estimated. */
	if (step > SEQUENCE_SLACK || elapsed_ns > NS_PER_S)
		return;
	if (refresh_ns && fabs(elapsed_ns / step - refresh_ns) > 0.1 * refresh_ns) {
		if (++display->off_beat < MIN(MODE_CHANGE_VBLANKS, display->timed_vblanks))
			return;
		display->timed_ns = display->timed_vblanks = 0;
	}
	display->off_beat = 0;
	display->timed_ns += elapsed_ns;
	display->timed_vblanks += step;
	if (display->flips.stream)
		display->flips.stream->refresh_ns = refresh_of(display);
}

static void await(struct display_tracker *displays, const struct vblank_step *step)
{
	if (arrlen(displays->waits) == DISPLAYS_MAX_WAITS)
		arrdel(displays->waits, 0);
	arrput(displays->waits, *step);
}

/* The end of a wait for a vblank is delivered just as a flip is. */
static bool ends_wait(struct display_tracker *displays, const struct vblank_step *step)
{
	array_each(wait, displays->waits) {
		if (wait->crtc == step->crtc && wait->client == step->client &&
		    (uint32_t)(step->sequence - wait->sequence) <= INT32_MAX) {
			ptrdiff_t index = wait - displays->waits;

			arrdel(displays->waits, index);
			return true;
		}
	}
	return false;
}

/* The kernel's workers finish commits that others made. */
static bool may_commit(const struct system_event *event)
{
	return event->kind == SYSTEM_WAKEUP && event->wakeup.woken.tid &&
	       strncmp(event->wakeup.woken.name, "kworker/", strlen("kworker/")) != 0;
}

static void nominate(struct display *display, const struct system_event *wakeup)
{
	const struct named_thread *woken = &wakeup->wakeup.woken;
	struct owner thread = display->producers.committer;

	if (thread.tid != woken->tid)
		thread = (struct owner){ PID_UNKNOWN, woken->tid,
					 outlet_intern(wakeup->outlet, text_of(woken->name)) };
	producers_nominate(&display->producers, thread, wakeup->time_ns);
}

static void add_flip(struct display_tracker *displays, struct display *display,
		     const struct system_event *event)
{
	struct frame_stream template = { .name = display->name,
					 .kind = "display",
					 .refresh_ns = refresh_of(display) };
	struct flip flip = { event->time_ns, event->vblank.sequence };

	if (!display->flips.stream) {
		display->flips.stream = outlet_frame_stream(event->outlet, template);
	} else if (vblanks_between(display->last.sequence, flip.sequence) > 0) {
		flip.vblanks = flip.sequence - display->last.sequence;
		flip.over_loss = displays->lost_until_ns > display->last.time_ns;
	} else {
		return;
	}
	flip.work = producers_flip(&display->producers, flip.time_ns,
				   flip.time_ns - llround(refresh_of(display)));
	display->last = flip;
	display->handled = false;
	display->flips.has_holes = displays->has_holes;
	if (display->flips.stream)
		flips_add(&display->flips, flip);
}

static void deliver(struct display_tracker *displays, struct display *display,
		    const struct system_event *event)
{
	const struct system_event *wakeup = &displays->wakeup;

	if (ends_wait(displays, &event->vblank))
		return;
	if (event->vblank.client)
		display->client_flip_ns = event->time_ns;
	/* Between a client's frames, commits that nobody hears of move a cursor or set a property.
	 */
	else if (display->client_flip_ns > event->time_ns - CLIENT_LINGER_NS)
		return;
	add_flip(displays, display, event);
	/* A blocking commit may wait for the vblank itself, and is then woken first. */
	if (!event->vblank.client && may_commit(wakeup) && wakeup->cpu == event->cpu &&
	    event->time_ns - wakeup->time_ns < WAKE_UP_NS) {
		nominate(display, wakeup);
	} else {
		displays->flipped = display;
		displays->flipped_cpu = event->cpu;
	}
}

OUT_OF_LINE static void step_vblank(struct display_tracker *displays,
				    const struct system_event *event)
{
	const struct vblank_step *step = &event->vblank;
	struct display *display;

	if (step->kind == VBLANK_AWAITED) {
		await(displays, step);
		return;
	}
	/* A CRTC that is off has no count, and nor has a device that never has vblanks. */
	if (!step->sequence) {
		if (step->client && !displays->told_of_no_vblanks)
			outlet_note(event->outlet, "flips that come at no vblank are not counted");
		displays->told_of_no_vblanks |= step->client != 0;
		return;
	}
	display = display_of(displays, event);
	if (!display)
		return;
	threads_complete(displays->threads, event,
			 (struct completion){ COMPLETED_VBLANK, display->name });
	time_vblank(display, event);
	if (step->kind == VBLANK_DELIVERED)
		deliver(displays, display, event);
	flips_release(&display->flips, event->time_ns);
}

static void find_committer(struct display_tracker *displays, const struct system_event *event)
{
	struct display *flipped = displays->flipped;

	if (flipped && event->cpu == displays->flipped_cpu) {
		if (event->kind == SYSTEM_SWITCH ||
		    event->time_ns - flipped->last.time_ns > WAKE_UP_NS) {
			displays->flipped = NULL;
		} else if (may_commit(event)) {
			nominate(flipped, event);
			displays->flipped = NULL;
		}
	}
	if (may_commit(event) && event->context != IRQ_CONTEXT_NONE)
		displays->wakeup = *event;
}

static void follow_producers(struct display_tracker *displays, struct display *display,
			     const struct system_event *event)
{
	struct producers *producers = &display->producers;

	producers_follow(producers, event);
	/* The committer's first turn after a flip is when it learns of that frame. */
	if (event->kind == SYSTEM_SWITCH && !display->handled && !producers->awaits_fence &&
	    event->cpu_switch.next.tid == producers->committer.tid) {
		struct system_event turn = *event;

		turn.current = producers->committer;
		threads_handle_frame(displays->threads, &turn);
		display->handled = true;
	}
}

OUT_OF_LINE static void lose(struct display_tracker *displays, const struct system_event *event)
{
	displays->has_holes |= event->lost.to_ns == TIME_UNKNOWN;
	displays->lost_until_ns = MAX(displays->lost_until_ns, event->lost.to_ns);
	arrsetlen(displays->waits, 0);
	array_each(display, displays->displays) {
		(*display)->flips.has_holes = displays->has_holes;
		if (event->lost.to_ns != TIME_UNKNOWN && event->lost.from_ns < event->time_ns)
			flips_doubt(&(*display)->flips, event->lost.from_ns);
	}
}

OUT_OF_LINE static void follow_threads(struct display_tracker *displays,
				       const struct system_event *event)
{
	find_committer(displays, event);
	array_each(display, displays->displays)
		follow_producers(displays, *display, event);
}

void displays_follow(struct display_tracker *displays, const struct system_event *event)
{
	if (event->kind == SYSTEM_VBLANK)
		step_vblank(displays, event);
	else if (event->kind == SYSTEM_LOST)
		lose(displays, event);
	else if (displays->displays)
		follow_threads(displays, event);
}

void displays_flush(struct display_tracker *displays, int64_t now_ns)
{
	array_each(display, displays->displays) {
		flips_release(&(*display)->flips, now_ns);
		if (now_ns == TIME_LIMIT && !(*display)->flips.stream && refresh_of(*display))
			outlet_note((*display)->flips.outlet,
				    "%s refreshes at %.1f Hz, and the trace shows no flip of it "
				    "(drm:drm_vblank_event_delivered)",
				    (*display)->name, NS_PER_S / refresh_of(*display));
	}
}
