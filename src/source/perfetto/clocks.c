#include "source/perfetto/clocks.h"
#include "source/perfetto/wire.h"

enum { SNAPSHOT_CLOCKS = 1, SNAPSHOT_PRIMARY };
enum { READING_ID = 1, READING_VALUE, READING_INCREMENTAL, READING_UNIT, READING_FIELDS };
enum { FIRST_PRIVATE_ID = 64, LAST_PRIVATE_ID = 127, MAX_CLOCKS = 256, MAX_LINKS = 4096 };

/* Sums of readings and offsets wrap, since either may be anything. */
struct clock_link {
	uint64_t reading_ns;
	uint64_t offset_ns;
};

struct trace_clocks {
	uint32_t primary; /* 0 until something has decided it */
	struct linked_clock {
		uint32_t key;
		uint64_t unit_ns;
		struct clock_link *links; /* by reading */
	} * linked;
};

struct trace_clocks *trace_clocks_new(void)
{
	return xcalloc(1, sizeof(struct trace_clocks));
}

void trace_clocks_free(struct trace_clocks *clocks)
{
	for (ptrdiff_t i = 0; i < hmlen(clocks->linked); i++)
		arrfree(clocks->linked[i].links);
	hmfree(clocks->linked);
	free(clocks);
}

static bool is_private(uint64_t id)
{
	return id >= FIRST_PRIVATE_ID && id <= LAST_PRIVATE_ID;
}

/* By the latest snapshot before the reading, or else the first. */
static int64_t convert_shared(struct trace_clocks *clocks, uint32_t id, uint64_t reading)
{
	const struct linked_clock *clock;
	size_t count;

	if (id == clocks->primary)
		return time_clamp(reading);
	clock = hmgetp_null(clocks->linked, id);
	if (!clock)
		return TIME_UNKNOWN;
	reading *= clock->unit_ns;
	count = array_count_up_to(clock->links, reading_ns, reading);
	return (int64_t)(reading + clock->links[MAX(count, 1) - 1].offset_ns);
}

int64_t trace_clocks_convert(struct trace_clocks *clocks, uint32_t id, uint64_t reading,
			     struct private_clock *own)
{
	int64_t time_ns;

	if (is_private(id)) {
		array_each(clock, own) {
			if (clock->id != id)
				continue;
			clock->last = clock->incremental ? clock->last + reading : reading;
			return (int64_t)(clock->last * clock->unit_ns + clock->offset_ns);
		}
		return TIME_UNKNOWN;
	}
	if (!clocks->primary)
		clocks->primary = id ?: CLOCK_ID_BOOTTIME;
	time_ns = convert_shared(clocks, id ?: CLOCK_ID_BOOTTIME, reading);
	return time_ns == TIME_UNKNOWN && !id ? time_clamp(reading) : time_ns;
}

static uint32_t choose_primary(struct text snapshot)
{
	uint32_t chosen = wire_get(snapshot, SNAPSHOT_PRIMARY).value, first = 0;

	wire_each(clock, snapshot, SNAPSHOT_CLOCKS) {
		uint32_t id = wire_get(clock.bytes, READING_ID).value;

		if (!is_private(id) && (!first || id == CLOCK_ID_BOOTTIME))
			first = id;
	}
	return chosen ?: first;
}

/* The snapshot's time, by the trace's own clock if that is among its readings. */
static int64_t time_of(struct trace_clocks *clocks, struct text snapshot, bool *directly)
{
	int64_t time_ns = TIME_UNKNOWN;

	wire_each(clock, snapshot, SNAPSHOT_CLOCKS) {
		struct wire_field reading[READING_FIELDS];

		wire_read(clock.bytes, reading);
		*directly = reading[READING_ID].value == clocks->primary;
		if (*directly || time_ns == TIME_UNKNOWN)
			time_ns = convert_shared(clocks, reading[READING_ID].value,
						 reading[READING_VALUE].value);
		if (*directly)
			break;
	}
	return time_ns;
}

static void link_private(struct private_clock **own, struct private_clock added)
{
	array_each(clock, *own) {
		if (clock->id == added.id) {
			*clock = added;
			return;
		}
	}
	arrput(*own, added);
}

static void link_shared(struct trace_clocks *clocks, struct private_clock added, bool directly)
{
	struct clock_link link = { added.last * added.unit_ns, added.offset_ns };
	struct linked_clock *clock = hmgetp_null(clocks->linked, added.id);

	if (!clock && hmlen(clocks->linked) < MAX_CLOCKS) {
		hmputs(clocks->linked, ((struct linked_clock){ added.id, added.unit_ns }));
		arrput(hmgetp(clocks->linked, added.id)->links, link);
	} else if (clock && directly && link.reading_ns > arrlast(clock->links).reading_ns) {
		/* Past the limit, the latest snapshot takes the place of the one before. */
		if (arrlen(clock->links) == MAX_LINKS)
			(void)arrpop(clock->links);
		arrput(clock->links, link);
	}
}

int64_t trace_clocks_link(struct trace_clocks *clocks, struct text snapshot,
			  struct private_clock **own)
{
	bool directly = false;
	int64_t time_ns;

	if (!clocks->primary)
		clocks->primary = choose_primary(snapshot);
	time_ns = time_of(clocks, snapshot, &directly);
	if (time_ns == TIME_UNKNOWN)
		return time_ns;
	wire_each(clock, snapshot, SNAPSHOT_CLOCKS) {
		struct wire_field reading[READING_FIELDS];
		struct private_clock added;

		wire_read(clock.bytes, reading);
		added = (struct private_clock){ reading[READING_ID].value,
						reading[READING_INCREMENTAL].value,
						reading[READING_UNIT].value ?: 1,
						reading[READING_VALUE].value };
		added.offset_ns = time_ns - added.last * added.unit_ns;
		if (is_private(added.id))
			link_private(own, added);
		else if (added.id != clocks->primary)
			link_shared(clocks, added, directly);
	}
	return time_ns;
}

static const char *const names[] = { [CLOCK_ID_REALTIME] = CLOCK_NAME_REAL,
				     [CLOCK_ID_MONOTONIC] = CLOCK_NAME_MONO,
				     [CLOCK_ID_MONOTONIC_RAW] = "mono_raw",
				     [CLOCK_ID_BOOTTIME] = CLOCK_NAME_BOOT };

const char *trace_clocks_name(const struct trace_clocks *clocks)
{
	return (clocks->primary < ARRAY_SIZE(names) ? names[clocks->primary] : NULL) ?: "unnamed";
}

/* Some clocks stand still while the system is suspended. */
static bool keeps_pace(const struct linked_clock *clock)
{
	uint64_t drift_ns = arrlast(clock->links).offset_ns - clock->links->offset_ns;

	return MIN(drift_ns, -drift_ns) < 10 * NS_PER_MS;
}

void trace_clocks_describe(struct trace_clocks *clocks, struct provenance *provenance)
{
	struct other_clock *other = provenance->clocks;

	for (uint32_t id = 0; id < ARRAY_SIZE(names); id++) {
		const struct linked_clock *clock = hmgetp_null(clocks->linked, id);

		if (clock && id == CLOCK_ID_REALTIME)
			provenance->epoch_ns = time_clamp(-clock->links->offset_ns);
		else if (clock && names[id] && keeps_pace(clock))
			*other++ = (struct other_clock){ names[id],
							 time_offset(clock->links->offset_ns) };
	}
}
