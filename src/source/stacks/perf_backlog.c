#include "source/stacks/perf_backlog.h"

void perf_backlog_free(struct perf_backlog *backlog)
{
	arrfree(backlog->items);
	buffer_free(&backlog->bytes);
	buffer_free(&backlog->spare);
}

struct text perf_backlog_store(struct perf_backlog *backlog, struct text first, struct text second)
{
	size_t start = backlog->bytes.size;

	buffer_put_text(&backlog->bytes, first);
	buffer_put_text(&backlog->bytes, second);
	return text_after(buffer_text(&backlog->bytes), start);
}

void perf_backlog_add(struct perf_backlog *backlog, struct backlog_item item, struct text record)
{
	item.offset =
		record.size ? (size_t)(record.data - backlog->bytes.data) : backlog->bytes.size;
	item.size = record.size;
	arrput(backlog->items, item);
}

static int earliest_first(const void *left, const void *right)
{
	const struct backlog_item *a = left, *b = right;

	return a->time_ns != b->time_ns ? ORDER(a->time_ns, b->time_ns)
					: ORDER(a->offset, b->offset);
}

/* Only the new items, and the few old ones that they overtake. */
void perf_backlog_sort(struct perf_backlog *backlog)
{
	struct backlog_item *items = backlog->items;
	size_t count = arrlenu(items), from = backlog->sorted;
	int64_t earliest_ns = INT64_MAX;
	bool in_order = true;

	for (size_t i = from; i < count; i++) {
		earliest_ns = MIN(earliest_ns, items[i].time_ns);
		in_order &= !i || items[i - 1].time_ns <= items[i].time_ns;
	}
	while (from > backlog->done && items[from - 1].time_ns > earliest_ns)
		from--;
	if (!in_order)
		qsort(items + from, count - from, sizeof(*items), earliest_first);
	backlog->sorted = count;
}

void perf_backlog_compact(struct perf_backlog *backlog)
{
	struct buffer kept = backlog->spare;

	if (2 * backlog->done < arrlenu(backlog->items))
		return;
	if (backlog->done)
		arrdeln(backlog->items, 0, backlog->done);
	backlog->sorted -= backlog->done;
	backlog->done = 0;
	kept.size = 0;
	array_each(item, backlog->items) {
		buffer_put_text(&kept, perf_backlog_bytes(backlog, item));
		item->offset = kept.size - item->size;
	}
	backlog->spare = backlog->bytes;
	backlog->bytes = kept;
}
