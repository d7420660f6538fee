#include "source/tracepoints/tegra_hits.h"
#include "dialect/dialect.h"
#include "source/tegra.h"

struct tegra_class *tegra_class_of(struct tegra_hits *hits, uint32_t number)
{
	const struct router *router = hits->router;
	struct tegra_class added = { number, NULL, TIME_UNKNOWN };
	struct error error;

	if (hmgeti(hits->classes, number) < 0) {
		if (dialect_load_builtin(router->context->catalog, "tegra", &error) < 0)
			outlet_note(router->outlet, "%s", error.text);
		added.engine = tegra_engine(router->context->catalog, router->outlet, number);
		if (added.engine)
			hmputs(hits->classes, added);
	}
	return hmgetp_null(hits->classes, number);
}

static int64_t reading_of(const struct tegra_hits *hits, const struct hit *hit, size_t field)
{
	return ticks_to_ns(hit_number(hit, field), tegra_tick_rate(hits->router->context));
}

void tegra_choose_clock(struct tegra_hits *hits, const struct hit *hit, size_t field)
{
	const struct router *router = hits->router;

	if (hits->clock || !hit_number(hit, field))
		return;
	hits->clock = tegra_clock(router->outlet, hits->name, hits->prompt,
				  reading_of(hits, hit, field), hit->time_ns);
	if (!router->context->clock_rate)
		outlet_note(router->outlet, TEGRA_RATE_NOTE);
}

int64_t tegra_hit_time(const struct tegra_hits *hits, const struct hit *hit, size_t field)
{
	if (!hits->clock || !hit_number(hit, field))
		return TIME_UNKNOWN;
	return clock_time(hits->clock, reading_of(hits, hit, field));
}
