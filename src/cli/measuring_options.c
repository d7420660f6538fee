/* The options that every command that measures has, and their defaults. */
#include "cli/measuring.h"

static int parse_nothing(void *target, const char *argument, struct error *error)
{
	return 0;
}

void measuring_init(struct measuring *measuring, struct invocation *invocation)
{
	struct selection *selection = &measuring->selection;
	const struct option_spec options[] = {
		{ "all-cpus", 'a', NULL, "measure the whole system, which is always so",
		  parse_nothing },
		{ "period", 0, "TIME", "between samples, such as 10ms", parse_interval,
		  &selection->period_ns },
		{ "duration", 0, "TIME", "stop after this long, such as 5s", parse_period,
		  &measuring->duration_ns },
		{ "enable", 0, NULL,
		  "change the system settings that sources need, and put them back", parse_flag,
		  &selection->enable },
		{ "buffer", 0, "SIZE", "how much data may wait for a slow output (16M)", parse_size,
		  &measuring->buffer_size },
	};

	*measuring = (struct measuring){
		.invocation = invocation,
		.buffer_size = 16 * MIB,
		.default_period_ns = 100 * NS_PER_MS,
	};
	invocation->stop_at_operand = true;
	invocation_add_selection(invocation, selection);
	invocation_add_options(invocation, options, ARRAY_SIZE(options));
}
