#include "source/ftrace/dat/open.h"
#include "source/ftrace/dat/versions.h"

static int use_compression(struct dat_file *file, struct text name, struct error *error)
{
	if (text_is(name, "zstd")) {
		file->compression = DAT_ZSTD;
		file->zstd = ZSTD_createDCtx();
		return file->zstd ? 0 : error_set(error, "cannot set up zstd");
	}
	if (text_is(name, "zlib"))
		file->compression = DAT_ZLIB;
	else if (!text_is(name, "none"))
		return error_set(error,
				 "the compression '%.*s' is unknown; use trace-cmd convert "
				 "--compression zstd",
				 TEXT_ARGS(name));
	return 0;
}

static int read_parts(struct dat_file *file, struct text head, struct error *error)
{
	struct cursor cursor = { text_after(head, strlen(DAT_MAGIC)) };
	struct text version = cursor_string(&cursor), compression = text_of("none");
	bool big_endian = cursor_u8(&cursor);

	cursor_bytes(&cursor, 1); /* the size of a long in user space, which no event uses */
	file->page_size = cursor_u32(&cursor);
	if (text_is(version, "7")) {
		compression = cursor_string(&cursor);
		cursor_string(&cursor);
		cursor_u64(&cursor);
	}
	if (cursor.overrun) {
		dat_note_damage(file, "the file is cut in its header");
		return 0;
	}
	if (!text_is(version, "6") && !text_is(version, "7"))
		return error_set(error, "trace.dat version '%.*s' is unknown; 6 and 7 can be read",
				 TEXT_ARGS(version));
	if (big_endian)
		return error_set(
			error,
			"this trace is big-endian; give the text from trace-cmd report instead");
	if (use_compression(file, compression, error) < 0)
		return -1;
	if (text_is(version, "6"))
		return dat_read_v6(file, head.size - cursor.rest.size, error);
	dat_read_v7(file, head.size - cursor.rest.size);
	return 0;
}

int dat_file_open(struct dat_file *file, struct error *error)
{
	char head[256];

	if (input_make_seekable(file->input, error) < 0)
		return -1;
	if (read_parts(file,
		       (struct text){ head, input_read_at(file->input, 0, head, sizeof(head)) },
		       error) < 0)
		return error_place(error, "%s", input_name(file->input));
	if (!file->long_size)
		dat_note_damage(file, "the description of the page header is damaged");
	return 0;
}
