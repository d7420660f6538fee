#include "source/stacks/perf_data/simpleperf.h"
#include "base/varint.h"

#define NO_OFFSET UINT64_MAX
/* In a mapping's protection: code from a JIT compiler, whose symbols are at its addresses. */
#define JIT_MAPPING 0x4000

enum { MAX_FILES = 65536 };
enum { TYPE_KERNEL, TYPE_MODULE, TYPE_ELF, TYPE_DEX, TYPE_SYMBOL_MAP };

/* The fields of record_file.proto. */
enum { FILE_PATH = 1, FILE_TYPE, FILE_ADDRESS, FILE_SYMBOL, FILE_DEX, FILE_ELF, FILE_MODULE };
enum { SYMBOL_ADDRESS = 1, SYMBOL_SIZE, SYMBOL_NAME };

struct simpleperf_file {
	char *key;
	struct text stored;
	uint32_t type;
	uint64_t address; /* of its first code */
	uint64_t offset;  /* of that, in the file or in the module; NO_OFFSET in old versions */
};

struct proto_field {
	uint64_t number;
	uint64_t value;
	struct text bytes;
};

/* These messages have only numbers and runs of bytes. */
static bool take_field(struct cursor *message, struct proto_field *field)
{
	uint64_t key;

	if (!message->rest.size)
		return false;
	key = cursor_varint(message);
	*field = (struct proto_field){ key >> 3, cursor_varint(message) };
	if (key & 7)
		field->bytes = cursor_bytes(message, field->value);
	return !message->overrun;
}

/* Android's linker puts a prefix before all its names, mangled or not. */
static void add_symbol(struct elf_file *table, uint64_t address, uint32_t size, struct text name)
{
	text_take(&name, "__dl_");
	if (table)
		elf_table_add(table, address, size, name);
}

static void take_symbol_message(struct cursor message, struct elf_file *table)
{
	struct proto_field fields[SYMBOL_NAME + 1] = { 0 };

	for (struct proto_field field; take_field(&message, &field);)
		if (field.number < ARRAY_SIZE(fields))
			fields[field.number] = field;
	add_symbol(table, fields[SYMBOL_ADDRESS].value, fields[SYMBOL_SIZE].value,
		   fields[SYMBOL_NAME].bytes);
}

static bool parse_message(struct simpleperf_file *file, struct text *path, struct elf_file *table)
{
	struct cursor message = { file->stored };

	for (struct proto_field field, offset; take_field(&message, &field);) {
		struct cursor inner = { field.bytes };

		if (field.number == FILE_PATH)
			*path = field.bytes;
		else if (field.number == FILE_TYPE)
			file->type = field.value;
		else if (field.number == FILE_ADDRESS)
			file->address = field.value;
		else if (field.number == FILE_SYMBOL && table)
			take_symbol_message(inner, table);
		else if (field.number == FILE_ELF || field.number == FILE_MODULE)
			file->offset = take_field(&inner, &offset) ? offset.value : 0;
	}
	return !message.overrun;
}

static bool parse_struct(struct simpleperf_file *file, struct text *path, struct elf_file *table)
{
	struct cursor cursor = { file->stored };

	*path = cursor_string(&cursor);
	file->type = cursor_u32(&cursor);
	file->address = cursor_u64(&cursor);
	for (uint32_t count = cursor_u32(&cursor); count && !cursor.overrun; count--) {
		uint64_t address = cursor_u64(&cursor);
		uint32_t size = cursor_u32(&cursor);

		add_symbol(table, address, size, cursor_string(&cursor));
	}
	if (cursor.rest.size && (file->type == TYPE_ELF || file->type == TYPE_MODULE))
		file->offset = cursor_u64(&cursor);
	return !cursor.overrun;
}

/* Adds its symbols to `table`, unless that is NULL. */
static bool parse(const struct simpleperf_files *files, struct simpleperf_file *file,
		  struct text *path, struct elf_file *table)
{
	return (files->is_protobuf ? parse_message : parse_struct)(file, path, table);
}

void simpleperf_files_free(struct simpleperf_files *files)
{
	buffer_free(&files->section);
	shfree(files->by_path);
}

bool simpleperf_files_read(struct simpleperf_files *files, struct text section, bool is_protobuf)
{
	if (files->by_path)
		return true;
	sh_new_strdup(files->by_path);
	buffer_put_text(&files->section, section);
	files->is_protobuf = is_protobuf;
	for (struct cursor rest = { buffer_text(&files->section) };
	     rest.rest.size && shlen(files->by_path) < MAX_FILES;) {
		struct simpleperf_file file = { NULL, cursor_sized(&rest), .offset = NO_OFFSET };
		struct text path = { 0 };
		char *key;

		if (rest.overrun || !parse(files, &file, &path, NULL))
			return false;
		file.key = key = xasprintf("%.*s", TEXT_ARGS(path));
		if (shgeti(files->by_path, key) < 0)
			shputs(files->by_path, file);
		free(key);
	}
	return true;
}

static struct simpleperf_file *find(struct simpleperf_files *files, const char *path)
{
	return files->by_path ? shgetp_null(files->by_path, path) : NULL;
}

struct elf_file *simpleperf_symbols(struct simpleperf_files *files, const char *path,
				    struct elf_room *room)
{
	struct simpleperf_file *file = find(files, path);
	struct elf_file *table;

	if (!file)
		return NULL;
	if (file->type == TYPE_ELF || file->type == TYPE_MODULE)
		table = elf_table_begin(file->offset == NO_OFFSET ? 0 : file->offset, file->address,
					room);
	else
		table = elf_table_begin(0, 0, room);
	parse(files, file, &(struct text){ 0 }, table);
	elf_table_end(table);
	if (table->functions || table->too_large)
		return table;
	elf_file_free(table);
	return NULL;
}

void simpleperf_place(struct simpleperf_files *files, struct perf_mapping *mapping)
{
	const struct simpleperf_file *file = find(files, mapping->path.data);

	if (!file)
		return;
	if (mapping->protection & JIT_MAPPING || file->type == TYPE_SYMBOL_MAP)
		mapping->offset = mapping->start;
	else if (file->type == TYPE_ELF && file->offset == NO_OFFSET)
		mapping->offset = 0;
}
