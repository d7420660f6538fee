#include "base/units.h"
#include "cli/capture_file.h"
#include "cli/measuring.h"

/* What a kill can cost, and how far a remote view lags. */
#define DISK_INTERVAL_NS (500 * NS_PER_MS)
#define PIPE_INTERVAL_NS (100 * NS_PER_MS)

struct recording {
	struct measuring measuring;
	struct packet_sink sink;
	struct capture_file file;
	uint64_t losses;
};

static void put(struct packet_sink *sink, const struct packet *packet)
{
	struct recording *recording = container_of(sink, struct recording, sink);

	if (packet->kind == PACKET_NOTE)
		complain("%s: %.*s", packet->stream->source, TEXT_ARGS(packet->data));
	recording->losses += packet->kind == PACKET_LOSS;
	capture_file_put(&recording->file, packet);
}

static int on_interval(struct measuring *measuring, struct error *error)
{
	struct recording *recording = container_of(measuring, struct recording, measuring);

	if (!capture_file_commit(&recording->file))
		measuring_stop(measuring);
	return 0;
}

static int record(struct recording *recording, const char *path)
{
	struct measuring *measuring = &recording->measuring;
	int status = STATUS_DONE;
	struct error error;

	if (measuring_open(measuring, &error) < 0 ||
	    capture_file_open(&recording->file, measuring->invocation, path, &error) < 0)
		return fail(&error);
	measuring->interval_ns = recording->file.on_disk ? DISK_INTERVAL_NS : PIPE_INTERVAL_NS;
	if (measuring_run(measuring, &error) < 0)
		status = fail(&error);
	if (capture_file_close(&recording->file, status == STATUS_DONE, &error) < 0)
		status = fail(&error);
	if (recording->losses)
		complain("data was lost in %s place%s; 'socscope report' says what and why",
			 format_count(recording->losses).text, plural(recording->losses));
	return status;
}

static int run_record(struct invocation *invocation)
{
	struct recording recording = { .sink.put = put };
	struct measuring *measuring = &recording.measuring;
	const char *path;

	measuring_init(measuring, invocation);
	invocation_parse(invocation);
	path = invocation->output_path ? invocation->output_path : "socscope.mcap";
	capture_file_check_usage(invocation, path);
	measuring->activity = "recording";
	measuring->owns_stdout = strcmp(path, "-") == 0;
	measuring->sink = &recording.sink;
	measuring->on_interval = on_interval;
	return measuring_close(measuring, record(&recording, path));
}

const struct command record_command = {
	.name = "record",
	.summary = "measure this system into a capture, to be read later or elsewhere",
	.operands = MEASURING_OPERANDS,
	.details =
		"Records the whole system until COMMAND ends, --duration is over, or Ctrl-C. The\n"
		"capture is socscope.mcap unless -o names another; one that is there already is\n"
		"kept as FILE.old.\n",
	.examples = "  socscope record -- ./camera-app\n"
		    "  socscope record -e 'sched:*' --duration 5s -o sched.mcap\n"
		    "  ssh board socscope record --duration 5s -o - | socscope report -\n",
	.run = run_record,
};
