/* Runs the program's own main() in this process, and judges what it writes. */
#include <fcntl.h>
#include <getopt.h>
#include <jansson.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/root.h"
#include "fuzz.h"

int socscope_main(int argc, char **argv);
#define main socscope_main
#include "cli/main.c" // NOLINT(bugprone-suspicious-include)
#undef main

#define OUTPUT "output"
#define MAX_OUTPUT (256 * MIB)

/* Of CPU time, so that a loaded or suspended machine makes no false hang. */
enum { MAX_SECONDS = 10 };

/* A fuzzer closes standard error, but keeps the sanitizers' reports. */
static _Noreturn void fault(const char *what)
{
	__sanitizer_report_error_summary(what); // NOLINT(bugprone-signal-handler)
	abort();
}

static void on_hang(int signal)
{
	fault("fault: the input takes too long");
}

struct text take_part(struct text *rest)
{
	const char *mark = text_find(*rest, PART_MARK);
	struct text part = mark ? text_between(rest->data, mark) : *rest;

	*rest = text_after(*rest, part.size + strlen(PART_MARK));
	return part;
}

void write_file(const char *path, struct text contents)
{
	int fd = creat(path, 0600);

	for (const char *slash = path; fd < 0 && (slash = strchr(slash + 1, '/'));) {
		char folder[256];

		mkdir(text_copy(text_between(path, slash), folder, sizeof(folder)), 0700);
		fd = creat(path, 0600);
	}
	if (fd < 0 || write_all(fd, contents) < 0)
		fault("cannot write in the current directory");
	close(fd);
}

static void write_files(struct text names, struct text input)
{
	char path[256];

	for (struct text name; text_take_word(&names, &name);) {
		struct text part = names.size ? take_part(&input) : input;

		text_copy(name, path, sizeof(path));
		if (part.size)
			write_file(path, part);
		else
			unlink(path);
	}
}

static void judge_text(struct text text)
{
	for (size_t at = 0, length; at < text.size; at += length) {
		uint8_t byte = text.data[at];

		length = byte < 0x80 ? 1 : text_utf8_length(text_after(text, at));
		if (!length)
			fault("fault: the output is not UTF-8");
		if (byte < ' ' && byte != '\n' && byte != '\t')
			fault("fault: the output has a control character");
	}
}

static void judge_json(struct text text)
{
	json_error_t error;
	json_t *json =
		json_loadb(text.data, text.size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);

	/* JSON allows a NUL in a key; jansson does not. */
	if (!json && json_error_code(&error) != json_error_null_byte_in_key)
		fault("fault: the output is not JSON");
	json_decref(json);
}

static void judge_output(const char *command)
{
	struct buffer output = { 0 };
	struct text rest, line;

	if (root_read(&(struct root){ "" }, OUTPUT, MAX_OUTPUT, &output) < 0)
		fault("fault: the output is out of all proportion");
	rest = buffer_text(&output);
	if (!strstr(command, "-f perfetto") && !strstr(command, "-f mcap") &&
	    !strstr(command, "-f pprof"))
		judge_text(rest);
	if (strstr(command, "-f jsonl"))
		while (text_take_line(&rest, &line))
			judge_json(line);
	else if (strstr(command, "-f json") && rest.size)
		judge_json(rest);
	buffer_free(&output);
}

static int run_command(const char *command, struct buffer *argument)
{
	char *line = xasprintf("socscope %s", command), *rest = line, **argv = NULL;
	int output = creat(OUTPUT, 0600), status;

	for (char *word; (word = strsep(&rest, " "));)
		arrput(argv, strcmp(word, "@") == 0 ? (char *)buffer_string(argument) : word);
	arrput(argv, NULL);
	dup2(output, STDOUT_FILENO);
	close(output);
	optind = 0;
	status = socscope_main(arrlen(argv) - 1, argv);
	judge_output(command);
	arrfree(argv);
	free(line);
	return status;
}

/* The files are written for each command, since a recorder removes the rings that it has read. */
static void run_on_files(const struct target *target, struct text input, const char *command,
			 struct buffer *argument)
{
	write_files(text_of(target->files), input);
	if (!target->gate || run_command(target->gate, argument) == 0)
		run_command(command, argument);
}

static void run_commands(const struct target *target, struct text input, struct buffer *argument,
			 size_t choice, bool thorough)
{
	size_t count = 0;

	while (target->commands && target->commands[count])
		count++;
	for (size_t i = 0; i < count; i++)
		if (thorough || i == choice % count)
			run_on_files(target, input, target->commands[i], argument);
}

void target_run(const struct target *target, struct text input, bool thorough)
{
	struct buffer argument = { 0 };
	size_t choice = input.size;

	signal(SIGPROF, on_hang);
	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MAX_SECONDS }, NULL);
	mkdir("root", 0700);
	if (!target->prepare || target->prepare(&input, &argument))
		run_commands(target, input, &argument, choice, thorough);
	setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
	buffer_free(&argument);
}

const struct target *target_named(const char *name)
{
	const struct target *target;

	for (size_t i = 0; name && (target = target_at(i)); i++)
		if (strcmp(target->name, name) == 0)
			return target;
	fault("there is no such target");
}
