#include "base/units.h"
#include "cli/flight.h"
#include "cli/flight_files.h"

/* The most data that a kill can lose, and the delay of a remote view. */
#define DISK_INTERVAL_NS (500 * NS_PER_MS)
#define PIPE_INTERVAL_NS (100 * NS_PER_MS)

struct recording {
	struct measuring measuring;
	struct flight flight;
	struct flight_files files;
	struct packet_sink live;
	struct packet_sink store;
	struct capture_file file; /* in a flight recording, open only after a trigger */
	uint64_t losses;

	int64_t stop_ns; /* of the time after the trigger */
	uint64_t triggers;
	uint64_t largest; /* of the captures so far */
	bool over;	  /* no further trigger is wanted */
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
	if (!recording->file.writer || recording->flight.repeats)
		history_put(&recording->flight.history, packet);
}

static int on_plain_interval(struct measuring *measuring, struct error *error)
{
	if (!capture_file_commit(&container_of(measuring, struct recording, measuring)->file))
		measuring_stop(measuring);
	return 0;
}

static int run_plain(struct recording *recording, struct error *error)
{
	struct measuring *measuring = &recording->measuring;
	struct capture_file *file = &recording->file;
	const char *path = recording->files.path;

	if (capture_file_check(file, measuring->invocation, path, OUTPUT_CAPTURE, error) < 0 ||
	    capture_file_open(file, true, error) < 0 || measuring_open(measuring, error) < 0)
		return -1;
	measuring->owns_stdout = file->output.way == OUTPUT_STANDARD;
	measuring->interval_ns = file->on_disk ? DISK_INTERVAL_NS : PIPE_INTERVAL_NS;
	measuring->on_interval = on_plain_interval;
	return measuring_run(measuring, error);
}

static int watch_for_trigger(struct recording *recording, bool ended, struct error *error)
{
	struct flight *flight = &recording->flight;

	if (recording->over)
		return 0;
	if (flight_check(flight, ended, error) < 0)
		return -1;
	if (!flight->fired || recording->file.writer)
		return 0;
	recording->triggers++;
	recording->stop_ns = flight_end(flight);
	recording->over = !flight->repeats;
	recording->measuring.outlived = true;
	if (flight_files_open(&recording->files, &recording->file, error) < 0)
		return -1;
	flight_replay(flight, &recording->store);
	capture_file_commit(&recording->file);
	return 0;
}

/* It ends rather than remove a capture, or begin one that is likely to be cut short. */
static int await_next_trigger(struct recording *recording, struct error *error)
{
	if (capture_file_close(&recording->file, true, error) < 0)
		return -1;
	recording->largest = MAX(recording->largest, recording->file.size);
	flight_rearm(&recording->flight);
	if (flight_files_have_room(&recording->files, recording->largest))
		return 0;
	complain("ending, as another capture would not fit within --max-disk");
	recording->over = true;
	measuring_stop(&recording->measuring);
	return 0;
}

static int on_flight_interval(struct measuring *measuring, struct error *error)
{
	struct recording *recording = container_of(measuring, struct recording, measuring);

	if (watch_for_trigger(recording, false, error) < 0)
		return -1;
	if (!recording->file.writer ||
	    (capture_file_commit(&recording->file) && monotonic_now() < recording->stop_ns))
		return 0;
	if (recording->flight.repeats)
		return await_next_trigger(recording, error);
	measuring_stop(measuring);
	return 0;
}

static int run_flight(struct recording *recording, struct error *error)
{
	struct measuring *measuring = &recording->measuring;

	if (flight_files_check(&recording->files, &recording->file, error) < 0 ||
	    measuring_open(measuring, error) < 0)
		return -1;
	measuring->owns_stdout = recording->file.output.way == OUTPUT_STANDARD;
	measuring->on_interval = on_flight_interval;
	flight_arm(&recording->flight);
	if (measuring_run(measuring, error) < 0)
		return -1;
	return watch_for_trigger(recording, true, error);
}

static void tell_of_triggers(const struct recording *recording)
{
	const char *cause = recording->flight.firing.cause;

	if (!recording->triggers)
		complain("no trigger fired, so nothing was written");
	else if (recording->triggers == 1)
		complain("a trigger fired, when %s", cause);
	else
		complain("%s triggers fired, the last when %s",
			 format_count(recording->triggers).text, cause);
}

static int record(struct recording *recording)
{
	bool is_flight = flight_configure(&recording->flight);
	int status = STATUS_DONE;
	struct error error;

	recording->files.disk_limit = recording->flight.disk_limit;
	if ((is_flight ? run_flight : run_plain)(recording, &error) < 0)
		status = fail(&error);
	if (capture_file_close(&recording->file, status == STATUS_DONE, &error) < 0)
		status = fail(&error);
	if (recording->losses)
		complain("data was lost in %s place%s; 'socscope report' says what and why",
			 format_count(recording->losses).text, plural(recording->losses));
	if (recording->flight.signal) /* it was armed */
		tell_of_triggers(recording);
	flight_close(&recording->flight);
	flight_files_free(&recording->files);
	return status;
}

static int run_record(struct invocation *invocation)
{
	struct recording recording = { .live.put = take_live, .store.put = store };
	struct measuring *measuring = &recording.measuring;

	measuring_init(measuring, invocation);
	flight_init(&recording.flight, measuring);
	invocation_parse(invocation);
	measuring_check_command(measuring, "--duration");
	recording.files =
		(struct flight_files){ invocation, invocation->output_path ? invocation->output_path
									   : "socscope.mcap" };
	measuring->activity = "recording";
	measuring->sink = &recording.live;
	return measuring_close(measuring, record(&recording));
}

const struct command record_command = {
	.name = "record",
	.summary = "measure this system into a capture, to be read later or elsewhere",
	.operands = MEASURING_OPERANDS,
	.details = "Records the whole system until COMMAND ends, --duration is over, or Ctrl-C.\n"
		   "The capture is socscope.mcap unless -o names another; one that is there\n"
		   "already is kept as FILE.old. With --last it is a flight recorder, which\n"
		   "writes only the time before a trigger and just after it, and takes a numbered\n"
		   "name, such as socscope.001.mcap, if the file is there already.\n",
	.examples = "  socscope record -- ./camera-app\n"
		    "  socscope record -e 'sched:*' --duration 5s -o sched.mcap\n"
		    "  socscope record --last 10s --trigger drop\n"
		    "  socscope record --trigger drop --repeat --max-disk 1G -o night.mcap\n"
		    "  ssh board socscope record --duration 5s -o - | socscope report -\n",
	.formats = "mcap",
	.run = run_record,
};
