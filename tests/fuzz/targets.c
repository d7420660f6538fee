#include <unistd.h>

#include "analysis/condition.h"
#include "base/units.h"
#include "capture/channels.h"
#include "capture/mcap.h"
#include "catalog/expression.h"
#include "fuzz.h"
#include "source/selection.h"
#include "source/stacks/proc_files.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/kallsyms.h"
#include "timeline/registry.h"

static void put_record(struct buffer *capture, uint8_t opcode, struct buffer *body)
{
	buffer_putc(capture, opcode);
	buffer_put_u64(capture, body->size);
	buffer_put_text(capture, buffer_text(body));
	body->size = 0;
}

static void put_stream(struct buffer *capture, uint16_t id, struct cursor part)
{
	struct arena arena = { 0 };
	struct stream stream = { .name = "fuzz" };
	struct channel_definition channel = { id, &stream };

	stream.source = arena_text(&arena, cursor_string(&part));
	stream.encoding = arena_text(&arena, cursor_string(&part));
	stream.clock = arena_text(&arena, cursor_string(&part));
	stream.tick_rate = cursor_u64(&part);
	stream.layout = part.rest;
	channel_put_schema(capture, &channel);
	channel_put(capture, &channel);
	arena_free(&arena);
}

/*
 * Makes a capture with no checksums, compression or lengths to get right. A part is either 0, the
 * source, encoding and clock with a NUL each, a u64 tick rate and the layout; or a stream's number
 * from 1, a u64 time, and a message's data.
 */
static bool make_capture(struct text *input, struct buffer *argument)
{
	struct buffer capture = { 0 }, body = { 0 };
	uint16_t streams = 0;

	buffer_puts(&capture, MCAP_MAGIC);
	buffer_put_sized(&body, text_of(CAPTURE_PROFILE));
	put_record(&capture, MCAP_HEADER, &body);
	while (input->size) {
		struct cursor part = { take_part(input) };
		uint8_t stream = cursor_u8(&part);
		uint64_t time_ns;

		if (!stream) {
			put_stream(&capture, ++streams, part);
			continue;
		}
		time_ns = cursor_u64(&part);
		buffer_put_u16(&body, stream);
		buffer_put_u32(&body, 0);
		buffer_put_u64(&body, time_ns);
		buffer_put_u64(&body, time_ns);
		buffer_put_text(&body, part.rest);
		put_record(&capture, MCAP_MESSAGE, &body);
	}
	buffer_put_u32(&body, 0);
	put_record(&capture, MCAP_DATA_END, &body);
	write_file("input", buffer_text(&capture));
	buffer_free(&capture);
	buffer_free(&body);
	return true;
}

/* A command would exit on a list that does not parse. */
static bool take_selection(struct text *input, struct buffer *argument)
{
	struct selection selection = { 0 };
	struct error error;
	int result;

	buffer_put_text(argument, take_part(input));
	result = selection_add(&selection, buffer_string(argument), false, &error);
	selection_free(&selection);
	return result == 0;
}

static bool take_condition(struct text *input, struct buffer *argument)
{
	struct arena arena = { 0 };
	struct error error;
	bool valid;

	buffer_put_text(argument, take_part(input));
	valid = condition_compile(&arena, buffer_string(argument), &error);
	arena_free(&arena);
	return valid;
}

/* A name that starts with 'a' stands for the first part's expression, and so on. */
static int bind_part(void *context, const struct operand *operand, struct binding *binding,
		     struct error *error)
{
	const struct expression **parts = context;
	size_t index = *operand->name - 'a';

	binding->is_constant = operand->kind != OPERAND_NAME;
	binding->constant = strlen(operand->name) % 3;
	if (!binding->is_constant && index < arrlenu(parts))
		binding->expression = parts[index];
	return 0;
}

static void evaluate(const struct expression *expression)
{
	double *values = xcalloc(expression->operand_count, sizeof(*values));

	for (size_t i = 0; i < expression->operand_count; i++)
		values[i] = i;
	format_quantity(expression_evaluate(expression, values), "bytes");
	expression_is_linear(expression);
	free(values);
}

static bool try_expressions(struct text *input, struct buffer *argument)
{
	const struct expression **parts = NULL, *bound;
	struct arena arena = { 0 };
	struct error error;
	int64_t ns;

	while (input->size) {
		const char *text = arena_text(&arena, take_part(input));

		parse_duration(text_of(text), NS_PER_S, &ns);
		arrput(parts, expression_compile(&arena, text, &error));
	}
	if (parts && arrlast(parts)) {
		evaluate(arrlast(parts));
		bound = expression_bind(&arena, arrlast(parts), bind_part, parts, &error);
		if (bound)
			evaluate(bound);
	}
	arrfree(parts);
	arena_free(&arena);
	return false;
}

static bool try_elf_file(struct text *input, struct buffer *argument)
{
	struct elf_room room = { ELF_MAX_SYMBOLS_SIZE };
	struct elf_file *file = NULL;
	struct stat status;
	int fd;

	write_file("program", *input);
	fd = open_regular_file("program", &status);
	if (fd >= 0) {
		file = elf_file_read(fd, &room);
		close(fd);
	}
	for (size_t offset = 0; file && offset < input->size; offset += 16)
		buffer_put_text(argument, elf_file_function(file, elf_file_address(file, offset)));
	elf_file_free(file);
	return false;
}

/* The parts are /proc/kallsyms, a process's maps, and a mangled name. */
static bool try_symbol_text(struct text *input, struct buffer *argument)
{
	struct text symbols = take_part(input), maps = take_part(input), name, object;
	struct kallsyms kallsyms = { 0 };
	struct perf_mapping mapping;
	struct arena arena = { 0 };
	uint64_t address;

	kallsyms_add(&kallsyms, symbols);
	kallsyms_sort(&kallsyms);
	for (struct text line; text_take_line(&symbols, &line);)
		if (text_take_u64(&line, 16, &address))
			kallsyms_split(text_of(empty_if_null(kallsyms_find(&kallsyms, address))),
				       &name, &object);
	while (proc_maps_take(&maps, &mapping))
		buffer_put_text(argument, mapping.path);
	demangle(arena_text(&arena, text_head(*input, REGISTRY_MAX_NAME_SIZE - 1)), argument);
	kallsyms_free(&kallsyms);
	arena_free(&arena);
	return false;
}

#define COMMANDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define READINGS(source, ...)                                                                      \
	COMMANDS("report input", "report -f json" source " input", "dump" source " input",         \
		 "dump -f jsonl" source " input", "dump --tasks -f jsonl" source " input",         \
		 "report --time 1ms,100ms --deadline 1ms" source " input",                         \
		 "dump --tasks" source " input", "report -f html" source " input",                 \
		 "export -f perfetto" source " input", "export -f csv" source " input",            \
		 "export -f mcap" source " input", "dump --samples" source " input",               \
		 "diff" source " input input", "top -n 2 -I 20" source " input", ##__VA_ARGS__)
#define FILE_OF(source) "input", .commands = READINGS(" --source " source)
#define PACKETS "", make_capture, .commands = READINGS("")

#define DESCRIBED " --root root --describe files"
#define DESCRIPTION(files, ...)                                                                    \
	files, .gate = "check files",                                                              \
	       .commands = COMMANDS("list" DESCRIBED, "list -f json" DESCRIBED, "plan" DESCRIBED,  \
				    "plan -f json" DESCRIBED, ##__VA_ARGS__)

#define WITH_ROLES " --describe files input"
#define WITH_RING " --root root --duration 1ms"

#define PMU " root/sys/bus/event_source/devices/imx8_ddr0/"
#define PMU_FILES                                                                                  \
	PMU "type" PMU "identifier" PMU "cpumask" PMU "format/event" PMU "format/axi_id" PMU       \
	    "format/axi_mask" PMU "events/cycles" PMU "events/axid-read" PMU                       \
	    "events/axid-read.scale" PMU "events/axid-read.unit" PMU "caps/filter"

static const struct target targets[] = {
	{ "capture", "input",
	  .commands = READINGS(" --source capture", "report --time 300,301 input") },
	{ "chrome_json", FILE_OF("chrome_json") },
	{ "eventlib", FILE_OF("eventlib") },
	{ "gstreamer", FILE_OF("gstreamer") },
	{ "kernel_log", FILE_OF("kernel_log") },
	{ "mali_video", FILE_OF("mali_video") },
	{ "markers", FILE_OF("ftrace") },
	{ "packed", FILE_OF("ftrace") },
	{ "perf_data", "input",
	  .commands = COMMANDS("report input", "report -f json input", "dump input",
			       "dump -f jsonl input", "report -f html input",
			       "export -f perfetto input", "export -f mcap input",
			       "export -f folded input", "export -f pprof input") },
	{ "perf_stat", FILE_OF("perf_stat") },
	{ "systrace", FILE_OF("ftrace") },
	{ "perfetto", FILE_OF("perfetto") },
	{ "tegrastats", FILE_OF("tegrastats") },
	{ "trace_dat", FILE_OF("ftrace") },
	{ "trace_text", FILE_OF("ftrace") },
	{ "ttrace", FILE_OF("ttrace") },

	{ "counts_packets", PACKETS },
	{ "emit_packets", PACKETS },
	{ "eventlib_packets", PACKETS },
	{ "fdinfo_packets", PACKETS },
	{ "files_packets", PACKETS },
	{ "log_packets", PACKETS },
	{ "page_packets", PACKETS },
	{ "stacks_packets", PACKETS },
	{ "tracer_packets", PACKETS },
	{ "translated_packets", PACKETS },

	{ "adreno", DESCRIPTION("files/a7xx_perfcntrs.json files/a6xx.xml files/more.xml",
				"gen files/a7xx_perfcntrs.json") },
	{ "board", DESCRIPTION("files/board.json") },
	{ "gator", DESCRIPTION("files/events.xml files/pmus.xml") },
	{ "mali_database", DESCRIPTION("files/counters.xml files/layout.xml files/products.xml") },
	{ "perf_events",
	  DESCRIPTION("files/acme/events.json files/common.json files/mapfile.csv") },
	{ "provider", DESCRIPTION("files/provider.json", "gen files/provider.json") },
	{ "tokens", DESCRIPTION("files/tokens.h") },

	{ "roles", "files/board.json files/events.xml input", .gate = "check files",
	  .commands = COMMANDS("report" WITH_ROLES, "report -f json" WITH_ROLES,
			       "dump --tasks" WITH_ROLES, "export -f perfetto" WITH_ROLES) },
	{ "ring_file", "root/dev/shm/socscope-1-1-0.ring",
	  .commands = COMMANDS("stat" WITH_RING, "stat -f json" WITH_RING, "stat -f csv" WITH_RING,
			       "stat -f prometheus" WITH_RING) },

	{ "budget", "input", take_condition,
	  .commands = COMMANDS("report --budget @ input", "diff --budget @ input input") },
	{ "elf_file", "", try_elf_file },
	{ "symbol_text", "", try_symbol_text },
	{ "expression", "", try_expressions },
	{ "selection", PMU_FILES, take_selection,
	  .commands = COMMANDS("plan --root root -e @", "plan --root root -f json -e @",
			       "plan --root root -M @") },
};

const struct target *target_at(size_t index)
{
	return index < ARRAY_SIZE(targets) ? &targets[index] : NULL;
}
