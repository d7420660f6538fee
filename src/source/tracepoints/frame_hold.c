#include "source/tracepoints/frame_hold.h"

enum { MAX_HELD = 4096, MAX_SPELLS = 1024 };

static bool was_blind(const struct frame_hold *hold, const struct held_frame *held)
{
	/* A hole in steady running looks just like a drop by the driver. */
	if (hold->has_holes && held->frame.gap.cause == GAP_DRIVER)
		return true;
	array_each(spell, hold->blind)
		if (spell->from_ns < held->time_ns && spell->to_ns > held->previous_ns)
			return true;
	return false;
}

static void release(struct frame_hold *hold, struct held_frame held)
{
	struct event event = { .kind = EVENT_FRAME,
			       .time_ns = held.time_ns,
			       .owner = held.owner,
			       .frame = &held.frame };

	if (held.frame.gap.missing && was_blind(hold, &held)) {
		outlet_note(hold->outlet,
			    "%s skipped frame numbers while trace events were lost; "
			    "those frames may have arrived, and do not count as dropped",
			    held.frame.stream->name);
		held.frame.gap = (struct gap){ 0 };
		held.frame.continuous = false;
	}
	outlet_emit(hold->outlet, &event);
}

void frame_hold_add(struct frame_hold *hold, const struct held_frame *frame)
{
	if (!frame->frame.gap.missing && !arrlen(hold->frames)) {
		release(hold, *frame);
		return;
	}
	arrput(hold->frames, *frame);
	if (arrlen(hold->frames) >= MAX_HELD)
		frame_hold_settle(hold,
				  MAX(hold->frames[0].time_ns, hold->frames[MAX_HELD / 2].time_ns));
}

void frame_hold_lose(struct frame_hold *hold, int64_t from_ns, int64_t to_ns)
{
	if (to_ns == TIME_UNKNOWN) {
		hold->has_holes = true;
		return;
	}
	/* Joining the oldest two errs on the safe side. */
	if (arrlen(hold->blind) == MAX_SPELLS) {
		hold->blind[1].from_ns = MIN(hold->blind[0].from_ns, hold->blind[1].from_ns);
		hold->blind[1].to_ns = MAX(hold->blind[0].to_ns, hold->blind[1].to_ns);
		arrdel(hold->blind, 0);
	}
	arrput(hold->blind, ((struct blind_spell){ from_ns, to_ns }));
}

void frame_hold_settle(struct frame_hold *hold, int64_t time_ns)
{
	size_t count = 0;

	for (; count < arrlenu(hold->frames) && hold->frames[count].time_ns <= time_ns; count++)
		release(hold, hold->frames[count]);
	if (count)
		arrdeln(hold->frames, 0, count);
}

void frame_hold_free(struct frame_hold *hold)
{
	arrfree(hold->frames);
	arrfree(hold->blind);
}
