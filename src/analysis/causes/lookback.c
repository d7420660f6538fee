#include "analysis/causes/lookback.h"

/* A thread's transfers that follow each other this closely are kept as one. */
#define ONE_TRANSFER_NS (5 * NS_PER_MS)

/* Tidying moves every segment that stays, so it is done seldom. */
enum { TIDY_EVERY = LOOKBACK_MAX_SEGMENTS / 4, FEW_SEGMENTS = 64, MAX_NESTED = 256 };
enum { NEARBY = 8 };

static uint64_t key_of(enum past_kind kind, int64_t id)
{
	return (uint64_t)kind << 32 | (uint32_t)id;
}

static size_t recent_slot(enum past_kind kind, int64_t id)
{
	return ((uint32_t)id + 51 * kind) % RECENT_PASTS;
}

const struct past *lookback_find(const struct lookback *lookback, enum past_kind kind, int64_t id)
{
	struct past_entry *pasts = lookback->pasts; /* a lookup writes to the variable */
	struct past_entry recent = lookback->recent[recent_slot(kind, id)];

	if (recent.value && recent.key == key_of(kind, id))
		return recent.value;
	return pasts ? hmget(pasts, key_of(kind, id)) : NULL;
}

struct owner lookback_thread(const struct lookback *lookback, int64_t tid)
{
	const struct past *past = lookback_find(lookback, PAST_THREAD, tid);

	return past ? past->identity : (struct owner){ PID_UNKNOWN, tid };
}

const struct past *lookback_next_thread(const struct lookback *lookback, size_t *position)
{
	while (*position < hmlenu(lookback->pasts)) {
		const struct past_entry *entry = &lookback->pasts[(*position)++];

		if (entry->key >> 32 == PAST_THREAD)
			return entry->value;
	}
	return NULL;
}

const struct segment *past_seek(const struct past *past, int64_t time_ns)
{
	size_t low = 0, high = arrlenu(past->segments), *sought = (size_t *)&past->sought;

	/* A walk's searches lie close together, and a whole search misses the cache at each step.
	 */
	if (*sought >= NEARBY && *sought <= high &&
	    past->segments[*sought - NEARBY].time.end_ns <= time_ns)
		low = *sought - NEARBY + 1;
	if (*sought + NEARBY < high && past->segments[*sought + NEARBY].time.end_ns > time_ns)
		high = *sought + NEARBY;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (past->segments[middle].time.end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return past->segments + (*sought = low);
}

static struct past *past_of(struct lookback *lookback, enum past_kind kind, int64_t id)
{
	struct past *past = hmget(lookback->pasts, key_of(kind, id));

	if (!past) {
		past = xcalloc(1, sizeof(*past));
		hmput(lookback->pasts, key_of(kind, id), past);
	}
	lookback->recent[recent_slot(kind, id)] = (struct past_entry){ key_of(kind, id), past };
	return past;
}

static size_t kept_count(const struct past *past, int64_t since_ns, size_t most)
{
	return MIN((size_t)(past->segments + arrlen(past->segments) - past_seek(past, since_ns)),
		   most);
}

static size_t total_kept(const struct lookback *lookback, int64_t since_ns, size_t most)
{
	size_t count = 0;

	for (ptrdiff_t i = 0; i < hmlen(lookback->pasts); i++)
		count += kept_count(lookback->pasts[i].value, since_ns, most);
	return count;
}

static void keep_last(struct past *past, size_t count)
{
	struct segment *kept = NULL;

	if (count && count < arrlenu(past->segments))
		arrdeln(past->segments, 0, arrlenu(past->segments) - count);
	if (count && arrcap(past->segments) <= 3 * count)
		return;
	/* An array that was once long would keep its memory. */
	if (count)
		memcpy(arraddnptr(kept, count), past->segments, count * sizeof(*kept));
	arrfree(past->segments);
	past->segments = kept;
}

static void tidy(struct lookback *lookback)
{
	size_t most = LOOKBACK_MAX_SEGMENTS;
	int64_t age_ns = LOOKBACK_MAX_AGE_NS;

	while (total_kept(lookback, lookback->now_ns - age_ns, most) >
	       LOOKBACK_MAX_SEGMENTS - TIDY_EVERY) {
		if (most > FEW_SEGMENTS)
			most -= most / 4;
		else
			age_ns /= 2;
	}
	for (ptrdiff_t i = hmlen(lookback->pasts); i--;) {
		struct past_entry entry = lookback->pasts[i];

		keep_last(entry.value, kept_count(entry.value, lookback->now_ns - age_ns, most));
		if (!entry.value->segments) {
			free(entry.value);
			(void)hmdel(lookback->pasts, entry.key);
		}
	}
	memset(lookback->recent, 0, sizeof(lookback->recent));
	arrfree(lookback->by_thread_id);
	arrfree(lookback->by_cpu_id);
	lookback->added_count = 0;
}

/* A wait that was cut only to be reported is one segment again. */
static void append(struct lookback *lookback, struct past *past, struct segment segment)
{
	struct segment *last = arrlen(past->segments) ? &arrlast(past->segments) : NULL;

	if (last && last->goes_on && last->state == segment.state &&
	    segment.state != THREAD_RUNNING && last->awaits_fence == segment.awaits_fence &&
	    (last->cpu < 0 || last->cpu == segment.cpu) &&
	    last->time.end_ns == segment.time.begin_ns) {
		segment.time.begin_ns = last->time.begin_ns;
		*last = segment;
		return;
	}
	arrput(past->segments, segment);
	lookback->now_ns = MAX(lookback->now_ns, segment.time.end_ns);
	lookback->added_count++;
}

static void describe_sleep(struct lookback *lookback, const struct thread_interval *interval,
			   struct segment *segment)
{
	const struct waker *waker = &interval->waker;

	segment->stack = interval->stack;
	segment->completion = segment->awaits_fence ? interval->awaited : waker->completion;
	segment->woken = waker->cpu;
	lookback->evidence |= interval->stack ? EVIDENCE_STACKS : 0;
	if (!waker->cpu) {
		segment->completion.kind =
			segment->awaits_fence ? COMPLETED_JOB : COMPLETED_NOTHING;
		return;
	}
	segment->tid = waker->tid;
	segment->context = waker->context;
	lookback->evidence |= EVIDENCE_WAKEUPS;
	/* Only sched_waking says whose CPU an interrupt, or an event with no flags, was on. */
	if (waker->tid != PID_UNKNOWN && waker->context != IRQ_CONTEXT_NONE)
		lookback->evidence |= EVIDENCE_WAKERS;
}

static void add_to_cpu(struct lookback *lookback, const struct thread_interval *interval,
		       struct segment segment)
{
	struct past **past = array_slot(lookback->by_cpu_id, interval->cpu->subject.id);

	if (!*past)
		*past = past_of(lookback, PAST_CPU, interval->cpu->number);
	segment.tid = interval->thread ? interval->thread->identity.tid : 0;
	append(lookback, *past, segment);
	lookback->evidence |= EVIDENCE_SWITCHES | (segment.interrupts.ns ? EVIDENCE_INTERRUPTS : 0);
}

static void add_to_thread(struct lookback *lookback, const struct thread_interval *interval,
			  struct segment segment)
{
	const struct thread *thread = interval->thread;
	struct past **past = array_slot(lookback->by_thread_id, thread->subject.id);

	if (!*past || (*past)->serial != thread->serial)
		*past = past_of(lookback, PAST_THREAD, thread->identity.tid);
	if ((*past)->serial != thread->serial)
		(*past)->life.begin_ns = segment.time.begin_ns;
	(*past)->life.end_ns = segment.time.end_ns;
	(*past)->ended = interval->next_state == THREAD_ENDED;
	(*past)->identity = thread->identity;
	(*past)->serial = thread->serial;
	append(lookback, *past, segment);
}

static void add_interval(struct lookback *lookback, const struct thread_interval *interval,
			 int64_t end_ns)
{
	const struct cpu *cpu = interval->cpu ?: interval->queue;
	struct segment segment = {
		.time = { interval->begin_ns, end_ns },
		.state = interval->state,
		.goes_on = interval->next_state == interval->state,
		.awaits_fence = interval->awaited.kind && interval->state != THREAD_RUNNING &&
				interval->state != THREAD_RUNNABLE,
		.ends_with_frame = interval->ends_with_frame,
		.priority = interval->priority,
		.cpu = cpu ? (int16_t)cpu->number : -1,
		.tid = PID_UNKNOWN,
	};

	if (interval->cpu)
		segment.interrupts = interval->interrupts;
	else if (interval->state == THREAD_RUNNABLE)
		segment.quota = interval->quota;
	else
		describe_sleep(lookback, interval, &segment);
	if (interval->cpu && end_ns > interval->begin_ns)
		add_to_cpu(lookback, interval, segment);
	if (interval->thread && (interval->state != THREAD_UNKNOWN || segment.awaits_fence))
		add_to_thread(lookback, interval, segment);
}

static void add_transfer(struct lookback *lookback, const struct event *event)
{
	struct past *past = past_of(lookback, PAST_TRANSFERS, 0);
	struct segment *last = past->segments ? &arrlast(past->segments) : NULL;

	if (last && last->tid == event->owner.tid && last->transfer.kind == event->transfer.kind &&
	    last->transfer.disk == event->transfer.disk &&
	    event->time_ns - last->time.begin_ns < ONE_TRANSFER_NS)
		last->transfer.bytes = add_saturating(last->transfer.bytes, event->transfer.bytes);
	else
		append(lookback, past,
		       (struct segment){ { event->time_ns, event->time_ns },
					 .tid = event->owner.tid,
					 .transfer = event->transfer,
					 .name = event->owner.name });
}

static void add_own_time(struct lookback *lookback, struct past *past, const char *element,
			 int64_t begin_ns, int64_t end_ns)
{
	if (arrlen(past->segments))
		begin_ns = MAX(begin_ns, arrlast(past->segments).time.end_ns);
	if (begin_ns < end_ns)
		append(lookback, past, (struct segment){ { begin_ns, end_ns }, .name = element });
}

/* The spans within this one have come before it, and it gets the time between them. */
static void add_element(struct lookback *lookback, const struct event *event)
{
	struct past *past = past_of(lookback, PAST_ELEMENTS, event->owner.tid);
	const struct span *span = &event->span;
	struct segment nested[MAX_NESTED];
	size_t count = 0;

	while (count < MAX_NESTED && arrlen(past->segments) &&
	       arrlast(past->segments).time.begin_ns >= span->begin_ns)
		nested[count++] = arrpop(past->segments);
	while (count--) {
		add_own_time(lookback, past, span->element, span->begin_ns,
			     nested[count].time.begin_ns);
		arrput(past->segments, nested[count]);
	}
	add_own_time(lookback, past, span->element, span->begin_ns, event->time_ns);
}

OUT_OF_LINE static void add_event(struct lookback *lookback, const struct event *event)
{
	if (event->kind == EVENT_THREAD) {
		add_interval(lookback, event->interval, event->time_ns);
	} else if (event->kind == EVENT_TRANSFER) {
		add_transfer(lookback, event);
	} else if (event->kind == EVENT_SPAN) {
		if (event->span.element && event->span.begin_ns < event->time_ns)
			add_element(lookback, event);
	} else if (event->stack.event->is_main && event->stack.event->follows_time) {
		append(lookback, past_of(lookback, PAST_SAMPLES, event->owner.tid),
		       (struct segment){ { event->time_ns, event->time_ns },
					 .stack = event->stack.stack });
		lookback->evidence |= EVIDENCE_SAMPLES;
	}
	if (lookback->added_count >= TIDY_EVERY)
		tidy(lookback);
}

void lookback_add(struct lookback *lookback, const struct event *event)
{
	if (event->kind == EVENT_THREAD)
		lookback->on |= event->interval->thread && event->interval->thread->handles_frames;
	else
		lookback->on |= event->kind == EVENT_SPAN && event->span.element;
	if (lookback->on)
		add_event(lookback, event);
}

static int64_t *part_for(struct thread_time *time, const struct segment *segment)
{
	if (segment->state == THREAD_RUNNABLE)
		return &time->preempted_ns;
	if (segment->awaits_fence)
		return &time->fence_ns;
	return segment->state == THREAD_RUNNING ? &time->running_ns : &time->sleeping_ns;
}

struct thread_time lookback_thread_time(const struct lookback *lookback, int64_t tid,
					struct range range)
{
	const struct past *past = lookback_find(lookback, PAST_THREAD, tid);
	struct thread_time time = { 0 };

	if (time_between(range.begin_ns, range.end_ns) != TIME_UNKNOWN)
		past_each(segment, past, range)
			*part_for(&time, segment) +=
				range_length(range_within(segment->time, range));
	return time;
}

void lookback_free(struct lookback *lookback)
{
	for (ptrdiff_t i = 0; i < hmlen(lookback->pasts); i++) {
		arrfree(lookback->pasts[i].value->segments);
		free(lookback->pasts[i].value);
	}
	hmfree(lookback->pasts);
	arrfree(lookback->by_thread_id);
	arrfree(lookback->by_cpu_id);
}
