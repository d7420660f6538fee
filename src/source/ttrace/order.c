#include "source/ttrace/order.h"

/* An idle ring is in every dump, but a damaged log may miss it in a few. */
enum { REMEMBERED_DUMPS = 3 };
/* Racing writers can share a UID, but only as many as there are CPUs. */
enum { MAX_SHARING = 64 };

#define HALF_WRAP UINT32_C(0x80000000)
/* Jiffies start this long before their own wrap. */
#define BOOT_LEAD_US UINT32_C(300000000)
/* Writers take no lock, so a stamp can be slightly behind that of a lower UID. */
#define MAX_SETBACK_US UINT32_C(100000)

static const unsigned usual_rates[] = { 100, 128, 200, 250, 256, 300, 500, 1000, 1024 };

void order_free(struct order *order)
{
	arrfree(order->entries);
}

/* Keeps one copy of each item that a recent dump held. */
static void grow_older(struct order *order)
{
	size_t kept = 0;

	array_each(entry, order->entries)
		if (!entry->repeat && ++entry->age <= REMEMBERED_DUMPS)
			order->entries[kept++] = *entry;
	if (order->entries)
		arrsetlen(order->entries, kept);
}

static void forget_earlier_dumps(struct order *order)
{
	for (size_t i = arrlenu(order->entries); i--;)
		if (order->entries[i].age)
			arrdelswap(order->entries, i);
}

static uint32_t append_items(struct order *order, struct text packet)
{
	struct cursor cursor = { packet };
	uint32_t position = 0;
	struct ring_run run;

	order->damaged = false;
	while (ring_run_take(&cursor, &run)) {
		struct entry entry = { .pid = run.pid, .starts_run = true };

		for (; ring_item_take(&run.items, &entry.item) == ITEM_WHOLE;
		     entry.starts_run = false) {
			entry.position = position++;
			arrput(order->entries, entry);
		}
		order->damaged |= run.items.size > 0;
	}
	order->damaged |= cursor.overrun;
	return position;
}

/* Sorts copies of one item next to each other, with the one that was seen earliest first. */
static int compare_entries(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	if (a->rank != b->rank)
		return ORDER(a->rank, b->rank);
	if (a->item.stamp != b->item.stamp)
		return ORDER(a->item.stamp, b->item.stamp);
	return a->age != b->age ? ORDER(b->age, a->age) : ORDER(a->position, b->position);
}

static void sort_from(struct entry *entries, uint32_t first_uid)
{
	array_each(entry, entries)
		entry->rank = entry->item.uid - first_uid;
	array_sort(entries, compare_entries);
}

/* UIDs wrap, so the oldest is the one after the largest gap on their circle. */
static void sort_by_uid(struct entry *entries)
{
	uint32_t widest = 0, previous;
	const struct entry *oldest = entries;

	sort_from(entries, 0);
	previous = arrlast(entries).item.uid;
	array_each(entry, entries) {
		if (entry->item.uid - previous > widest) {
			widest = entry->item.uid - previous;
			oldest = entry;
		}
		previous = entry->item.uid;
	}
	if (oldest != entries)
		sort_from(entries, oldest->item.uid);
}

static struct entry *earlier_copy(struct entry *entries, struct entry *entry)
{
	for (ptrdiff_t back = 1; back <= MIN(entry - entries, MAX_SHARING); back++) {
		struct entry *other = entry - back;

		if (other->rank != entry->rank || other->item.stamp != entry->item.stamp)
			break;
		if (other->pid == entry->pid || other->pid == PID_UNKNOWN ||
		    entry->pid == PID_UNKNOWN)
			return other;
	}
	return NULL;
}

static enum dump_link mark_repeats(struct entry *entries)
{
	bool earlier_seen = false, fresh_seen = false, behind = false, overlaps = false;

	array_each(entry, entries) {
		struct entry *copy = entry->age ? NULL : earlier_copy(entries, entry);

		entry->repeat = copy;
		if (copy && copy->age) {
			copy->age = 1;
			overlaps = true;
		}
		behind |= entry->age && fresh_seen;
		earlier_seen |= entry->age > 0;
		fresh_seen |= !entry->age;
	}
	if (!earlier_seen)
		return LINK_FIRST;
	return behind && !overlaps ? LINK_RESTARTS : LINK_CONTINUES;
}

/* The longest usual jiffy of which every step is a multiple, to the microsecond. */
static void find_tick(struct order *order)
{
	bool stepped = order->tick_ns;

	for (size_t i = 1; i < arrlenu(order->entries); i++) {
		uint64_t step = order->entries[i].item.stamp - order->entries[i - 1].item.stamp;

		if (!step || step > 10000000)
			continue;
		stepped = true;
		for (size_t r = 0; r < ARRAY_SIZE(usual_rates); r++)
			if ((step + 1) * usual_rates[r] % 1000000 > 2 * usual_rates[r])
				order->unfit_rates |= 1 << r;
	}
	order->tick_ns = 0;
	for (size_t r = ARRAY_SIZE(usual_rates); stepped && r--;)
		if (!(order->unfit_rates & 1 << r))
			order->tick_ns = NS_PER_S / usual_rates[r];
}

static int64_t step_ns(const struct order *order, const struct entry *from, const struct entry *to)
{
	uint32_t step = to->item.stamp - from->item.stamp;

	if (-step <= MAX_SETBACK_US)
		return (int32_t)step * NS_PER_US;
	/* At HZ=128, 32-bit jiffies wrap when the microsecond stamp is at half of its range. */
	if (order->tick_ns == NS_PER_S / 128 && HALF_WRAP - from->item.stamp <= BOOT_LEAD_US &&
	    step >= HALF_WRAP && to->item.stamp < from->item.stamp)
		step -= HALF_WRAP;
	return step * NS_PER_US;
}

static int64_t bounded(int64_t time_ns)
{
	return MAX(-TIME_LIMIT / 4, MIN(time_ns, TIME_LIMIT / 4));
}

/* Items of earlier dumps keep their times, and the new ones count from them. */
static void assign_times(struct order *order)
{
	struct entry *entries = order->entries;
	size_t count = arrlenu(entries), anchor = 0;

	while (order->link == LINK_CONTINUES && !entries[anchor].age)
		anchor++;
	for (size_t i = anchor; i > 0; i--)
		entries[i - 1].time_ns =
			bounded(entries[i].time_ns - step_ns(order, &entries[i - 1], &entries[i]));
	for (size_t i = anchor + 1; i < count; i++)
		if (!entries[i].age)
			entries[i].time_ns = bounded(entries[i - 1].time_ns +
						     step_ns(order, &entries[i - 1], &entries[i]));
}

bool order_add(struct order *order, struct text packet)
{
	grow_older(order);
	if (!append_items(order, packet))
		return false;
	sort_by_uid(order->entries);
	order->link = mark_repeats(order->entries);
	if (order->link == LINK_RESTARTS) {
		forget_earlier_dumps(order);
		sort_by_uid(order->entries);
		mark_repeats(order->entries);
	}
	find_tick(order);
	assign_times(order);
	return true;
}

void order_shift(struct order *order, int64_t by_ns)
{
	array_each(entry, order->entries)
		entry->time_ns = bounded(entry->time_ns + by_ns);
}
