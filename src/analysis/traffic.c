#include <strings.h>

#include "analysis/traffic.h"
#include "catalog/engine_class.h"

/* Vendors state the direction only in words: in the name, else first in the description. */
static bool goes(const struct series *series, const char *word)
{
	return strcasestr(series->name, word) ||
	       (series->description && strncasecmp(series->description, word, strlen(word)) == 0);
}

unsigned traffic_ways(const struct series *series)
{
	unsigned ways = (goes(series, "read") ? TRAFFIC_READS : 0) |
			(goes(series, "writ") ? TRAFFIC_WRITES : 0);

	if (!series_measures(series, "bandwidth") || series->kind != SERIES_AMOUNT ||
	    !series->engine ||
	    (series->aggregate && !same_string(series->engine_class, ENGINE_MEMORY)))
		return 0;
	return ways ?: TRAFFIC_READS | TRAFFIC_WRITES;
}

static struct report_master *master_of(struct report *report, const struct series *series)
{
	array_each(master, report->masters)
		if (master->name == series->engine && master->all == series->aggregate)
			return master;
	arrput(report->masters,
	       ((struct report_master){ series->engine, series->aggregate, NAN, NAN, NAN }));
	return &arrlast(report->masters);
}

static void add_counter(struct report_master *master, const struct report_counter *counter)
{
	unsigned ways = traffic_ways(counter->series);

	if (isnan(counter->rate) && !counter_is_unseen(counter))
		return;
	master->reads_watched |= (ways & TRAFFIC_READS) != 0;
	master->writes_watched |= (ways & TRAFFIC_WRITES) != 0;
	master->estimated |= counter->estimated;
	if (isnan(counter->rate))
		return;
	if (ways == TRAFFIC_READS)
		master->read = sum_of_known(master->read, counter->rate);
	if (ways == TRAFFIC_WRITES)
		master->written = sum_of_known(master->written, counter->rate);
	master->total = sum_of_known(master->total, counter->rate);
	/* Reads and writes are watched in the same turns, so their errors may not cancel. */
	if (counter->estimated && counter->total)
		master->ci95 += counter->ci95 * counter->rate / counter->total;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct report_master *a = left, *b = right;
	int order = ORDER(a->all, b->all);

	if (!order)
		order = ORDER(b->total, a->total);
	return order ? order : strverscmp(a->name, b->name);
}

void traffic_report(struct report *report)
{
	array_each(counter, report->counters)
		if (traffic_ways(counter->series))
			add_counter(master_of(report, counter->series), counter);
	for (size_t i = arrlenu(report->masters); i--;)
		if (isnan(report->masters[i].total))
			arrdel(report->masters, i);
	array_sort(report->masters, heaviest_first);
}
