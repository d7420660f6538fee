#include "analysis/spans.h"
#include "analysis/eviction.h"
#include "analysis/histogram.h"

enum { MAX_ROWS = 4096 };

struct span_sums {
	struct span_key {
		const char *name;
		const char *source;
		uint64_t process;
	} key;
	struct process_identity process;
	uint64_t last_span;
	uint64_t count;
	struct histogram run;
};

static void make_room(struct spans *spans)
{
	struct candidate *candidates = NULL;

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

void spans_add(struct spans *spans, const struct event *event, struct process_identity process)
{
	struct span_key key = { event->span.name, event->source, process.serial };
	struct span_sums *sums = hmgetp_null(spans->sums, key);

	if (!sums) {
		if (hmlen(spans->sums) == MAX_ROWS)
			make_room(spans);
		hmputs(spans->sums, (struct span_sums){ key });
		sums = hmgetp(spans->sums, key);
	}
	sums->process = process;
	sums->last_span = ++spans->count;
	sums->count++;
	if (!event->span.truncated)
		histogram_add(&sums->run, time_between(event->span.begin_ns, event->time_ns) -
						  event->span.nested_ns);
}

static int by_process_and_name(const void *left, const void *right)
{
	const struct report_span *a = left, *b = right;

	return a->pid != b->pid ? ORDER(a->pid, b->pid) : strcmp(a->name, b->name);
}

void spans_report(const struct spans *spans, struct report *report)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++) {
		const struct span_sums *sums = &spans->sums[i];
		struct report_span span = {
			.name = sums->key.name,
			.source = sums->key.source,
			.pid = sums->process.pid,
			.process = sums->process.name,
			.count = sums->count,
			.truncated = sums->count - sums->run.mean.count,
			.run = histogram_stats(&sums->run),
		};

		arrput(report->spans, span);
	}
	array_sort(report->spans, by_process_and_name);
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
}
