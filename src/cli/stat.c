#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/budgets.h"
#include "cli/measuring.h"
#include "output/report/csv.h"
#include "output/report/json.h"
#include "output/report/prometheus.h"
#include "output/report/text.h"

struct stat_run {
	struct measuring measuring;
	struct analysis *analysis;
	struct budgets budgets;
	const struct stat_format *format;
	struct writer *writer;
	struct prometheus *metrics;
	uint64_t reports; /* written so far */
	size_t csv_notes; /* likewise */
};

struct stat_format {
	const char *name;
	void (*write)(struct stat_run *run, const struct report *report);
};

static void write_text(struct stat_run *run, const struct report *report)
{
	if (run->reports)
		buffer_putc(&run->writer->buffer, '\n');
	report_write_text(report, run->writer);
}

static void write_json(struct stat_run *run, const struct report *report)
{
	struct json_out json = { &run->writer->buffer, run->measuring.interval_ns ? 0 : 3 };

	report_write_json(report, &json, NULL);
	buffer_putc(json.buffer, '\n');
}

static void write_csv(struct stat_run *run, const struct report *report)
{
	if (!run->reports)
		buffer_puts(&run->writer->buffer, REPORT_CSV_HEADING);
	report_write_csv(report, run->csv_notes, run->writer);
	run->csv_notes = arrlenu(report->notes);
}

static void write_prometheus(struct stat_run *run, const struct report *report)
{
	if (run->reports)
		buffer_putc(&run->writer->buffer, '\n');
	else
		run->metrics = prometheus_new();
	prometheus_add(run->metrics, report);
	prometheus_write(run->metrics, &run->writer->buffer);
}

static const struct stat_format formats[] = {
	{ "text", write_text },
	{ "json", write_json },
	{ "csv", write_csv },
	{ "prometheus", write_prometheus },
};

static void write_report(struct stat_run *run, bool judged)
{
	struct report *report = analysis_report(run->analysis);

	run->format->write(run, report);
	run->reports++;
	if (judged)
		budgets_check(&run->budgets, NULL, report);
	report_free(report);
	writer_drain(run->writer);
}

static int on_interval(struct measuring *measuring, struct error *error)
{
	struct stat_run *run = container_of(measuring, struct stat_run, measuring);

	write_report(run, true);
	analysis_restart(run->analysis);
	return 0;
}

static int measure(struct stat_run *run, struct error *error)
{
	int result;

	if (measuring_open(&run->measuring, error) < 0)
		return -1;
	run->analysis = analysis_new(measuring_pipeline(&run->measuring), run->budgets.deadline_ns);
	result = measuring_run(&run->measuring, error);
	/*
	 * The rest after the last whole interval may be too short to judge, so it is judged only if
	 * it is all there is.
	 */
	if (result == 0)
		write_report(run, !run->reports);
	prometheus_free(run->metrics);
	analysis_free(run->analysis);
	return result;
}

static int run_stat(struct invocation *invocation)
{
	struct stat_run run = { .format = formats };
	struct measuring *measuring = &run.measuring;
	struct error error;
	const struct option_spec options[] = {
		{ "interval", 'I', "MS",
		  "show the figures of each interval of this many milliseconds", parse_interval,
		  &measuring->interval_ns },
		{ "interval-print", 0, "MS", "the same, as perf spells it", parse_interval,
		  &measuring->interval_ns },
	};
	int status;

	measuring_init(measuring, invocation);
	invocation_add_options(invocation, options, ARRAY_SIZE(options));
	budgets_init(&run.budgets, invocation);
	invocation_parse(invocation);
	measuring_check_command(measuring, "--duration");
	while (!invocation_format_is(invocation, run.format->name))
		run.format++;
	run.writer = measuring->interval_ns ? invocation_live_output(invocation)
					    : invocation_output(invocation);
	measuring->activity = "measuring";
	measuring->owns_stdout = run.writer->fd == STDOUT_FILENO && run.format->write != write_text;
	measuring->unwatched = !isatty(run.writer->fd);
	measuring->on_interval = on_interval;
	status = measure(&run, &error) < 0 ? fail(&error) : STATUS_DONE;
	return budgets_close(&run.budgets, measuring_close(measuring, status));
}

const struct command stat_command = {
	.name = "stat",
	.summary = "measure this system, then print a report",
	.operands = MEASURING_OPERANDS,
	.details = "Measures the whole system until COMMAND ends, --duration is over, or Ctrl-C.\n"
		   "Without -e or -M it measures all that is cheap on this board; 'socscope list'\n"
		   "shows the names.\n",
	.examples = "  socscope stat --duration 5s\n"
		    "  socscope stat -M 'imx8mp_ddr_*' -- ./camera-app\n"
		    "  socscope stat -I 100 -e '{cpu-clock,cs}' -f csv\n",
	.formats = "text|json|csv|prometheus",
	.run = run_stat,
};
