#include <inttypes.h>

#include "analysis/eviction.h"
#include "analysis/histogram.h"
#include "analysis/spans.h"
#include "base/buffer.h"
#include "timeline/registry.h"
#include "timeline/timeline.h"

enum { MAX_ROWS = 4096 };
/* Names that differ only in their numbers are one, if there are so many, each as rare as this. */
enum { MIN_NUMBERED_NAMES = 64, MAX_SPANS_OF_A_NUMBER = 4 };

struct span_sums {
	struct span_key {
		const char *name;
		const char *source;
		uint64_t process; /* twice its serial, + 1 for a span on a track */
	} key;
	struct process_identity process;
	uint64_t last_span;
	uint64_t count;
	struct histogram run;
	struct {
		int64_t tid, begin_ns, end_ns;
	} last; /* of those that have a length */
	bool recursive;
};

static struct span_sums *sums_of(struct spans *spans, struct span_key key)
{
	struct span_sums *sums = hmgetp_null(spans->sums, key);

	if (sums)
		return sums;
	hmputs(spans->sums, (struct span_sums){ key });
	return hmgetp(spans->sums, key);
}

/* Gives its name with # for numbers, and a key for all that share that. Returns if it had any. */
static bool family_of(const struct span_sums *sums, char name[REGISTRY_MAX_NAME_SIZE],
		      struct buffer *family)
{
	bool numbered =
		fold_numbers(text_copy(text_of(sums->key.name), name, REGISTRY_MAX_NAME_SIZE));

	family->size = 0;
	buffer_printf(family, "%s %" PRIu64 " %s", sums->key.source, sums->key.process, name);
	return numbered;
}

static void merge_into(struct spans *spans, struct span_sums part, const char *name)
{
	struct span_key key = part.key;
	struct span_sums *whole;

	(void)hmdel(spans->sums, part.key);
	key.name = registry_intern(spans->registry, text_of(name));
	whole = sums_of(spans, key);
	spans->merged = key.name;
	whole->process = part.process;
	whole->last_span = MAX(whole->last_span, part.last_span);
	whole->count += part.count;
	histogram_merge(&whole->run, &part.run);
	histogram_free(&part.run);
}

/* Android and others put each frame's number in its spans' names: "DrawFrame 1234". */
static void merge_numbered(struct spans *spans)
{
	char name[REGISTRY_MAX_NAME_SIZE];
	struct buffer family = { 0 };
	struct {
		char *key;
		struct family {
			size_t names;
			double ns;
		} value;
	} *sizes = NULL;

	sh_new_arena(sizes);
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++) {
		const struct span_sums *sums = &spans->sums[i];
		bool numbered = family_of(sums, name, &family);
		struct family sum = shget(sizes, buffer_string(&family));

		/* A row with no number in such a family is what earlier ones were merged into. */
		sum.names += numbered ? sums->count <= MAX_SPANS_OF_A_NUMBER : MIN_NUMBERED_NAMES;
		sum.ns += sums->run.mean.sum;
		shput(sizes, buffer_string(&family), sum);
	}
	for (ptrdiff_t i = hmlen(spans->sums); i--;) {
		const struct span_sums *sums = &spans->sums[i];
		struct family sum;

		if (sums->count > MAX_SPANS_OF_A_NUMBER || !family_of(sums, name, &family))
			continue;
		sum = shget(sizes, buffer_string(&family));
		/* One that stands out keeps its name. */
		if (sum.names >= MIN_NUMBERED_NAMES && sums->run.mean.sum <= sum.ns / 10)
			merge_into(spans, *sums, name);
	}
	shfree(sizes);
	buffer_free(&family);
}

static void make_room(struct spans *spans)
{
	struct candidate *candidates = NULL;

	merge_numbered(spans);
	if (hmlen(spans->sums) < MAX_ROWS - MAX_ROWS / 16)
		return;
	for (size_t i = 0; i < hmlenu(spans->sums); i++) {
		const struct span_sums *sums = &spans->sums[i];

		arrput(candidates, ((struct candidate){ i, sums->run.mean.sum, sums->last_span }));
	}
	choose_evicted(candidates);
	array_each(evicted, candidates) {
		struct span_sums sums = spans->sums[evicted->index];

		spans->unlisted += sums.count;
		histogram_free(&sums.run);
		(void)hmdel(spans->sums, sums.key);
	}
	arrfree(candidates);
}

/* Spans come as they end, so the inner one is first, unless both end at once. */
static void watch_nesting(struct span_sums *sums, const struct event *event)
{
	sums->recursive |= sums->last.tid == event->owner.tid && !event->span.track &&
			   sums->last.end_ns > sums->last.begin_ns &&
			   (sums->last.begin_ns >= event->span.begin_ns ||
			    sums->last.end_ns == event->time_ns);
	sums->last = (typeof(sums->last)){ event->owner.tid, event->span.begin_ns, event->time_ns };
}

void spans_add(struct spans *spans, const struct event *event, struct process_identity process)
{
	struct span_key key = { event->span.name, event->source,
				2 * process.serial +
					(event->span.track && !event->span.as_thread) };
	struct span_sums *sums = hmgetp_null(spans->sums, key);

	spans->registry = event->timeline->registry;
	if (!sums && hmlen(spans->sums) == MAX_ROWS)
		make_room(spans);
	sums = sums ?: sums_of(spans, key);
	sums->process = process;
	sums->last_span = ++spans->count;
	sums->count++;
	if (!event->span.truncated && event->time_ns > event->span.begin_ns && !event->span.element)
		watch_nesting(sums, event);
	if (!event->span.truncated)
		histogram_add(&sums->run, time_between(event->span.begin_ns, event->time_ns) -
						  event->span.nested_ns);
}

static int by_process_and_name(const void *left, const void *right)
{
	const struct report_span *a = left, *b = right;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : strcmp(a->name, b->name) ?: ORDER(a->on_track, b->on_track);
}

/* A process gets its name from its main thread, which an early span may not have known. */
static void share_latest_names(struct spans *spans)
{
	struct {
		uint64_t key;
		const struct span_sums *value;
	} *latest = NULL;

	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++) {
		const struct span_sums *sums = &spans->sums[i],
				       *other = hmget(latest, sums->process.serial);

		if (!other || other->last_span < sums->last_span)
			hmput(latest, sums->process.serial, sums);
	}
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++)
		if (spans->sums[i].process.serial)
			spans->sums[i].process =
				hmget(latest, spans->sums[i].process.serial)->process;
	hmfree(latest);
}

void spans_report(struct spans *spans, struct report *report)
{
	merge_numbered(spans);
	share_latest_names(spans);
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++) {
		const struct span_sums *sums = &spans->sums[i];
		struct report_span span = {
			.name = sums->key.name,
			.source = sums->key.source,
			.pid = sums->process.pid,
			.process = sums->process.name,
			.on_track = sums->key.process % 2,
			.count = sums->count,
			.truncated = sums->count - sums->run.mean.count,
			.total_ns = sums->run.mean.sum,
			.recursive = sums->recursive,
			.run = histogram_stats(&sums->run),
		};

		arrput(report->spans, span);
	}
	array_sort(report->spans, by_process_and_name);
	if (spans->merged)
		report_add_note(
			report, NULL,
			"spans whose names differ only in their numbers are summed up, as in '%s'",
			spans->merged);
	if (spans->unlisted)
		report_add_loss(report, NULL, spans->unlisted,
				"spans are not listed: of more than %d names and processes, those "
				"with the least time are left out",
				MAX_ROWS);
}

void spans_free(struct spans *spans)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++)
		histogram_free(&spans->sums[i].run);
	hmfree(spans->sums);
	spans->unlisted = 0;
	spans->merged = NULL;
}
