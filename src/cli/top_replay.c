/*
 * Reading a pipe may block for any time, so on a terminal it has a thread of its own. That thread
 * waits at each period's end, while the main one makes the report.
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "analysis/analysis.h"
#include "cli/libevent.h"
#include "cli/terminal.h"
#include "cli/top_replay.h"

struct replay {
	struct top_display *display;
	struct reading *reading;
	int64_t duration_ns;
	struct pipeline *pipeline;
	int64_t boundary_ns; /* where the period ends, on the timeline */
	int64_t limit_ns;
	int64_t slack_ns;
	struct error *error;
	int result;

	/* On a terminal. */
	struct event_base *loop;
	struct libevent_event *timer;
	int arrivals; /* an eventfd: the reader stands still, or is done */
	sem_t resume;
	atomic_bool done;
	atomic_bool abandoned;
	bool waiting;
	bool paced; /* a file is shown at the pace of its recording; a pipe has its own */
	int64_t shown_ns;
};

/* If packets come less often than pictures, the period is extended until it has data. */
static void end_period(struct replay *replay)
{
	struct top_display *display = replay->display;
	int64_t late_ns = pipeline_timeline(replay->pipeline)->end_ns - replay->boundary_ns;

	if (!display->paused) {
		struct report *report;

		pipeline_flush(replay->pipeline);
		report = analysis_report(display->analysis);
		if (top_has_data(report) || report->losses)
			top_show_period(display, report);
		report_free(report);
	}
	replay->boundary_ns += (late_ns / display->view.period_ns + 1) * display->view.period_ns;
}

/* One packet of a foreign file may span seconds, and part of what it holds is delivered later. */
static bool has_caught_up(const struct replay *replay, const struct timeline *timeline,
			  const struct packet *packet)
{
	return packet->time_ns != TIME_UNKNOWN &&
	       timeline->end_ns - (packet_timeline_time(packet) - timeline->start_ns) <=
		       replay->slack_ns;
}

static bool after_packet(struct reading *reading, const struct packet *packet)
{
	struct replay *replay = reading->user;
	const struct timeline *timeline = pipeline_timeline(replay->pipeline);

	if (!timeline || !has_caught_up(replay, timeline, packet))
		return !replay->abandoned;
	if (timeline->end_ns >= replay->limit_ns)
		return false;
	if (timeline->end_ns < replay->boundary_ns)
		return !replay->abandoned;
	if (!replay->loop) {
		end_period(replay);
		return !replay->display->quitting;
	}
	eventfd_write(replay->arrivals, 1);
	while (sem_wait(&replay->resume) < 0)
		continue;
	return !replay->abandoned;
}

static void *reader(void *argument)
{
	struct replay *replay = argument;

	replay->result = reading_run(replay->reading, replay->error);
	replay->done = true;
	eventfd_write(replay->arrivals, 1);
	return NULL;
}

static void advance(struct replay *replay)
{
	struct top_display *display = replay->display;
	int64_t wait_ns = replay->shown_ns + display->view.period_ns - monotonic_now();

	if (replay->paced && display->paused)
		return;
	if (replay->paced && display->dashboard.periods && wait_ns > 0) {
		evtimer_add(replay->timer, (&(struct timeval){ wait_ns / NS_PER_S,
							       wait_ns % NS_PER_S / NS_PER_US }));
		return;
	}
	replay->waiting = false;
	if (!replay->done) {
		end_period(replay);
		sem_post(&replay->resume);
	} else if (replay->result == 0) {
		top_show_rest(display);
	}
	replay->shown_ns = monotonic_now();
}

static void wake(void *user)
{
	struct replay *replay = user;
	struct top_display *display = replay->display;

	if (replay->waiting && !display->quitting)
		advance(replay);
	if (display->quitting || (replay->done && replay->result < 0) ||
	    (display->ended && (display->count || replay->duration_ns)))
		event_base_loopbreak(replay->loop);
}

static void on_wake(evutil_socket_t fd, short what, void *argument)
{
	struct replay *replay = argument;
	eventfd_t count;

	if (what & EV_READ)
		replay->waiting = eventfd_read(fd, &count) == 0;
	wake(replay);
}

/*
 * The inputs are replaced by /dev/null, and a signal restarts any blocked read, which then sees the
 * end of the file.
 */
static void abandon_reader(struct replay *replay, pthread_t thread)
{
	int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	bool done = replay->done;

	replay->abandoned = true;
	array_each(file, replay->reading->files)
		dup2(nothing, input_fd(file->input));
	close(nothing);
	sem_post(&replay->resume);
	if (!done)
		pthread_kill(thread, SIGWINCH);
	pthread_join(thread, NULL);
	if (!done)
		replay->result = 0;
}

static int play(struct replay *replay)
{
	struct libevent_event *arrivals =
		event_new(replay->loop, replay->arrivals, EV_READ | EV_PERSIST, on_wake, replay);
	pthread_t thread;
	int failure;

	replay->timer = evtimer_new(replay->loop, on_wake, replay);
	event_add(arrivals, NULL);
	failure = pthread_create(&thread, NULL, reader, replay);
	if (!failure) {
		event_base_dispatch(replay->loop);
		abandon_reader(replay, thread);
	}
	event_free(replay->timer);
	event_free(arrivals);
	return failure ? error_set(replay->error, "cannot start reading: %s", strerror(failure))
		       : replay->result;
}

static int play_on_terminal(struct replay *replay)
{
	struct top_display *display = replay->display;
	int result = -1;

	replay->paced = input_stored_size(replay->reading->files[0].input) != 0;
	display->after_key = wake;
	display->user = replay;
	replay->loop = event_base_new();
	replay->arrivals = eventfd(0, EFD_CLOEXEC);
	sem_init(&replay->resume, 0, 0);
	if (!replay->loop || replay->arrivals < 0)
		error_errno(replay->error, "cannot set up an event loop");
	else if (top_open_terminal(display, replay->loop, replay->error) == 0)
		result = play(replay);
	terminal_close(display->terminal);
	sem_destroy(&replay->resume);
	close(replay->arrivals);
	if (replay->loop)
		event_base_free(replay->loop);
	return result;
}

int top_replay(struct top_display *display, struct reading *reading, int64_t duration_ns,
	       struct error *error)
{
	const struct invocation *invocation = reading->invocation;
	struct filter *filter = &reading->filter;
	int64_t from_ns = MAX(filter->from_ns, 0);
	struct replay replay = { display, reading, duration_ns, .error = error };
	int result;

	if (duration_ns)
		filter->to_ns = MIN(filter->to_ns, from_ns + duration_ns);
	replay.boundary_ns = from_ns + display->view.period_ns;
	replay.limit_ns = filter->to_ns;
	replay.slack_ns = display->view.period_ns / 2;
	/* The terminal is left alone until data comes, since ssh may ask for a password on it. */
	if (reading_open(reading, invocation->operands, invocation->operand_count, error) < 0 ||
	    !(replay.pipeline = reading_begin(reading, error)))
		return -1;
	reading->after_packet = after_packet;
	reading->user = &replay;
	display->view.title = basename(input_name(reading->files[0].input));
	display->analysis = analysis_new(replay.pipeline, display->deadline_ns);
	if (terminal_is_capable(display->writer->fd)) {
		result = play_on_terminal(&replay);
	} else {
		result = reading_run(reading, error);
		if (result == 0 && !display->quitting)
			top_show_rest(display);
	}
	return result;
}
