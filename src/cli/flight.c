#include <signal.h>
#include <stdio.h>

#include "analysis/analysis.h"
#include "base/units.h"
#include "cli/flight.h"
#include "cli/libevent.h"

#define DEFAULT_LAST_NS (10 * NS_PER_S)
#define MIN_INTERVAL_NS (100 * NS_PER_MS)
#define MAX_INTERVAL_NS (500 * NS_PER_MS)
/* A stall is known only once it is over, so the time before it must be kept for longer. */
#define HINDSIGHT_NS (10 * NS_PER_S)
#define DEFAULT_DISK_LIMIT (256 * MIB)
/* By then, every counter has given a sample. */
#define WARM_UP_NS (2 * NS_PER_S)

static int parse_trigger(void *target, const char *argument, struct error *error)
{
	struct flight *flight = target;

	flight->awaits_trigger = true;
	if (strcmp(argument, "signal") == 0 || strcmp(argument, "SIGUSR1") == 0)
		return 0;
	return trigger_add(&flight->trigger, argument, error);
}

void flight_init(struct flight *flight, struct measuring *measuring)
{
	const struct option_spec options[] = {
		{ "last", 0, "TIME", "keep only this much, in memory, until a trigger or SIGUSR1",
		  parse_seconds, &flight->last_ns },
		{ "trigger", 0, "WHEN",
		  "drop, late, signal, or a comparison of counters; repeatable", parse_trigger,
		  flight },
		{ "after", 0, "TIME", "go on for this long after the trigger (1s)", parse_seconds,
		  &flight->after_ns },
		{ "ring", 0, "SIZE", "the most memory that --last may take (64M)", parse_size,
		  &flight->history.size_limit },
		{ "repeat", 0, NULL, "go on after each trigger, into numbered files", parse_flag,
		  &flight->repeats },
		{ "max-disk", 0, "SIZE", "end before the files of --repeat take more (256M)",
		  parse_disk_size, &flight->disk_limit },
	};

	*flight = (struct flight){ measuring };
	invocation_add_options(measuring->invocation, options, ARRAY_SIZE(options));
	invocation_add_deadline(measuring->invocation, &flight->deadline_ns);
}

bool flight_configure(struct flight *flight)
{
	if (!flight->last_ns && flight->awaits_trigger)
		flight->last_ns = DEFAULT_LAST_NS;
	if (!flight->last_ns && (flight->after_ns || flight->deadline_ns ||
				 flight->history.size_limit || flight->repeats))
		die_usage(flight->measuring->invocation,
			  "--after, --deadline, --ring and --repeat go with --last or --trigger");
	if (flight->disk_limit && !flight->repeats)
		die_usage(flight->measuring->invocation, "--max-disk goes with --repeat");
	if (flight->repeats && !flight->disk_limit)
		flight->disk_limit = DEFAULT_DISK_LIMIT;
	if (!flight->after_ns)
		flight->after_ns = MIN(NS_PER_S, flight->last_ns / 2);
	if (!flight->history.size_limit)
		flight->history.size_limit = 64 * MIB;
	flight->history.span_ns =
		flight->last_ns + (trigger_is_set(&flight->trigger) ? HINDSIGHT_NS : NS_PER_S);
	return flight->last_ns;
}

static void fire(struct flight *flight, int64_t time_ns, const char *cause)
{
	if (flight->fired)
		return;
	flight->fired = true;
	flight->firing.time_ns = time_ns;
	snprintf(flight->firing.cause, sizeof(flight->firing.cause), "%s", cause);
}

static void on_signal(evutil_socket_t number, short what, void *flight)
{
	fire(flight, monotonic_now(), "SIGUSR1 came");
}

void flight_arm(struct flight *flight)
{
	struct measuring *measuring = flight->measuring;
	int64_t period_ns = measuring->selection.period_ns;
	int64_t longer_ns = flight->trigger.conditions ? 0 : MIN(flight->after_ns, MAX_INTERVAL_NS);

	/* A condition is judged on each interval, but a drop is the same whenever it is noticed. */
	measuring->interval_ns = period_ns * MAX((MIN_INTERVAL_NS + period_ns - 1) / period_ns,
						 longer_ns / period_ns);
	if (trigger_is_set(&flight->trigger))
		flight->analysis =
			analysis_of_kinds(measuring_pipeline(measuring), flight->deadline_ns,
					  trigger_kinds(&flight->trigger));
	flight->signal = evsignal_new(measuring->loop, SIGUSR1, on_signal, flight);
	event_add(flight->signal, NULL);
}

void flight_close(struct flight *flight)
{
	if (flight->signal) {
		event_free(flight->signal);
		signal(SIGUSR1, SIG_IGN); /* a late one must not cut the tidying up short */
	}
	if (flight->analysis)
		analysis_free(flight->analysis);
	history_free(&flight->history);
	trigger_free(&flight->trigger);
}

/* Better to learn now than in the morning that a trigger can never fire. */
static int check_names(struct flight *flight, struct report *report, struct error *error)
{
	if ((flight->trigger.on_drop || flight->trigger.on_late) && !report->frame_streams)
		complain("no frames so far; --trigger needs a camera, a pipeline or a display at "
			 "work");
	flight->names_checked = true;
	if (!flight->names_seen && trigger_check_names(&flight->trigger, report, error) < 0)
		return error_place(error, "--trigger");
	return 0;
}

static int judge_interval(struct flight *flight, bool ended, struct error *error)
{
	struct report *report = analysis_report(flight->analysis);
	bool warm = ended || report->from_ns >= WARM_UP_NS;
	struct firing firing;
	bool fires = trigger_fires(&flight->trigger, report, &firing);
	int result = 0;

	/* A slow counter is absent from most intervals. */
	if (!flight->names_seen)
		flight->names_seen = trigger_check_names(&flight->trigger, report, error) == 0;
	if (fires)
		fire(flight, report->start_ns + MAX(firing.time_ns, 0), firing.cause);
	else if (warm && !flight->fired && !flight->names_checked)
		result = check_names(flight, report, error);
	report_free(report);
	analysis_restart(flight->analysis);
	return result;
}

int flight_check(struct flight *flight, bool ended, struct error *error)
{
	if (ended && !flight->awaits_trigger)
		fire(flight, flight->history.latest_ns, "the run ended");
	return flight->analysis ? judge_interval(flight, ended, error) : 0;
}

int64_t flight_end(const struct flight *flight)
{
	/* A little early, so that jitter does not add a whole interval. */
	int64_t noticed_ns = monotonic_now() - flight->measuring->interval_ns / 10;

	return MAX(noticed_ns, flight->firing.time_ns) + flight->after_ns;
}

void flight_replay(struct flight *flight, struct packet_sink *sink)
{
	int64_t from_ns = flight->firing.time_ns - flight->last_ns;
	int64_t start_ns = history_replay(&flight->history, from_ns, sink);
	char *note = xasprintf(
		"triggered at %s, when %s%s",
		format_moment(MAX(flight->firing.time_ns - start_ns, 0)).text, flight->firing.cause,
		flight->history.crowded_out_ns > from_ns
			? "; the ring held less than --last asked for, and --ring enlarges it"
			: "");

	packet_put(sink, packet_note(NULL, note));
	complain("%s", note);
	free(note);
	if (!flight->repeats)
		history_free(&flight->history);
}

void flight_rearm(struct flight *flight)
{
	flight->fired = false;
}
