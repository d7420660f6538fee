#include <inttypes.h>
#include <stdio.h>

#include "catalog/catalog.h"
#include "source/tegra.h"

#define SLACK_NS (10 * NS_PER_S)

const struct engine *tegra_engine(const struct catalog *catalog, const struct outlet *outlet,
				  uint64_t class)
{
	const char *name = catalog_symbol(catalog, "tegra.class", class);
	char numbered[32];

	snprintf(numbered, sizeof(numbered), "class 0x%" PRIx64, class);
	return outlet_engine(
		outlet, (struct engine){ .name = name ? name : numbered,
					 .method = "begin and end as the driver logged them" });
}

static bool fits(const struct clock *clock, uint64_t reading_ns, int64_t time_ns)
{
	int64_t read_ns = clock_time(clock, reading_ns);

	return clock->linked && read_ns > -SLACK_NS && read_ns < time_ns + SLACK_NS;
}

const struct clock *tegra_clock(const struct outlet *outlet, const char *user, bool share,
				uint64_t reading_ns, int64_t time_ns)
{
	struct clock *counter = outlet_clock(outlet, CLOCK_NAME_COUNTER);
	/* Used when the counter does not fit the data, as with a made-up tree on an Arm machine. */
	struct clock *spare = outlet_clock(outlet, "tegra");
	struct clock *chosen = counter->linked ? spare : counter;

	if (fits(counter, reading_ns, time_ns))
		return counter;
	if (fits(spare, reading_ns, time_ns))
		return spare;
	if (!share || chosen->linked)
		chosen = outlet_clock(outlet, user);
	clock_link(chosen, reading_ns, time_ns);
	outlet_note(outlet, "no snapshot ties Tegra's counter to the timeline, so it was tied by "
			    "when a record was logged; its times may all be a little late");
	return chosen;
}
