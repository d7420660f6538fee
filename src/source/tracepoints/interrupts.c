/* Interrupt handlers, hard and soft, and timers that expire. */
#include <stdio.h>

#include "source/tracepoints/translators.h"

enum { NUMBER, NAME };
enum { KNOWN_HANDLERS = 64 };
enum { SOFT_TIMER = 1, SOFT_NET_RX = 3, SOFT_HRTIMER = 8 };

struct interrupts {
	struct translator translator;
	struct router *router;
	/* By number. In a storm, making the names anew would be most of the work. */
	struct known_handler {
		uint64_t number;
		const char *name;
		struct interrupt entry;
	} known[KNOWN_HANDLERS];
};

static struct interrupt hard_entry(const struct outlet *outlet, uint64_t number, const char *name)
{
	struct interrupt entry = { IRQ_CONTEXT_HARD };
	char label[128];

	snprintf(label, sizeof(label), "irq %u (%s)", (unsigned)number, name);
	entry.handler = outlet_intern(outlet, text_of(label));
	/* A call from another CPU may be about anything. */
	if (strcasestr(name, "timer") || strcasestr(name, "tick"))
		entry.completes.kind = COMPLETED_TIMER;
	else if (strcmp(name, "IPI") != 0)
		entry.completes = (struct completion){ COMPLETED_INTERRUPT, entry.handler };
	return entry;
}

static void on_hard_entry(void *state, const struct hit *hit)
{
	struct interrupts *interrupts = state;
	const struct outlet *outlet = interrupts->router->outlet;
	uint64_t number = hit_number(hit, NUMBER);
	struct known_handler *known = &interrupts->known[number % KNOWN_HANDLERS];

	if (!known->name || known->number != number || !text_is(hit_text(hit, NAME), known->name)) {
		*known = (struct known_handler){ number,
						 outlet_intern(outlet, hit_text(hit, NAME)) };
		known->entry = hard_entry(outlet, number, known->name);
	}
	router_push(interrupts->router, SYSTEM_INTERRUPT, hit)->interrupt = known->entry;
}

static void on_soft_entry(void *router, const struct hit *hit)
{
	static const char *const names[] = {
		"softirq HI",	   "softirq TIMER",    "softirq NET_TX",  "softirq NET_RX",
		"softirq BLOCK",   "softirq IRQ_POLL", "softirq TASKLET", "softirq SCHED",
		"softirq HRTIMER", "softirq RCU",      "softirq",
	};
	struct text text = hit_text(hit, NUMBER); /* "3 [action=NET_RX]" */
	uint64_t number = hit_number(hit, NUMBER);
	struct interrupt entry = { IRQ_CONTEXT_SOFT };

	text_take_u64(&text, 10, &number);
	entry.handler = names[MIN(number, ARRAY_SIZE(names) - 1)];
	entry.receives_packets = number == SOFT_NET_RX;
	if (number == SOFT_TIMER || number == SOFT_HRTIMER)
		entry.completes.kind = COMPLETED_TIMER;
	else if (entry.receives_packets)
		entry.completes = (struct completion){ COMPLETED_INTERRUPT, "the network" };
	router_push(router, SYSTEM_INTERRUPT, hit)->interrupt = entry;
}

static void on_hard_exit(void *router, const struct hit *hit)
{
	router_push(router, SYSTEM_INTERRUPT, hit)->interrupt =
		(struct interrupt){ IRQ_CONTEXT_HARD };
}

static void on_soft_exit(void *router, const struct hit *hit)
{
	router_push(router, SYSTEM_INTERRUPT, hit)->interrupt =
		(struct interrupt){ IRQ_CONTEXT_SOFT };
}

static void on_timer(void *router, const struct hit *hit)
{
	router_push(router, SYSTEM_COMPLETION, hit)->completion =
		(struct completion){ COMPLETED_TIMER };
}

static void close_interrupts(struct translator *translator)
{
	free(container_of(translator, struct interrupts, translator));
}

void interrupts_subscribe(struct router *router)
{
	static const struct wanted_field hard[] = { { "irq" }, { "name" }, { 0 } };
	static const struct wanted_field soft[] = { { "vec" }, { 0 } }, none[] = { { 0 } };
	struct interrupts *interrupts = xcalloc(1, sizeof(*interrupts));
	const struct subscription subscriptions[] = {
		{ "irq_handler_entry", hard, on_hard_entry, interrupts },
		{ "irq_handler_exit", none, on_hard_exit, router },
		{ "softirq_entry", soft, on_soft_entry, router },
		{ "softirq_exit", none, on_soft_exit, router },
		{ "hrtimer_expire_entry", none, on_timer, router },
	};

	*interrupts = (struct interrupts){ { .close = close_interrupts }, router };
	router_keep(router, &interrupts->translator);
	if (outlet_wants(router->outlet, EVENT_THREAD))
		for (size_t i = 0; i < ARRAY_SIZE(subscriptions); i++)
			router_subscribe(router, subscriptions[i]);
}
