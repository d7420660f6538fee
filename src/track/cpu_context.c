#include "track/cpu_context.h"

/* With no handler's end to go by, a completion explains the wake-ups this soon after it. */
#define AT_ONCE_NS (250 * NS_PER_US)
/* Soft interrupts that a hard one has raised follow it within this time. */
#define AFTERMATH_NS (50 * NS_PER_US)

static enum irq_context running_level(const struct cpu_context *context)
{
	if (context->levels[IRQ_CONTEXT_HARD].handler)
		return IRQ_CONTEXT_HARD;
	return context->levels[IRQ_CONTEXT_SOFT].handler ? IRQ_CONTEXT_SOFT : IRQ_CONTEXT_NONE;
}

/* Some kinds of text lack the kernel's flags, and then the handlers' own events tell. */
static enum irq_context level_of(const struct cpu_context *context,
				 const struct system_event *event)
{
	return event->context == IRQ_CONTEXT_UNKNOWN && context->handlers_seen
		       ? running_level(context)
		       : event->context;
}

/* Among too many handlers the lightest gives way, so the heaviest is still found. */
static void charge(struct cpu_context *context, int64_t now_ns)
{
	const char *handler = context->levels[running_level(context)].handler;
	struct interrupt_time *slot = context->spent;
	int64_t length_ns = now_ns - context->charged_ns;

	context->charged_ns = now_ns;
	if (!handler)
		return;
	for (size_t i = 1; i < CONTEXT_MAX_HANDLERS && slot->handler != handler; i++)
		if (context->spent[i].handler == handler || context->spent[i].ns < slot->ns)
			slot = &context->spent[i];
	if (slot->handler != handler)
		*slot = (struct interrupt_time){ 0, handler };
	slot->ns += length_ns;
	context->total_ns += length_ns;
}

void context_interrupt(struct cpu_context *context, const struct system_event *event)
{
	const struct interrupt *interrupt = &event->interrupt;
	struct context_level *level = &context->levels[interrupt->level];
	struct context_level *soft = &context->levels[IRQ_CONTEXT_SOFT];
	bool aftermath = event->time_ns - context->interrupted_ns < AFTERMATH_NS;
	struct completion rule = level->rule;

	charge(context, event->time_ns);
	context->handlers_seen = true;
	if (interrupt->handler) {
		if (interrupt->completes.kind || level != soft || !aftermath)
			rule = interrupt->completes;
		*level = (struct context_level){ interrupt->handler, rule };
		if (level == soft)
			context->on_behalf_of_thread = interrupt->receives_packets && !aftermath;
		return;
	}
	if (level != soft || !context->on_behalf_of_thread)
		context->interrupted_ns = event->time_ns;
	*level = (struct context_level){ 0 };
	/* A soft interrupt goes on with the work of the hard one before it. */
	if (!soft->handler && level != soft)
		soft->rule = rule;
}

void context_complete(struct cpu_context *context, const struct system_event *event,
		      struct completion completion)
{
	struct context_level *level = &context->levels[level_of(context, event)];

	level->latest = completion;
	level->latest_ns = event->time_ns;
}

void context_reset(struct cpu_context *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(context->levels); i++) {
		context->levels[i].handler = NULL;
		context->levels[i].rule.kind = context->levels[i].latest.kind = COMPLETED_NOTHING;
	}
}

void context_describe_waker(struct cpu_context *context, const struct system_event *event,
			    struct waker *waker)
{
	struct context_level *level;

	waker->context = level_of(context, event);
	level = &context->levels[waker->context];
	if (level->latest.kind &&
	    (level->handler || event->time_ns - level->latest_ns < AT_ONCE_NS))
		waker->completion = level->latest;
	else if (waker->context == IRQ_CONTEXT_SOFT && level->handler &&
		 context->on_behalf_of_thread)
		waker->context = IRQ_CONTEXT_NONE; /* a packet over the loopback device */
	else
		waker->completion = level->rule;
}

struct interrupt_time context_take_time(struct cpu_context *context, int64_t now_ns)
{
	struct interrupt_time heaviest = { 0 };

	if (!context->handlers_seen)
		return heaviest;
	charge(context, now_ns);
	for (size_t i = 0; i < CONTEXT_MAX_HANDLERS; i++) {
		if (context->spent[i].ns > heaviest.ns)
			heaviest = context->spent[i];
		context->spent[i].ns = 0;
	}
	heaviest.ns = context->total_ns;
	context->total_ns = 0;
	return heaviest;
}
