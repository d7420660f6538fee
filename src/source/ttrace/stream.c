/* The stream that both the importer and the collector write. */
#include "dialect/dialect.h"
#include "source/ttrace/names.h"
#include "source/ttrace/ttrace.h"

int ttrace_stream(const struct context *context, const char *clock, struct buffer *layout,
		  struct stream *stream, struct error *error)
{
	/*
	 * If the user gave a header, the built-in one is not loaded. Names that theirs lacks are
	 * shown as numbers.
	 */
	if (!catalog_symbol(context->catalog, "ttrace.group", GROUP_KICK) &&
	    dialect_load_builtin(context->catalog, TTRACE_NAME, error) < 0)
		return -1;
	names_write(context->catalog, layout);
	*stream = (struct stream){ .source = TTRACE_NAME,
				   .encoding = TTRACE_ENCODING,
				   .name = "pvrsrvkm",
				   .clock = clock,
				   .tick_rate = 1000000,
				   .layout = buffer_text(layout) };
	return 0;
}
