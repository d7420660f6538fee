#include <libgen.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/capture_file.h"
#include "cli/flight.h"

/* The most data that a kill can lose, and the delay of a remote view. */
#define DISK_INTERVAL_NS (500 * NS_PER_MS)
#define PIPE_INTERVAL_NS (100 * NS_PER_MS)

struct recording {
	struct measuring measuring;
	struct flight flight;
	const char *path;
	char *spare_path;
	struct packet_sink live;
	struct packet_sink store;
	struct capture_file file; /* in a flight recording, not open before the trigger */
	int64_t stop_ns;
	uint64_t losses;
};

static void store(struct packet_sink *sink, const struct packet *packet)
{
	struct recording *recording = container_of(sink, struct recording, store);

	recording->losses += packet->kind == PACKET_LOSS;
	capture_file_put(&recording->file, packet);
}

static void take_live(struct packet_sink *sink, const struct packet *packet)
{
	struct recording *recording = container_of(sink, struct recording, live);

	if (packet->kind == PACKET_NOTE)
		complain("%s: %.*s", packet->stream->source, TEXT_ARGS(packet->data));
	if (recording->file.writer)
		store(&recording->store, packet);
	else
		history_put(&recording->flight.history, packet);
}

static int open_file(struct recording *recording, struct error *error)
{
	return capture_file_open(&recording->file, recording->measuring.invocation, recording->path,
				 error);
}

/*
 * The data before a trigger cannot be recorded again, so if the file is in use, another name is
 * taken.
 */
static int open_file_or_spare(struct recording *recording, struct error *error)
{
	int result = open_file(recording, error);

	if (result != CAPTURE_FILE_IN_USE)
		return result;
	complain("another socscope is writing %s", recording->path);
	recording->path = recording->spare_path = xasprintf("%s.%d", recording->path, getpid());
	return open_file(recording, error);
}

static int watch_for_trigger(struct recording *recording, bool ended, struct error *error)
{
	struct flight *flight = &recording->flight;

	if (flight_check(flight, ended, error) < 0)
		return -1;
	if (!flight->fired)
		return 0;
	recording->stop_ns = monotonic_now() + flight->after_ns;
	recording->measuring.outlived = true;
	if (open_file_or_spare(recording, error) < 0)
		return -1;
	flight_replay(flight, &recording->store);
	return 0;
}

static int on_interval(struct measuring *measuring, struct error *error)
{
	struct recording *recording = container_of(measuring, struct recording, measuring);

	if (!recording->file.writer)
		return watch_for_trigger(recording, false, error);
	if (!capture_file_commit(&recording->file) || monotonic_now() >= recording->stop_ns)
		measuring_stop(measuring);
	return 0;
}

static int run_plain(struct recording *recording, struct error *error)
{
	if (open_file(recording, error) < 0)
		return -1;
	recording->measuring.interval_ns =
		recording->file.on_disk ? DISK_INTERVAL_NS : PIPE_INTERVAL_NS;
	return measuring_run(&recording->measuring, error);
}

/* The file is only created at the trigger, so check at the start that this will be possible. */
static int check_writable(const char *path, struct error *error)
{
	char *copy = xstrdup(path);
	int result = 0;

	if (strcmp(path, "-") != 0 && access(path, W_OK) < 0 && access(dirname(copy), W_OK) < 0)
		result = error_errno(error, "cannot write %s", path);
	free(copy);
	return result;
}

static int run_flight(struct recording *recording, struct error *error)
{
	flight_arm(&recording->flight);
	if (check_writable(recording->path, error) < 0 ||
	    measuring_run(&recording->measuring, error) < 0 ||
	    (!recording->file.writer && watch_for_trigger(recording, true, error) < 0))
		return -1;
	if (!recording->file.writer)
		complain("no trigger fired, so nothing was written");
	return 0;
}

static int record(struct recording *recording)
{
	int (*run)(struct recording *, struct error *) =
		flight_configure(&recording->flight) ? run_flight : run_plain;
	int status = STATUS_DONE;
	struct error error;

	if (measuring_open(&recording->measuring, &error) < 0 || run(recording, &error) < 0)
		status = fail(&error);
	if (recording->file.writer &&
	    capture_file_close(&recording->file, status == STATUS_DONE, &error) < 0)
		status = fail(&error);
	if (recording->losses)
		complain("data was lost in %s place%s; 'socscope report' says what and why",
			 format_count(recording->losses).text, plural(recording->losses));
	flight_close(&recording->flight);
	free(recording->spare_path);
	return status;
}

static int run_record(struct invocation *invocation)
{
	struct recording recording = { .live.put = take_live,
				       .store.put = store,
				       .stop_ns = INT64_MAX };
	struct measuring *measuring = &recording.measuring;

	measuring_init(measuring, invocation);
	flight_init(&recording.flight, measuring);
	invocation_parse(invocation);
	recording.path = invocation->output_path ? invocation->output_path : "socscope.mcap";
	capture_file_check_usage(invocation, recording.path);
	measuring->activity = "recording";
	measuring->owns_stdout = strcmp(recording.path, "-") == 0;
	measuring->sink = &recording.live;
	measuring->on_interval = on_interval;
	return measuring_close(measuring, record(&recording));
}

const struct command record_command = {
	.name = "record",
	.summary = "measure this system into a capture, to be read later or elsewhere",
	.operands = MEASURING_OPERANDS,
	.details = "Records the whole system until COMMAND ends, --duration is over, or Ctrl-C.\n"
		   "The capture is socscope.mcap unless -o names another; one that is there\n"
		   "already is kept as FILE.old. With --last it is a flight recorder, which\n"
		   "writes only the time before a trigger and just after it.\n",
	.examples = "  socscope record -- ./camera-app\n"
		    "  socscope record -e 'sched:*' --duration 5s -o sched.mcap\n"
		    "  socscope record --last 10s --trigger drop\n"
		    "  ssh board socscope record --duration 5s -o - | socscope report -\n",
	.formats = "mcap",
	.run = run_record,
};
