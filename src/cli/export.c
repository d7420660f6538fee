#include <unistd.h>

#include "cli/capture_file.h"
#include "cli/reading.h"
#include "output/events/csv.h"
#include "output/perfetto/perfetto.h"
#include "output/profile/folded.h"
#include "output/profile/pprof.h"

struct export_format {
	const char *name;
	/* Returns -1 with the error set. */
	int (*write)(struct reading *reading, struct error *error);
};

struct export
{
	struct reading reading;
	const char *event; /* --samples-of, or NULL */
};

struct copied_input {
	struct origin origin;
	bool seen;
};

static int open_files(struct reading *reading, struct error *error)
{
	const struct invocation *invocation = reading->invocation;

	return reading_open(reading, invocation->operands, invocation->operand_count, error);
}

static struct pipeline *begin(struct reading *reading, struct error *error)
{
	return open_files(reading, error) < 0 ? NULL : reading_begin(reading, error);
}

static bool is_filtered(const struct reading *reading)
{
	return memcmp(&reading->filter, &FILTER_NONE, sizeof(reading->filter)) != 0;
}

static struct writer *binary_output(struct invocation *invocation, const char *what)
{
	struct writer *writer = invocation_output(invocation);

	if (isatty(writer->fd))
		die_usage(invocation, "%s is not for a terminal: use -o FILE, or a pipe", what);
	return writer;
}

static int write_perfetto(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = begin(reading, error);
	struct perfetto *perfetto;
	int result;

	if (!pipeline)
		return -1;
	perfetto = perfetto_begin(pipeline, binary_output(reading->invocation, "a Perfetto trace"));
	result = reading_run(reading, error);
	perfetto_end(perfetto);
	return MIN(result, 0);
}

static int write_csv(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = begin(reading, error);
	struct events_csv csv;
	int result;

	if (!pipeline)
		return -1;
	events_csv_begin(&csv, pipeline, invocation_output(reading->invocation));
	result = reading_run(reading, error);
	events_csv_end(&csv);
	return MIN(result, 0);
}

static char *list_left_out(const struct stack_counts *counts)
{
	struct buffer names = { 0 };

	array_each(name, counts->left_out)
		buffer_printf(&names, "%s%s", names.size ? ", " : "", *name);
	buffer_string(&names);
	return names.data;
}

static int check_profile(const struct reading *reading, const struct stack_counts *counts,
			 struct error *error)
{
	const char *input = input_name(reading->files->input);
	char *others = list_left_out(counts);
	int result = 0;

	if (!counts->samples && *others)
		result = error_set(error, "%s: no samples of %s; --samples-of can choose %s", input,
				   counts->wanted ?: "the main event", others);
	else if (!counts->samples)
		result = error_set(error, "%s: no stacks were sampled%s", input,
				   is_filtered(reading) ? " within --time and --pid"
							: "; 'socscope record -g' samples them");
	else if (*others && !counts->wanted)
		complain("this is the profile of %s alone; --samples-of can choose %s",
			 counts->event->name, others);
	if (counts->samples && pipeline_loss_count(arrlast(reading->passes).pipeline))
		complain("some data was lost, so the profile may lack samples: see 'report'");
	free(others);
	return result;
}

static const char *event_of(struct reading *reading)
{
	return container_of(reading, struct export, reading)->event;
}

static int write_folded(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = begin(reading, error);
	struct folded folded;
	int result;

	if (!pipeline)
		return -1;
	folded_begin(&folded, pipeline, event_of(reading), invocation_output(reading->invocation));
	result = reading_run(reading, error);
	folded_end(&folded);
	result = result < 0 ? -1 : check_profile(reading, &folded.counts, error);
	stack_counts_free(&folded.counts);
	return result;
}

static int write_pprof(struct reading *reading, struct error *error)
{
	struct pipeline *pipeline = begin(reading, error);
	struct pprof pprof;
	int result;

	if (!pipeline)
		return -1;
	pprof_begin(&pprof, pipeline, event_of(reading),
		    binary_output(reading->invocation, "a pprof profile"));
	result = reading_run(reading, error);
	pprof_end(&pprof);
	result = result < 0 ? -1 : check_profile(reading, &pprof.counts, error);
	stack_counts_free(&pprof.counts);
	return result;
}

/* Keeps the files' order in reports, and the files that gave no packet. */
static void introduce(struct capture_file *file, struct copied_input *inputs, size_t count)
{
	for (struct copied_input *input = inputs; input < inputs + count; input++) {
		struct packet mention = packet_note(NULL, "");

		mention.origin = &input->origin;
		if (!input->seen)
			capture_file_put(file, &mention);
		input->seen = true;
	}
}

static int copy_packets(struct reading *reading, struct copied_input *inputs,
			struct capture_file *file, struct error *error)
{
	struct reading_pass pass = arrlast(reading->passes);
	struct packet packet;
	size_t input;
	int result;

	while ((result = merge_next(pass.merge, &packet, &input, error)) > 0) {
		/* A capture that was itself made from files is known by those. */
		inputs[input].seen |= packet.origin != NULL;
		introduce(file, inputs, input + 1);
		if (!packet.origin)
			packet.origin = &inputs[input].origin;
		if (!capture_file_put(file, &packet))
			return 0;
		/* Only decoding tells whether --strict is met. */
		if (reading->strict && pipeline_push(pass.pipeline, input, &packet, error) < 0)
			return -1;
	}
	pipeline_finish(pass.pipeline);
	introduce(file, inputs, arrlenu(reading->files));
	return result;
}

static int copy_files(struct reading *reading, struct capture_file *file, struct error *error)
{
	struct copied_input *inputs = NULL;
	struct error closing;
	int result;

	if (!reading_begin(reading, error) || capture_file_open(file, false, error) < 0)
		return -1;
	array_each(from, reading->files)
		arrput(inputs,
		       ((struct copied_input){ { input_name(from->input), from->source->name } }));
	result = copy_packets(reading, inputs, file, error);
	if (capture_file_close(file, result == 0, result == 0 ? error : &closing) < 0)
		result = -1;
	arrfree(inputs);
	return result;
}

static int write_mcap(struct reading *reading, struct error *error)
{
	struct invocation *invocation = reading->invocation;
	const char *path = invocation->output_path ? invocation->output_path : "-";
	struct capture_file file;
	int result;

	if (is_filtered(reading))
		die_usage(invocation, "a capture holds its inputs whole: give --time and --pid to "
				      "the command that reads it");
	result = capture_file_check(&file, invocation, path, OUTPUT_CAPTURE, error);
	if (result == 0)
		result = open_files(reading, error);
	if (result == 0)
		result = copy_files(reading, &file, error);
	capture_file_close(&file, false, error);
	return result;
}

static const struct export_format formats[] = {
	{ "perfetto", write_perfetto }, { "csv", write_csv },	  { "mcap", write_mcap },
	{ "folded", write_folded },	{ "pprof", write_pprof },
};

static int run_export(struct invocation *invocation)
{
	const struct export_format *format = formats;
	struct export export = { 0 };
	const struct option_spec event = {
		"samples-of", 0,
		"EVENT",      "which profile to write, if several events were sampled",
		parse_string, &export.event
	};
	struct error error;
	int status;

	reading_init(&export.reading, invocation);
	invocation_add_options(invocation, &event, 1);
	invocation_parse(invocation);
	while (!invocation_format_is(invocation, format->name))
		format++;
	if (export.event && format->write != write_folded && format->write != write_pprof)
		die_usage(invocation, "--samples-of is for -f folded and -f pprof");
	if (format->write(&export.reading, &error) < 0)
		status = fail(&error);
	else
		status = reading_status(&export.reading);
	reading_close(&export.reading);
	return status;
}

const struct command export_command = {
	.name = "export",
	.summary = "convert files for other tools, or into one capture",
	.operands = "FILE...",
	.details = "Reads what 'report' reads, and writes it in another format:\n"
		   "  perfetto  the timeline, for ui.perfetto.dev and its SQL\n"
		   "  csv       a row for each task, span, frame, sample and loss\n"
		   "  mcap      one capture, which gives the same report as the files do\n"
		   "  folded    the sampled stacks, for flame graphs\n"
		   "  pprof     the same, for pprof\n",
	.examples = "  socscope export -f perfetto -o run.pftrace socscope.mcap\n"
		    "  socscope export -f csv --time 2,3.5 trace.dat > events.csv\n"
		    "  socscope export -f mcap -o run.mcap trace.dat kernel.log\n"
		    "  socscope export -f folded socscope.mcap | flamegraph.pl > run.svg\n",
	.formats = "perfetto|csv|mcap|folded|pprof",
	.run = run_export,
};
