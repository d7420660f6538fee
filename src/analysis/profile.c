#include "analysis/profile.h"

enum { MAX_EVENTS = 32, MAX_THREADS = 16384, RECENT_THREADS = 64 };

struct function_sums {
	struct report_function sums;
	uint64_t last_sample; /* that it was in, so that recursion counts once */
};

struct part_entry {
	struct part_key {
		int64_t pid;
		int64_t tid;
		uint64_t name; /* as wide as the others, since padding would be hashed */
	} key;
	struct report_part part;
};

struct event_sums {
	const struct sampled_event *event;
	struct sampled all;
	struct function_sums *functions; /* by id */
	struct part_entry *threads;	 /* stb_ds map */
	size_t recent[RECENT_THREADS];	 /* places in it, since hashing is slower */
};

static void add(struct sampled *sum, struct sampled more)
{
	sum->samples += more.samples;
	sum->weight = add_saturating(sum->weight, more.weight);
}

static struct owner only_name(const char *name)
{
	return (struct owner){ PID_UNKNOWN, PID_UNKNOWN, name };
}

/* Valid until the next call. */
static struct report_part *part_of(struct part_entry **parts, struct owner owner)
{
	struct part_key key = { owner.pid, owner.tid, (uintptr_t)owner.name };
	struct part_entry *entry = hmgetp_null(*parts, key);

	if (entry)
		return &entry->part;
	if (hmlen(*parts) >= MAX_THREADS && (owner.pid != PID_UNKNOWN || owner.tid != PID_UNKNOWN))
		return part_of(parts, only_name(owner.name));
	hmputs(*parts, ((struct part_entry){ key, { owner } }));
	return &hmgetp(*parts, key)->part;
}

static void add_to_name(struct part_entry **parts, const char *name, struct sampled more)
{
	add(&part_of(parts, only_name(name))->sampled, more);
}

static struct report_part *thread_part(struct event_sums *sums, struct owner thread)
{
	size_t *recent = &sums->recent[(uint64_t)thread.tid % RECENT_THREADS];
	struct report_part *part =
		*recent < hmlenu(sums->threads) ? &sums->threads[*recent].part : NULL;

	if (part && part->owner.tid == thread.tid && part->owner.pid == thread.pid &&
	    part->owner.name == thread.name)
		return part;
	part = part_of(&sums->threads, thread);
	*recent = container_of(part, struct part_entry, part) - sums->threads;
	return part;
}

/* NULL past the limit, which never keeps out an input's main event. */
static struct event_sums *sums_of(struct profile *profile, const struct sampled_event *event)
{
	array_each(sums, profile->events)
		if (sums->event->name == event->name && sums->event->unit == event->unit)
			return sums;
	if (arrlen(profile->events) >= MAX_EVENTS - !event->is_main)
		return NULL;
	arrput(profile->events, (struct event_sums){ event });
	return &arrlast(profile->events);
}

void profile_add(struct profile *profile, const struct event *sample)
{
	struct event_sums *sums = sums_of(profile, sample->stack.event);
	struct sampled one = { 1, sample->stack.weight };

	if (!sums) {
		profile->left_out++;
		profile->source = sample->source;
		return;
	}
	add(&sums->all, one);
	add(&thread_part(sums, sample->owner)->sampled, one);
	for (const struct stack *call = sample->stack.stack; call; call = call->caller) {
		struct function_sums *slot = array_slot(sums->functions, call->function->id);

		slot->sums.function = call->function;
		if (call == sample->stack.stack)
			add(&slot->sums.self, one);
		if (slot->last_sample != sums->all.samples)
			add(&slot->sums.total, one);
		slot->last_sample = sums->all.samples;
	}
}

static int heavier_first(struct sampled a, struct sampled b)
{
	return ORDER(b.weight, a.weight) ?: ORDER(b.samples, a.samples);
}

static int hottest_first(const void *left, const void *right)
{
	const struct report_function *a = left, *b = right;
	int order = heavier_first(a->self, b->self) ?: heavier_first(a->total, b->total);

	return order ?: ORDER(a->function->id, b->function->id);
}

static int heaviest_part_first(const void *left, const void *right)
{
	const struct report_part *a = left, *b = right;
	int order = heavier_first(a->sampled, b->sampled) ?: ORDER(a->owner.tid, b->owner.tid);

	return order ?: strcmp(empty_if_null(a->owner.name), empty_if_null(b->owner.name));
}

static int main_first(const void *left, const void *right)
{
	const struct report_profile *a = left, *b = right;
	int order = ORDER(b->event->is_main, a->event->is_main)
			    ?: ORDER(b->all.samples, a->all.samples);

	return order ?: strcmp(a->event->name, b->event->name);
}

static struct report_part *list_parts(const struct part_entry *entries)
{
	struct report_part *parts = NULL;

	for (ptrdiff_t i = 0; i < hmlen(entries); i++)
		arrput(parts, entries[i].part);
	array_sort(parts, heaviest_part_first);
	return parts;
}

static struct report_profile report_of(const struct event_sums *sums)
{
	struct report_profile profile = { sums->event, sums->all };
	struct part_entry *objects = NULL, *names = NULL;

	array_each(slot, sums->functions) {
		if (slot->sums.total.samples)
			arrput(profile.functions, slot->sums);
		if (slot->sums.self.samples)
			add_to_name(&objects, slot->sums.function->object, slot->sums.self);
	}
	array_sort(profile.functions, hottest_first);
	profile.objects = list_parts(objects);
	profile.threads = list_parts(sums->threads);
	array_each(thread, profile.threads)
		add_to_name(&names, thread->owner.name, thread->sampled);
	profile.thread_names = list_parts(names);
	hmfree(objects);
	hmfree(names);
	return profile;
}

void profile_report(const struct profile *profile, struct report *report)
{
	array_each(sums, profile->events)
		arrput(report->profiles, report_of(sums));
	array_sort(report->profiles, main_first);
	if (profile->left_out)
		report_add_loss(report, profile->source, profile->left_out,
				"samples of events past the limit of %d profiles", MAX_EVENTS);
}

void profile_restart(struct profile *profile)
{
	array_each(sums, profile->events) {
		arrfree(sums->functions);
		hmfree(sums->threads);
	}
	arrfree(profile->events);
	profile->left_out = 0;
}
