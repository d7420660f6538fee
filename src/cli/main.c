#include <signal.h>
#include <stdio.h>
#include <sys/random.h>

#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/memory.h"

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
	fputs("\n'socscope help COMMAND' gives a command's options, with examples.\n", to);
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

static const struct command *command_named(const char *name)
{
	struct nearest nearest = { name };

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strcmp(name, commands[i]->name) == 0)
			return commands[i];
		nearest_offer(&nearest, commands[i]->name);
	}
	if (*name == '-')
		complain("options such as '%s' follow the command: socscope COMMAND [OPTION...]",
			 name);
	else if (nearest.best)
		complain("unknown command '%s'; did you mean '%s'?", name, nearest.best);
	else
		complain("unknown command '%s'; 'socscope --help' lists them", name);
	return NULL;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

static int help(char *topic)
{
	const struct command *command;

	if (!topic || asks_for_help(topic))
		return show_usage(stdout, STATUS_DONE);
	command = command_named(topic);
	return command ? run(command, 2, (char *[]){ topic, "--help", NULL }) : STATUS_USAGE;
}

int main(int argc, char **argv)
{
	const struct command *command;
	size_t seed;

	memory_check_libraries();
	/* So that no file can be made whose keys all fall in one place of a map. */
	if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) == sizeof(seed))
		stbds_rand_seed(seed);
	if (argc < 2)
		return show_usage(stderr, STATUS_USAGE);
	if (asks_for_help(argv[1]))
		return help(argv[2]);
	if (!strcmp(argv[1], "--version")) {
		puts("socscope " SOCSCOPE_VERSION);
		return STATUS_DONE;
	}
	command = command_named(argv[1]);
	return command ? run(command, argc - 1, argv + 1) : STATUS_USAGE;
}
