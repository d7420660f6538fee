/* The options and operands that every command that measures has, and their defaults. */
#include <unistd.h>

#include "cli/evidence.h"
#include "cli/measuring.h"
#include "cli/suffixes.h"

static int parse_nothing(void *target, const char *argument, struct error *error)
{
	return 0;
}

static int parse_stacks(void *target, const char *argument, struct error *error)
{
	struct stack_request *request = target;

	request->asked = true;
	return request->refused ? error_set(error, "it contradicts --no-stacks") : 0;
}

static int parse_sample_rate(void *target, const char *argument, struct error *error)
{
	struct stack_request *request = target;
	struct text rest = text_of(argument);
	uint64_t hz;

	if (!text_take_u64(&rest, 10, &hz) || (rest.size && !text_is(rest, "Hz")) || !hz ||
	    hz > STACKS_MAX_HZ)
		return error_set(error, "'%s' is not a number of samples a second, from 1 to %d",
				 argument, STACKS_MAX_HZ);
	request->rate_hz = hz;
	return parse_stacks(target, argument, error);
}

static int parse_no_stacks(void *target, const char *argument, struct error *error)
{
	struct stack_request *request = target;

	request->refused = true;
	return request->asked ? error_set(error, "it contradicts -g and -F") : 0;
}

void measuring_init(struct measuring *measuring, struct invocation *invocation)
{
	struct selection *selection = &measuring->selection;
	const struct option_spec options[] = {
		{ "all-cpus", 'a', NULL, "measure the whole system, which is always so",
		  parse_nothing },
		{ "stacks", 'g', NULL,
		  "sample every thread's stack, even with no frames to explain", parse_stacks,
		  &selection->stacks },
		{ "freq", 'F', "HZ", "as -g, at this rate on each busy CPU (997; without -g, 97)",
		  parse_sample_rate, &selection->stacks },
		{ "no-stacks", 0, NULL, "take no stacks, even where there are frames",
		  parse_no_stacks, &selection->stacks },
		{ "period", 0, "TIME", "between samples, such as 10ms", parse_period,
		  &selection->period_ns },
		{ "duration", 0, "TIME", "stop after this long, such as 5s", parse_seconds,
		  &measuring->duration_ns },
		{ "enable", 0, NULL,
		  "change the system settings that sources need, and put them back", parse_flag,
		  &selection->enable },
		{ "markers", 0, NULL,
		  "read applications' markers, even if that empties the top tracefs buffer",
		  parse_flag, &selection->markers.asked },
		{ "buffer", 0, "SIZE", "how much data may wait for a slow output (16M)", parse_size,
		  &measuring->buffer_size },
		{ "no-gstreamer", 0, NULL, "do not load the GStreamer tracer into COMMAND",
		  parse_flag, &measuring->no_gstreamer },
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

static bool is_plain_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_program(const char *name)
{
	const char *folders = getenv("PATH");
	struct text rest = text_of(folders ? folders : "/bin:/usr/bin"), folder;
	bool found = false;

	/* On FAT, a trace is executable too. */
	if (strchr(name, '/'))
		return access(name, X_OK) == 0 && evidence_at(name) != EVIDENCE_CERTAIN;
	while (!found && text_take_until(&rest, ':', &folder)) {
		char *path = xasprintf("%.*s%s%s", TEXT_ARGS(folder), folder.size ? "/" : "", name);

		found = access(path, X_OK) == 0 && is_plain_file(path);
		free(path);
	}
	return found;
}

static bool starts_with_number(const char *word)
{
	return !strchr(word, '/') && (is_digit(*word) || *word == ':' || *word == '[' ||
				      text_starts(text_of(word), "localhost"));
}

void measuring_check_command(const struct measuring *measuring, const char *number_option)
{
	const struct invocation *invocation = measuring->invocation;
	const char *word = invocation->operands[0], *name = invocation->command->name;

	if (!word || strcmp(invocation->operands[-1], "--") == 0 || is_program(word))
		return;
	if (evidence_at(word) != EVIDENCE_NONE)
		die_usage(invocation,
			  "%s measures this system; to read a file: socscope report %s%s", name,
			  word,
			  invocation_format_is(invocation, "mcap") ? "; to write one, use -o" : "");
	if (format_of_name(word) || text_ends(text_of(word), ".dat") || strcmp(word, "-") == 0)
		die_usage(invocation,
			  "'%s' is not a program to run; write a file with -o %s, or read one with "
			  "'socscope report'",
			  word, word);
	if (starts_with_number(word))
		die_usage(invocation, "'%s' is not a program to run; did you mean %s %s?", word,
			  number_option, word);
}
