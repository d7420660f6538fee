#include "output/events/dump.h"
#include "analysis/remarks.h"
#include "base/units.h"
#include "cli/reading.h"

struct dumper {
	struct consumer consumer;
	struct writer *writer;
	void (*write)(const struct event *event, struct writer *writer);
	struct remarks remarks;
	bool printed;
};

static void consume(struct consumer *consumer, const struct event *event)
{
	struct dumper *dumper = container_of(consumer, struct dumper, consumer);

	if (event->kind & (EVENT_LOSS | EVENT_NOTE)) {
		remarks_add(&dumper->remarks, event);
	} else {
		dumper->write(event, dumper->writer);
		dumper->printed = true;
	}
}

static void tell_remarks(const struct remarks *remarks)
{
	array_each(note, remarks->notes)
		complain("note: %s", note->text);
	array_each(loss, remarks->losses)
		complain("%s: %s record%s lost: %s", loss->input,
			 loss->records ? format_count(loss->records).text : "an unknown number of",
			 plural(loss->records), loss->reason);
}

static int dump_files(struct reading *reading, unsigned kinds, struct error *error)
{
	struct invocation *invocation = reading->invocation;
	struct pipeline *pipeline = reading_begin(reading, error);
	struct dumper dumper = {
		{ (kinds ? kinds : EVENT_RECORD) | EVENT_LOSS | EVENT_NOTE, consume },
		.write = invocation_format_is(invocation, "jsonl") ? dump_write_json
								   : dump_write_text,
	};
	int result;

	if (!pipeline)
		return -1;
	dumper.writer = invocation_output(invocation);
	pipeline_subscribe(pipeline, &dumper.consumer);
	result = reading_run(reading, error);
	if (writer_flush(dumper.writer) == 0)
		tell_remarks(&dumper.remarks);
	if (result == 0 && !dumper.printed && !kinds)
		complain("there are no records; --samples prints the readings of counters, and "
			 "'socscope export -f csv' lists spans");
	remarks_free(&dumper.remarks);
	return result;
}

static int run(struct invocation *invocation)
{
	bool tasks = false, samples = false;
	const struct option_spec options[] = {
		{ "tasks", 0, NULL,
		  "print each engine task and what it waited for, instead of records", parse_flag,
		  &tasks },
		{ "samples", 0, NULL, "print each reading of a counter, instead of records",
		  parse_flag, &samples },
	};
	struct reading reading;
	struct error error;
	int status;

	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	reading_init(&reading, invocation);
	invocation_parse(invocation);
	if (reading_open(&reading, invocation->operands, invocation->operand_count, &error) < 0 ||
	    dump_files(&reading, (tasks ? EVENT_TASK : 0) | (samples ? EVENT_SAMPLE : 0), &error) <
		    0)
		status = fail(&error);
	else
		status = reading_status(&reading);
	reading_close(&reading);
	return status;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print every record of a file, decoded",
	.operands = "FILE...",
	.details = "Prints every record in stored order, a kernel trace's CPUs merged by time.\n"
		   "Times are seconds from the start. Losses and assumptions go to standard\n"
		   "error.\n",
	.examples = "  socscope dump --time 0.7,0.9 trace.dat\n"
		    "  socscope dump -f jsonl --describe schema events.bin | jq .fields\n"
		    "  socscope dump --tasks pva0.bin nvdla0.bin\n",
	.formats = "text|jsonl",
	.run = run,
};
