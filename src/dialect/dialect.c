#include <fcntl.h>
#include <unistd.h>

#include "dialect/board.h"
#include "dialect/dialect.h"
#include "dialect/event_provider.h"

int dialect_load(struct catalog *catalog, const char *path, struct error *error)
{
	struct diagnostics diagnostics = { 0 };
	struct description file = { catalog, &diagnostics,
				    arena_string(catalog_arena(catalog), path) };
	const struct root here = { "" };
	struct buffer contents = { 0 };

	if (root_read(&here, path, DESCRIPTION_SIZE_LIMIT, &contents) < 0) {
		error_format_errno(error, "%s", path);
		buffer_free(&contents);
		return -1;
	}
	file.text = text_without_bom(buffer_text(&contents));
	if (json_file_parse(&file)) {
		if (json_object_get(file.json, "socscope_board"))
			board_load(&file);
		else
			event_provider_load(&file);
	}
	json_file_close(&file);
	buffer_free(&contents);
	return diagnostics_finish(&diagnostics, error);
}
