#include "output/report/diff.h"
#include "cli/budgets.h"
#include "cli/reading.h"

enum { OLD, NEW, SIDES };

static void write_diff(struct invocation *invocation, struct report *old, struct report *new)
{
	struct named_figure *old_figures = figures_of(old), *new_figures = figures_of(new);
	struct change *changes = compare_figures(old_figures, new_figures);
	struct diff diff = { old, new, changes };
	struct writer *writer = invocation_output(invocation);

	if (invocation_format_is(invocation, "json"))
		diff_write_json(&diff, writer);
	else
		diff_write_text(&diff, writer);
	writer_flush(writer);
	arrfree(changes);
	arrfree(old_figures);
	arrfree(new_figures);
}

static int run(struct invocation *invocation)
{
	struct report *reports[SIDES] = { 0 };
	struct reading readings[SIDES];
	int status = STATUS_DONE;
	struct budgets budgets;
	struct error error;

	budgets_init(&budgets, invocation);
	reading_init(&readings[OLD], invocation);
	invocation_parse(invocation);
	if (invocation->operand_count != SIDES)
		die_usage(invocation, "name two files, the old and the new");
	readings[NEW] = readings[OLD];
	for (size_t side = 0; side < SIDES && status == STATUS_DONE; side++) {
		if (reading_open(&readings[side], invocation->operands + side, 1, &error) == 0)
			reports[side] =
				reading_report(&readings[side], budgets.deadline_ns, &error);
		status = reports[side] ? reading_status(&readings[side]) : fail(&error);
	}
	if (status == STATUS_DONE) {
		write_diff(invocation, reports[OLD], reports[NEW]);
		budgets_check(&budgets, reports[OLD], reports[NEW]);
	}
	for (size_t side = 0; side < SIDES; side++) {
		report_free(reports[side]);
		reading_close(&readings[side]);
	}
	return budgets_close(&budgets, status);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "compare two captures, with budgets for CI",
	.operands = "OLD NEW",
	.details =
		"Says what changed for each stream, engine and counter, and whether by more than\n"
		"the error bars. In a budget, a figure's name may start with old. or new.\n",
	.examples =
		"  socscope diff before.mcap after.mcap\n"
		"  socscope diff --budget 'new.DLA0.run_ns.p95 < 1.1 * old.DLA0.run_ns.p95' \\\n"
		"      before.mcap after.mcap\n",
	.formats = "text|json",
	.run = run,
};
