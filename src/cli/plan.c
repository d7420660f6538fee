#include "cli/command.h"
#include "dialect/dialect.h"
#include "output/catalog/schedule.h"
#include "pipeline/survey.h"

static int learn_hardware(const struct context *context, const char *board, struct error *error)
{
	if (board)
		return dialect_load_builtin(context->catalog, board, error);
	return survey_sources(context, error);
}

static int run(struct invocation *invocation)
{
	const struct context *context = &invocation->context;
	struct selection selection = { 0 };
	struct schedule schedule = { 0 };
	const char *board = NULL;
	int status = STATUS_DONE;
	struct error error;

	invocation_add_selection(invocation, &selection);
	invocation_add_board(invocation, &board);
	invocation_parse(invocation);
	if (invocation->operand_count)
		die_usage(invocation, "unexpected '%s'; select with -e or -M",
			  invocation->operands[0]);
	if (selection_is_default(&selection) && !arrlen(invocation->descriptions))
		die_usage(invocation, "select something with -e or -M");
	if (learn_hardware(context, board, &error) < 0 ||
	    schedule_make(&schedule, context, &selection, &error) < 0)
		status = fail(&error);
	else if (invocation_format_is(invocation, "json"))
		schedule_write_json(&schedule, invocation_output(invocation));
	else
		schedule_write_text(&schedule, invocation_output(invocation));
	schedule_free(&schedule);
	selection_free(&selection);
	return status;
}

const struct command plan_command = {
	.name = "plan",
	.summary = "show how a selection maps to slots and passes, with no device needed",
	.operands = "",
	.details = "Hardware counts only a few things at once. This shows which counter goes in\n"
		   "which slot, how it is encoded, and how many passes must take turns. A\n"
		   "metric's inputs, and a group in braces, share a pass where they fit. Without\n"
		   "-e and -M, it plans all that --describe names.\n",
	.examples = "  socscope plan -M 'imx8mp_ddr_*'\n"
		    "  socscope plan -e 'imx8_ddr0/axid-read,axi_id=0x70/,imx8_ddr0/cycles/'\n"
		    "  socscope plan --board adreno-a7xx -e 'SP.*_CYCLES'\n"
		    "  socscope plan --describe a8xx_perfcntrs.json -e 'CP.*' -f json\n",
	.formats = "text|json",
	.run = run,
};
