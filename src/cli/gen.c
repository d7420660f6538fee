#include "cli/command.h"
#include "dialect/description.h"
#include "dialect/dialect.h"
#include "output/codegen/c_header.h"

static int generate(struct buffer *header, const struct catalog *catalog, struct error *error)
{
	struct provider **providers = catalog_providers(catalog);
	struct block **blocks = catalog_blocks(catalog);

	if (arrlen(providers) > 1)
		return error_set(error, "%s and %s are both EventProviders; name one file",
				 providers[0]->path, providers[1]->path);
	array_each(block, blocks)
		if ((*block)->chip && blocks[0]->chip &&
		    !same_string((*block)->chip, blocks[0]->chip))
			return error_set(error, "both %s and %s are described; name one file",
					 blocks[0]->chip, (*block)->chip);
	if (catalog_provider(catalog))
		return write_provider_header(header, catalog_provider(catalog), error);
	if (blocks && blocks[0]->chip)
		return write_adreno_header(header, catalog, error);
	return error_set(error, "gen needs an EventProvider or an Adreno perfcntrs file");
}

static int run(struct invocation *invocation)
{
	struct catalog *catalog = invocation->context.catalog;
	struct buffer header = { 0 };
	struct error error;

	invocation_parse(invocation);
	if (invocation->operand_count != 1)
		die_usage(invocation, "name one description file");
	if (dialect_load(catalog, invocation->operands[0], &error) < 0)
		return fail(&error);
	if (generate(&header, catalog, &error) < 0) {
		error_format_place(&error, "%s", description_name(invocation->operands[0]));
		return fail(&error);
	}
	buffer_put_text(&invocation_output(invocation)->buffer, buffer_text(&header));
	buffer_free(&header);
	return STATUS_DONE;
}

const struct command gen_command = {
	.name = "gen",
	.summary = "write a C header from an EventProvider or Adreno description",
	.operands = "FILE",
	.details = "From an EventProvider file: a packed struct and an id for each event type,\n"
		   "under its StructPrefix and MacroPrefix, and a function that emits it through\n"
		   "libsocscope-emit. From an Adreno perfcntrs file and the register XML beside\n"
		   "it: tables of each group's slots, addresses and countables.\n",
	.examples = "  socscope gen nvhost_events.json -o nvhost_events.h\n"
		    "  socscope gen registers/adreno/a8xx_perfcntrs.json -o a8xx_perfcntrs.h\n",
	.formats = "c",
	.run = run,
};
