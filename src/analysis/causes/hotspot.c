#include "analysis/causes/hotspot.h"

/* A function is the hotspot with this much of the growth; otherwise its caller is tried. */
#define HOT_SHARE (1.0 / 3)
/* With less growth than this, all of the code has slowed alike, or none. */
#define MIN_GROWTH 0.2

enum { MIN_SAMPLES = 3 };

struct weighed_stack {
	const struct stack *key;
	struct weight {
		double samples;
		double growth;
	} value;
};

size_t hotspot_sample_count(const struct scene *scene, int64_t tid, struct range range)
{
	const struct past *samples = lookback_find(scene->lookback, PAST_SAMPLES, tid);
	size_t count = 0;

	past_each(sample, samples, range)
		count++;
	return count;
}

static void weigh(struct weighed_stack **stacks, const struct stack *stack, struct weight added)
{
	struct weight weight = hmget(*stacks, stack);

	weight.samples += added.samples;
	weight.growth += added.growth;
	hmput(*stacks, stack, weight);
}

static bool passes_through(const struct stack *stack, const struct function *function)
{
	while (stack && stack->function != function)
		stack = stack->caller;
	return stack;
}

/* Of the stacks that pass through the function; of all, if it is NULL. */
static struct weight weight_of(const struct weighed_stack *stacks, const struct function *function)
{
	struct weight sum = { 0 };

	for (ptrdiff_t i = 0; i < hmlen(stacks); i++) {
		if (!function || passes_through(stacks[i].key, function)) {
			sum.samples += stacks[i].value.samples;
			sum.growth += stacks[i].value.growth;
		}
	}
	return sum;
}

/* The heaviest stack of the function that grew most by its own samples. */
static const struct stack *heaviest(const struct weighed_stack *stacks)
{
	struct {
		const struct function *key;
		double value;
	} *own = NULL;
	const struct weighed_stack *best = stacks;

	for (ptrdiff_t i = 0; i < hmlen(stacks); i++) {
		double sum = hmget(own, stacks[i].key->function) + stacks[i].value.growth;

		hmput(own, stacks[i].key->function, sum);
	}
	for (ptrdiff_t i = 1; i < hmlen(stacks); i++) {
		double growth = hmget(own, stacks[i].key->function);
		double most = hmget(own, best->key->function);

		if (growth > most ||
		    (growth == most && stacks[i].value.growth > best->value.growth))
			best = &stacks[i];
	}
	hmfree(own);
	return best->key;
}

static void place_link(const struct scene *scene, struct weighed_stack *stacks, struct link *link)
{
	struct weight all = weight_of(stacks, NULL), part;
	const struct stack *at;

	if (all.growth < MIN_GROWTH * all.samples) {
		for (ptrdiff_t i = 0; i < hmlen(stacks); i++)
			stacks[i].value.growth = stacks[i].value.samples;
		all.growth = all.samples;
	}
	link->stack = heaviest(stacks);
	for (at = link->stack; at; at = at->caller) {
		part = weight_of(stacks, at->function);
		if (part.growth >= HOT_SHARE * all.growth &&
		    (at->function->name || at->function->object) &&
		    (at == link->stack || !is_kernel_plumbing(scene->rules, at->function)))
			break;
	}
	if (!at) {
		link->stack = NULL;
		return;
	}
	link->place = place_of_call(scene->rules, link->stack, at);
	link->place.samples = part.samples;
	link->place.all_samples = all.samples;
}

/* Page faults and reclaim may compute rather than sleep. */
static void notice_memory(const struct scene *scene, const struct weighed_stack *stacks,
			  struct link *link)
{
	const struct weighed_stack *most = NULL;
	struct weight part = { 0 }, all = weight_of(stacks, NULL);

	for (ptrdiff_t i = 0; i < hmlen(stacks); i++) {
		if (stack_meaning(scene->rules, stacks[i].key).kind != LINK_MEMORY)
			continue;
		part.samples += stacks[i].value.samples;
		part.growth += stacks[i].value.growth;
		if (!most || stacks[i].value.growth > most->value.growth)
			most = &stacks[i];
	}
	if (!most || 2 * part.growth <= all.growth || part.growth <= 0)
		return;
	link->kind = LINK_MEMORY;
	if (link->usual_ns != TIME_UNKNOWN)
		link->usual_ns =
			(int64_t)(link->duration_ns * (part.samples - part.growth) / all.samples);
	link->duration_ns = (int64_t)(link->duration_ns * part.samples / all.samples);
	link->stack = most->key;
	link->detail = stack_meaning(scene->rules, link->stack).detail;
	link->place = place_of_sleep(scene->rules, link->stack);
}

void hotspot_find(const struct scene *scene, const struct stretch *stretches, size_t count,
		  const struct usual *usual, double frames, struct link *link)
{
	struct weighed_stack *stacks = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct past *samples =
			lookback_find(scene->lookback, PAST_SAMPLES, stretches[i].tid);

		past_each(sample, samples, stretches[i].time)
			weigh(&stacks, sample->stack, (struct weight){ 1, 1 });
	}
	for (ptrdiff_t i = 0; usual && i < hmlen(usual->samples); i++)
		weigh(&stacks, usual->samples[i].key,
		      (struct weight){ 0, -frames * usual->samples[i].value });
	if (weight_of(stacks, NULL).samples >= MIN_SAMPLES) {
		place_link(scene, stacks, link);
		if (link->kind == LINK_CPU)
			notice_memory(scene, stacks, link);
	}
	hmfree(stacks);
}
