/* watch_counters [ROOT]: loads, clocks and temperatures, five times a second, until Ctrl-C. */
#include <math.h>
#include <signal.h>
#include <stdio.h>

#include <socscope/socscope.h>

static struct socscope_reader *reader;

static void on_interrupt(int number)
{
	socscope_reader_stop(reader);
}

static void show(const struct socscope_event *counter)
{
	double mean = socscope_field_real(socscope_event_field(counter, "mean"));
	const char *unit = socscope_field_text(socscope_event_field(counter, "unit"), NULL);

	if (!isnan(mean))
		printf("%.3f %s %g %s\n", socscope_event_time_ns(counter) / 1e9,
		       socscope_event_name(counter), mean, unit ? unit : "");
}

int main(int argc, char **argv)
{
	struct socscope_context *context = socscope_context_new(argc > 1 ? argv[1] : NULL);
	const struct socscope_event *counter;
	int result = -1;

	setvbuf(stdout, NULL, _IOLBF, 0);
	reader = socscope_reader_open_live(context, NULL, NULL, 200000000, SOCSCOPE_EVENT_COUNTER);
	if (reader) {
		sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
		while ((result = socscope_reader_next(reader, &counter)) > 0)
			show(counter);
		signal(SIGINT, SIG_DFL);
	}
	if (result < 0)
		fprintf(stderr, "%s\n", socscope_context_error(context));
	socscope_reader_close(reader);
	socscope_context_free(context);
	return result < 0;
}
