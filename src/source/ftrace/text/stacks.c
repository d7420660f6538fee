#include "source/ftrace/text/stacks.h"

void text_stacks_see_event(struct text_stacks *stacks, const struct text_line *line)
{
	*array_slot(stacks->switched, line->cpu) = text_is(line->event, "sched_switch");
}

void text_stacks_begin(struct text_stacks *stacks, const struct text_line *line, int64_t time_ns,
		       struct owner thread)
{
	stacks->open = true;
	stacks->heading = (struct hit){ NULL, time_ns, line->cpu, line->context, thread };
	stacks->raw_time = line->raw_time;
	stacks->stack.depth = 0;
}

/* Where they know no name, the kernel prints 0xffff... or <ffff...>, and trace-cmd ffff... */
static bool take_address(struct text label, uint64_t *address)
{
	bool marked = text_take(&label, "0x") || text_take(&label, "<");
	size_t size = label.size;

	return text_take_u64(&label, 16, address) && (marked || size - label.size >= 8);
}

bool text_stacks_take_frame(struct text_stacks *stacks, struct text line)
{
	struct kernel_frame frame = { 0 };
	struct text label = text_trim(line);

	if (!text_take(&label, "=> ")) {
		text_stacks_end(stacks);
		return false;
	}
	if (take_address(label, &frame.address) || text_starts(label, "["))
		label.size = 0;
	frame.function = kernel_function(stacks->router->outlet, label);
	kernel_stack_add(&stacks->stack, frame);
	return true;
}

static void emit_record(struct text_stacks *stacks)
{
	const struct hit *heading = &stacks->heading;
	struct field field = kernel_stack_field(&stacks->stack, &stacks->text);
	struct event event = { EVENT_RECORD, heading->time_ns,
			       .owner = owner_with_pid(heading->current) };

	event.record =
		(struct record){ KERNEL_STACK_EVENT, stacks->raw_time, heading->cpu, &field, 1 };
	outlet_emit(stacks->router->outlet, &event);
}

void text_stacks_end(struct text_stacks *stacks)
{
	bool *switched;

	if (!stacks->open)
		return;
	stacks->open = false;
	switched = array_slot(stacks->switched, stacks->heading.cpu);
	if (outlet_wants(stacks->router->outlet, EVENT_RECORD))
		emit_record(stacks);
	if (*switched && outlet_wants(stacks->router->outlet, EVENT_THREAD))
		kernel_stack_push(stacks->router, &stacks->heading,
				  kernel_stack_intern(stacks->router->outlet, &stacks->stack));
	*switched = false;
}

void text_stacks_free(struct text_stacks *stacks)
{
	arrfree(stacks->switched);
	buffer_free(&stacks->text);
}
