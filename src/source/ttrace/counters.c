#include <inttypes.h>
#include <stdio.h>

#include "source/ttrace/counters.h"

enum { MAX_SYNC_OBJECTS = 1024, MAX_AWAITED = 16384 };

/* A sync item's words. Each count of operations issued is followed by that of those complete. */
enum sync_word { SYNC_ID = 0, SYNC_WRITES = 1, SYNC_READS = 3, SYNC_QUEUE_READS = 8 };

#define METHOD "driver's Timed Trace"
#define TALLY(name_, unit_, description_)                                                          \
	{                                                                                          \
		.name = (name_), .kind = SERIES_AMOUNT, .engine = "GPU", .unit = (unit_),          \
		.method = METHOD, .description = (description_)                                    \
	}

const struct series ttrace_counters[TTRACE_COUNTER_COUNT] = {
	[TALLY_KICKS] = TALLY("ttrace.kicks", "kicks",
			      "Geometry and render submissions that reached the microkernel"),
	[TALLY_FAILED_KICKS] = TALLY("ttrace.failed_kicks", "kicks",
				     "Submissions that the driver refused or asked to be retried"),
	[TALLY_SCENES] = TALLY("ttrace.scenes", "scenes", "Kicks that ended a scene"),
	[TALLY_TRANSFERS] =
		TALLY("ttrace.transfers", "transfers", "Blits that reached the microkernel"),
	[TALLY_FLIPS] = TALLY("ttrace.flips", "flips", "Display flips that were queued"),
	[COUNTER_CORE_CLOCK] = { .name = "ttrace.core_clock",
				 .kind = SERIES_LEVEL,
				 .engine = "GPU",
				 .quantity = "frequency",
				 .unit = "Hz",
				 .method = METHOD,
				 .description = "The GPU's clock at the latest kernel command",
				 .held = true },
	[COUNTER_OUTSTANDING] = { .name = "ttrace.outstanding",
				  .kind = SERIES_LEVEL,
				  .unit = "operations",
				  .method = METHOD,
				  .description = "Reads and writes of a sync object that were "
						 "issued and not complete when the driver looked" },
	[COUNTER_QUEUE_LATENCY] = { .name = "ttrace.queue_latency",
				    .kind = SERIES_DISTRIBUTION,
				    .unit = "ns",
				    .method = METHOD ", in whole jiffies",
				    .description = "From a display command's "
						   "insert to its completion" },
};

static const struct series *labelled(const struct outlet *outlet, enum ttrace_counter counter,
				     const char *key, int64_t number)
{
	struct series template = ttrace_counters[counter];
	char value[24];

	snprintf(value, sizeof(value), "%" PRId64, number);
	template.labels[0] = (struct label){ key, number < 0 ? "unknown" : value };
	return outlet_series(outlet, template);
}

void tallies_begin(struct tallies *tallies, int64_t time_ns)
{
	for (size_t i = 0; i < TALLY_COUNT; i++)
		tallies->since_ns[i] = time_ns;
}

static void emit_tally(struct tallies *tallies, const struct outlet *outlet, size_t tally,
		       int64_t time_ns)
{
	struct sample sample = { tallies->series[tally], tallies->since_ns[tally],
				 tallies->counts[tally] };

	time_ns = MAX(time_ns, sample.begin_ns);
	if (!sample.series || (!sample.value && time_ns == sample.begin_ns))
		return;
	outlet_sample(outlet, time_ns, sample);
	tallies->counts[tally] = 0;
	tallies->since_ns[tally] = time_ns;
}

static void emit_counted(struct tallies *tallies, const struct outlet *outlet)
{
	for (size_t i = 0; i < TALLY_COUNT; i++)
		if (tallies->counts[i])
			emit_tally(tallies, outlet, i, tallies->counted_ns);
}

void tallies_count(struct tallies *tallies, const struct outlet *outlet, enum ttrace_counter tally,
		   const struct entry *entry)
{
	if (!tallies->series[tally])
		tallies->series[tally] = labelled(outlet, tally, "pid", entry->pid);
	if (entry->time_ns != tallies->counted_ns)
		emit_counted(tallies, outlet);
	tallies->counts[tally]++;
	tallies->counted_ns = entry->time_ns;
}

void tallies_emit(struct tallies *tallies, const struct outlet *outlet, int64_t time_ns)
{
	emit_counted(tallies, outlet);
	for (size_t i = 0; i < TALLY_COUNT; i++)
		emit_tally(tallies, outlet, i, time_ns);
}

void syncs_free(struct syncs *syncs)
{
	hmfree(syncs->series);
	hmfree(syncs->awaited);
}

void syncs_forget_inserts(struct syncs *syncs)
{
	hmfree(syncs->awaited);
}

/* Older drivers lack the last words, which then read as 0. */
static uint32_t word(const struct entry *entry, size_t index)
{
	struct cursor cursor = { text_after(entry->item.payload, 4 * index) };

	return cursor_u32(&cursor);
}

static double outstanding(const struct entry *entry, enum sync_word issued)
{
	return word(entry, issued) - word(entry, issued + 1);
}

void syncs_sample(struct syncs *syncs, const struct outlet *outlet, const struct entry *entry)
{
	struct sample sample = { .begin_ns = TIME_UNKNOWN };
	uint32_t id = word(entry, SYNC_ID);

	if (hmgeti(syncs->series, id) < 0) {
		if (hmlen(syncs->series) == MAX_SYNC_OBJECTS) {
			outlet_loss(outlet, entry->time_ns, 1,
				    "readings of sync objects past the limit of %d were left out",
				    MAX_SYNC_OBJECTS);
			return;
		}
		sample.series = labelled(outlet, COUNTER_OUTSTANDING, "sync", id);
		hmput(syncs->series, id, sample.series);
	}
	sample.series = hmget(syncs->series, id);
	sample.value = outstanding(entry, SYNC_WRITES) + outstanding(entry, SYNC_READS) +
		       outstanding(entry, SYNC_QUEUE_READS);
	outlet_sample(outlet, entry->time_ns, sample);
}

/* The display queue's reads have counters of their own, where the driver is new enough. */
static enum sync_word queue_word(const struct entry *entry, bool writes)
{
	if (writes)
		return SYNC_WRITES;
	return entry->item.payload.size / 4 > SYNC_QUEUE_READS ? SYNC_QUEUE_READS : SYNC_READS;
}

static void await(struct syncs *syncs, const struct entry *entry, bool writes, uint64_t flow)
{
	struct awaited awaited = {
		{ word(entry, SYNC_ID), writes, word(entry, queue_word(entry, writes)) + 1 },
		flow,
		entry->time_ns,
	};

	hmputs(syncs->awaited, awaited);
}

void syncs_insert(struct syncs *syncs, const struct outlet *outlet, const struct entry *entry,
		  bool flip, uint64_t flow)
{
	if (hmlen(syncs->awaited) >= MAX_AWAITED) {
		outlet_loss(
			outlet, entry->time_ns, 0,
			"commands are not linked to their completion: more than %d were awaited",
			MAX_AWAITED);
		syncs_forget_inserts(syncs);
	}
	/*
	 * The driver labels sources as destinations too, so both are awaited. Only a flip is known
	 * to just read.
	 */
	await(syncs, entry, false, flow);
	if (!flip)
		await(syncs, entry, true, flow);
}

struct awaited syncs_complete(struct syncs *syncs, const struct entry *entry, bool writes)
{
	struct sync_point key = { word(entry, SYNC_ID), writes,
				  word(entry, queue_word(entry, writes) + 1) };
	struct awaited awaited = hmgets(syncs->awaited, key);

	(void)hmdel(syncs->awaited, key);
	return awaited;
}
