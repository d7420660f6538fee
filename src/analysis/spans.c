#include "analysis/spans.h"
#include "analysis/histogram.h"

enum { MAX_ROWS = 4096 };

struct span_sums {
	struct span_key {
		const char *name;
		const char *source;
		int64_t pid;
	} key;
	const char *process;
	uint64_t count;
	struct histogram run;
};

void spans_add(struct spans *spans, const struct event *event)
{
	struct span_key key = { event->span.name, event->source, event->owner.pid };
	struct span_sums *sums = hmgetp_null(spans->sums, key);

	if (!sums && hmlen(spans->sums) == MAX_ROWS) {
		spans->unlisted++;
		return;
	}
	if (!sums) {
		hmputs(spans->sums, (struct span_sums){ key });
		sums = hmgetp(spans->sums, key);
	}
	sums->process = event->owner.name ? event->owner.name : sums->process;
	sums->count++;
	if (!event->span.truncated)
		histogram_add(&sums->run, time_between(event->span.begin_ns, event->time_ns));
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
			.pid = sums->key.pid,
			.process = sums->process,
			.count = sums->count,
			.truncated = sums->count - sums->run.mean.count,
			.run = histogram_stats(&sums->run),
		};

		arrput(report->spans, span);
	}
	array_sort(report->spans, by_process_and_name);
	if (spans->unlisted)
		report_add_loss(report, NULL, spans->unlisted,
				"spans past the limit of %d names and processes were left out",
				MAX_ROWS);
}

void spans_free(struct spans *spans)
{
	for (ptrdiff_t i = 0; i < hmlen(spans->sums); i++)
		histogram_free(&spans->sums[i].run);
	hmfree(spans->sums);
	spans->unlisted = 0;
}
