#include <signal.h>
#include <stdio.h>

#include "catalog/catalog.h"
#include "cli/command.h"

static const struct command *const commands[] = {
	&top_command,	 &stat_command,	  &record_command, &report_command, &dump_command,
	&export_command, &diff_command,	  &list_command,   &plan_command,   &check_command,
	&gen_command,	 &doctor_command, &serve_command,
};

static int show_usage(FILE *to, int status)
{
	fputs("socscope shows what the engines of an Arm SoC are doing,\n"
	      "and why a frame was dropped.\n\n"
	      "Usage: socscope COMMAND [OPTION...]\n\nCommands:\n",
	      to);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'socscope COMMAND --help' gives a command's options, with examples.\n", to);
	return status;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct invocation invocation = {
		.command = command,
		.argc = argc,
		.argv = argv,
		.context = { .root.prefix = "", .catalog = catalog_new() },
		.writer.fd = -1,
	};

	/* A closed pipe or a file size limit must not end the program before it has tidied up. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return invocation_finish(&invocation, command->run(&invocation));
}

int main(int argc, char **argv)
{
	struct nearest nearest = { argv[1] };

	if (argc < 2)
		return show_usage(stderr, STATUS_USAGE);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return show_usage(stdout, STATUS_DONE);
	if (!strcmp(argv[1], "--version")) {
		puts("socscope " SOCSCOPE_VERSION);
		return STATUS_DONE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(argv[1], commands[i]->name) == 0)
			return run(commands[i], argc - 1, argv + 1);
		nearest_offer(&nearest, commands[i]->name);
	}
	if (argv[1][0] == '-')
		complain("options such as '%s' follow the command: socscope COMMAND [OPTION...]",
			 argv[1]);
	else if (nearest.best)
		complain("unknown command '%s'; did you mean '%s'?", argv[1], nearest.best);
	else
		complain("unknown command '%s'; 'socscope --help' lists them", argv[1]);
	return STATUS_USAGE;
}
