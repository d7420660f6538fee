#include "base/units.h"
#include "cli/command.h"
#include "dialect/dialect.h"
#include "dialect/lint.h"

static void write_findings(struct writer *writer, const struct diagnostics *diagnostics)
{
	array_each(finding, diagnostics->list) {
		bool is_error = finding->severity == SEVERITY_ERROR;

		put_visible(&writer->buffer, text_of(finding->path));
		buffer_printf(&writer->buffer, ":%u: ", finding->line);
		writer_style(writer, is_error ? STYLE_BAD : STYLE_WARNING);
		buffer_puts(&writer->buffer, is_error ? "error: " : "warning: ");
		writer_style(writer, STYLE_PLAIN);
		put_visible(&writer->buffer, text_of(finding->text));
		buffer_putc(&writer->buffer, '\n');
		writer_drain(writer);
	}
	writer_flush(writer);
}

static void summarise(const struct diagnostics *diagnostics)
{
	size_t errors = diagnostics->counts[SEVERITY_ERROR];
	size_t warnings = diagnostics->counts[SEVERITY_WARNING];

	if (errors || warnings)
		complain("%zu error%s, %zu warning%s%s", errors, plural(errors), warnings,
			 plural(warnings),
			 errors + warnings > arrlenu(diagnostics->list) ? "; not all are shown"
									: "");
}

static int run(struct invocation *invocation)
{
	struct catalog *catalog = invocation->context.catalog;
	struct diagnostics diagnostics = { 0 };
	int status = STATUS_DONE;
	struct error error;

	invocation_parse(invocation);
	if (!invocation->operand_count)
		die_usage(invocation, "name a description file, or a directory of them");
	for (char **path = invocation->operands; *path; path++)
		if (dialect_check(catalog, *path, &diagnostics, &error) < 0)
			status = fail(&error);
	if (lint_catalog(catalog, &diagnostics, &error) < 0)
		status = fail(&error);
	write_findings(invocation_output(invocation), &diagnostics);
	summarise(&diagnostics);
	return diagnostics_finish(&diagnostics, &error) < 0 ? STATUS_FAILED : status;
}

const struct command check_command = {
	.name = "check",
	.summary = "find mistakes in description files",
	.operands = "FILE|DIR...",
	.details = "Prints 'file:line: warning|error: text' for each mistake in EventProvider\n"
		   "JSON, Timed Trace headers, gator XML, perf pmu-events JSON, Adreno perfcntrs\n"
		   "JSON, Arm's libGPUCounters database and board files. The exit status is 1 if\n"
		   "there is an error; warnings leave it 0.\n",
	.examples = "  socscope check my-board.json\n"
		    "  socscope check linux/tools/perf/pmu-events/arch/arm64\n",
	.formats = "text",
	.run = run,
};
