/* dropped_frames FILE: says where a camera dropped frames, and why. */
#include <inttypes.h>
#include <stdio.h>

#include <socscope/socscope.h>

static void show(const struct socscope_event *frame)
{
	int64_t missing = socscope_field_integer(socscope_event_field(frame, "missing"));

	if (missing > 0)
		printf("%s: %" PRId64 " missing before frame %" PRId64 " (%s)\n",
		       socscope_event_name(frame), missing,
		       socscope_field_integer(socscope_event_field(frame, "sequence")),
		       socscope_field_text(socscope_event_field(frame, "cause"), NULL));
}

int main(int argc, const char **argv)
{
	struct socscope_context *context = socscope_context_new(NULL);
	struct socscope_reader *reader;
	const struct socscope_event *event;
	int result = -1;

	reader = socscope_reader_open_files(context, argv + 1, argc - 1, SOCSCOPE_EVENT_FRAME);
	while (reader && (result = socscope_reader_next(reader, &event)) > 0)
		show(event);
	if (result < 0)
		fprintf(stderr, "%s\n", socscope_context_error(context));
	socscope_reader_close(reader);
	socscope_context_free(context);
	return result < 0;
}
