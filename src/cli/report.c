#include "cli/budgets.h"
#include "cli/reading.h"
#include "output/html/html.h"
#include "output/report/json.h"
#include "output/report/text.h"

/* Reads the files a second time, for the timeline. */
static int write_html(const struct report *report, struct reading *reading, struct error *error)
{
	struct pipeline *pipeline;
	struct html *html;
	int result;

	reading->invocation->context.slices = true;
	pipeline = reading_begin(reading, error);
	if (!pipeline)
		return -1;
	html = html_new(report, pipeline);
	result = reading_run(reading, error);
	if (result == 0)
		html_write(html, invocation_output(reading->invocation));
	html_free(html);
	return result;
}

static int write_report(const struct report *report, struct reading *reading, struct error *error)
{
	struct invocation *invocation = reading->invocation;
	struct writer *writer = invocation_output(invocation);
	struct json_out json = { &writer->buffer, .spread_depth = 3 };

	if (invocation_format_is(invocation, "html"))
		return write_html(report, reading, error);
	if (invocation_format_is(invocation, "json")) {
		report_write_json(report, &json, NULL);
		buffer_putc(&writer->buffer, '\n');
	} else {
		report_write_text(report, writer);
	}
	return 0;
}

static int run(struct invocation *invocation)
{
	struct report *report = NULL;
	struct reading reading;
	struct budgets budgets;
	struct error error;
	int status;

	budgets_init(&budgets, invocation);
	reading_init(&reading, invocation);
	invocation_parse(invocation);
	reading.repeatable = invocation_format_is(invocation, "html");
	if (reading_open(&reading, invocation->operands, invocation->operand_count, &error) == 0)
		report = reading_report(&reading, budgets.deadline_ns, &error);
	if (report && write_report(report, &reading, &error) == 0) {
		writer_flush(&invocation->writer);
		budgets_check(&budgets, NULL, report);
		status = reading_status(&reading);
	} else {
		status = fail(&error);
	}
	report_free(report);
	reading_close(&reading);
	return budgets_close(&budgets, status);
}

const struct command report_command = {
	.name = "report",
	.summary = "explain a capture or trace: dropped frames, engines, counters",
	.operands = "FILE...",
	.details = "Says how many frames were dropped, when and why, and what each engine did. A\n"
		   "FILE is known by its content; - is standard input.\n",
	.examples = "  socscope report trace.dat\n"
		    "  socscope report --describe schema pva0.bin nvdla0.bin\n"
		    "  socscope report -f html -o report.html socscope.mcap\n"
		    "  socscope report -f json --time 2,3.5 trace.txt | jq .frame_streams\n",
	.formats = "text|json|html",
	.run = run,
};
