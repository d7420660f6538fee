/* measure_work EVENTS: what the whole system counted while a piece of this program ran. */
#include <stdio.h>
#include <unistd.h>

#include <socscope/socscope.h>

static void work(void)
{
	usleep(200000);
}

int main(int argc, char **argv)
{
	struct socscope_context *context = socscope_context_new(NULL);
	struct socscope_reader *reader;
	const struct socscope_event *counter;
	int result = -1;

	reader = socscope_reader_open_live(context, argc > 1 ? argv[1] : "cpu-clock,cs", NULL, 0,
					   SOCSCOPE_EVENT_COUNTER);
	if (reader) {
		work();
		socscope_reader_stop(reader);
		while ((result = socscope_reader_next(reader, &counter)) > 0)
			printf("%s %.0f\n", socscope_event_name(counter),
			       socscope_field_real(socscope_event_field(counter, "total")));
	}
	if (result < 0)
		fprintf(stderr, "%s\n", socscope_context_error(context));
	socscope_reader_close(reader);
	socscope_context_free(context);
	return result < 0;
}
