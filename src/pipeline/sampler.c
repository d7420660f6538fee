#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "pipeline/feed.h"
#include "pipeline/priority.h"
#include "pipeline/sampler.h"
#include "source/selection.h"

/* Waking the consumer costs more than a sample, so quick samples are handed over in batches. */
#define BATCH_NS (100 * NS_PER_MS)
#define UNWATCHED_BATCH_NS (300 * NS_PER_MS)
#define LONGEST_BATCH_NS (2 * NS_PER_S)
#define BATCH_SIZE (256 * KIB)

#define NEVER INT64_MAX

struct sampler {
	struct feed *feeds; /* the first is the clocks, whose packets mark the timeline's ends */
	struct queue queue;
	char boot_id[64];
	bool copied_tree;
	int requests[2]; /* a pipe of int64_t: a new interval, or 0 to stop */
	int ready_fd;
	pthread_t thread;
	bool started;

	/* From here on, the thread's own. */
	struct pollfd *watched; /* one for each feed, then the requests */
	int64_t period_ns;
	int64_t interval_ns;
	int64_t interval_end_ns;
	int64_t settle_ns;
	int64_t end_ns;
	int64_t batch_ns;
	int64_t handed_over_ns;
	size_t queued;
	int64_t slept_ns, woke_ns; /* the last time */
	struct priority priority;
};

struct sampler *sampler_open(const struct context *context, struct selection *selection,
			     struct error *error)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));

	sampler->period_ns = selection->period_ns;
	sampler->copied_tree = *context->root.prefix;
	sampler->requests[0] = sampler->requests[1] = -1;
	sampler->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	root_read_line(&context->root, "/proc/sys/kernel/random/boot_id", sampler->boot_id,
		       sizeof(sampler->boot_id));
	if (sampler->ready_fd < 0 || pipe2(sampler->requests, O_CLOEXEC | O_NONBLOCK) < 0)
		error_errno(error, "cannot set up sampling");
	else if (feeds_open(context, selection, &sampler->feeds, error) == 0)
		return sampler;
	sampler_close(sampler);
	return NULL;
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	if (sampler->started) {
		sampler_stop(sampler);
		pthread_join(sampler->thread, NULL);
	}
	feeds_close(sampler->feeds);
	queue_free(&sampler->queue);
	close(sampler->requests[0]);
	close(sampler->requests[1]);
	close(sampler->ready_fd);
	free(sampler->watched);
	free(sampler);
}

static void poll_feed(struct sampler *sampler, struct feed *feed)
{
	const struct collector *collector = feed->collector;

	feed->queued = 0;
	if (collector->punctual)
		priority_observe(&sampler->priority, MAX(collector->deadline_ns, sampler->slept_ns),
				 sampler->woke_ns, &feed->sink);
	priority_set_urgent(&sampler->priority, collector->punctual);
	feed_poll(feed);
	sampler->queued = MAX(sampler->queued, feed->queued);
}

static void put_signal(struct sampler *sampler, enum queue_signal signal)
{
	size_t queued = queue_put(&sampler->queue, &(struct queue_item){ signal });

	sampler->queued = MAX(sampler->queued, queued);
}

/* The consumer acts at their ends, and needs nothing in between. */
static bool has_long_intervals(const struct sampler *sampler)
{
	return sampler->interval_ns >= BATCH_NS;
}

static bool is_due(const struct sampler *sampler, size_t index, int64_t now_ns)
{
	const struct feed *feed = &sampler->feeds[index];

	return feed->running &&
	       (feed->collector->deadline_ns <= now_ns || sampler->watched[index].revents);
}

static void flush_feeds(struct sampler *sampler)
{
	array_each(feed, sampler->feeds)
		if (feed->running && feed->collector->flush)
			feed->collector->flush(feed->collector, &feed->sink);
}

static void restate_feeds(struct sampler *sampler)
{
	array_each(feed, sampler->feeds)
		if (feed->running && feed->collector->restate)
			feed->collector->restate(feed->collector, &feed->sink);
}

static void hand_over(struct sampler *sampler, int64_t now_ns)
{
	flush_feeds(sampler);
	eventfd_write(sampler->ready_fd, 1);
	sampler->handed_over_ns = now_ns;
	sampler->queued = 0;
}

/* The clocks are polled last, so that every packet after a clock snapshot is later than it. */
static void poll_due(struct sampler *sampler, int64_t now_ns)
{
	int64_t late_ns = now_ns - sampler->interval_end_ns;

	for (size_t i = 1; i < arrlenu(sampler->feeds); i++)
		if (is_due(sampler, i, now_ns))
			poll_feed(sampler, &sampler->feeds[i]);
	if (late_ns < 0 && !is_due(sampler, 0, now_ns))
		return;
	flush_feeds(sampler);
	poll_feed(sampler, &sampler->feeds[0]);
	if (late_ns >= 0) {
		put_signal(sampler, QUEUE_INTERVAL);
		sampler->interval_end_ns +=
			(late_ns / sampler->interval_ns + 1) * sampler->interval_ns;
	}
	restate_feeds(sampler);
	if (late_ns >= 0 && has_long_intervals(sampler))
		hand_over(sampler, now_ns);
}

static int64_t next_deadline(const struct sampler *sampler)
{
	int64_t deadline_ns = MIN(sampler->end_ns, sampler->interval_end_ns);

	array_each(feed, sampler->feeds)
		if (feed->running)
			deadline_ns = MIN(deadline_ns, feed->collector->deadline_ns);
	return deadline_ns;
}

static void wait_until(struct sampler *sampler, int64_t deadline_ns)
{
	size_t count = arrlenu(sampler->feeds);
	int64_t now_ns = monotonic_now(), wait_ns = MAX(deadline_ns - now_ns, 0);
	int64_t batch_ns = has_long_intervals(sampler) ? LONGEST_BATCH_NS : sampler->batch_ns;

	if (sampler->queued >= MIN(BATCH_SIZE, sampler->queue.limit / 4) ||
	    (sampler->queued && deadline_ns - sampler->handed_over_ns > batch_ns))
		hand_over(sampler, now_ns);
	for (size_t i = 0; i < count; i++) {
		const struct feed *feed = &sampler->feeds[i];

		sampler->watched[i] =
			(struct pollfd){ feed->running ? feed->collector->fd : -1, POLLIN };
	}
	sampler->watched[count] = (struct pollfd){ sampler->requests[0], POLLIN };
	sampler->slept_ns = now_ns;
	priority_set_urgent(&sampler->priority, true);
	ppoll(sampler->watched, count + 1,
	      &(struct timespec){ wait_ns / NS_PER_S, wait_ns % NS_PER_S }, NULL);
}

static void change_pace(struct sampler *sampler, int64_t interval_ns)
{
	sampler->interval_end_ns = monotonic_now() + interval_ns;
	array_each(feed, sampler->feeds) {
		if (feed->running && feed->collector->period_ns == sampler->period_ns) {
			feed->collector->period_ns = interval_ns;
			feed->collector->deadline_ns = sampler->interval_end_ns;
		}
	}
	sampler->interval_end_ns += sampler->settle_ns;
	sampler->period_ns = sampler->interval_ns = interval_ns;
}

static void take_request(struct sampler *sampler)
{
	int64_t interval_ns;

	if (read(sampler->requests[0], &interval_ns, sizeof(interval_ns)) != sizeof(interval_ns))
		return;
	if (interval_ns)
		change_pace(sampler, interval_ns);
	else
		sampler->end_ns = 0;
}

static void *sample(void *argument)
{
	struct sampler *sampler = argument;
	int64_t now_ns;

	for (;;) {
		wait_until(sampler, next_deadline(sampler));
		if (sampler->watched[arrlen(sampler->feeds)].revents)
			take_request(sampler);
		sampler->woke_ns = now_ns = monotonic_now();
		if (now_ns >= sampler->end_ns)
			break;
		poll_due(sampler, now_ns);
	}
	priority_set_urgent(&sampler->priority, false);
	/* The last readings and the count of what was dropped must get through. */
	sampler->queue.limit = SIZE_MAX;
	for (size_t i = arrlenu(sampler->feeds); i--;)
		feed_stop(&sampler->feeds[i]);
	put_signal(sampler, QUEUE_END);
	hand_over(sampler, now_ns);
	return NULL;
}

/* Signals are for the consumer's thread. */
static int start_thread(struct sampler *sampler, struct error *error)
{
	sigset_t all, before;
	int result;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	result = pthread_create(&sampler->thread, NULL, sample, sampler);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (result)
		return error_set(error, "cannot start the sampling thread: %s", strerror(result));
	sampler->started = true;
	return 0;
}

int sampler_start(struct sampler *sampler, struct sampler_plan plan, struct error *error)
{
	const char *timebase = sampler->boot_id[0] ? sampler->boot_id : NULL;
	int64_t start_ns;

	queue_init(&sampler->queue, plan.queue_size);
	sampler->watched = xcalloc(arrlenu(sampler->feeds) + 1, sizeof(*sampler->watched));
	start_ns = monotonic_now();
	sampler->interval_ns = plan.interval_ns;
	sampler->settle_ns = plan.settle_ns;
	sampler->batch_ns = plan.unwatched ? UNWATCHED_BATCH_NS : BATCH_NS;
	sampler->interval_end_ns =
		plan.interval_ns ? start_ns + plan.interval_ns + plan.settle_ns : NEVER;
	sampler->end_ns = plan.duration_ns ? start_ns + plan.duration_ns : NEVER;
	array_each(feed, sampler->feeds)
		if (feed_start(feed, &sampler->queue, timebase, start_ns, error) < 0)
			return -1;
	if (sampler->copied_tree)
		packet_put(&sampler->feeds[0].sink,
			   packet_note(NULL, "system files came from the tree given with --root, "
					     "not from this machine"));
	poll_due(sampler, start_ns);
	hand_over(sampler, start_ns);
	return start_thread(sampler, error);
}

void sampler_set_pace(struct sampler *sampler, int64_t interval_ns)
{
	write_all(sampler->requests[1], (struct text){ (char *)&interval_ns, sizeof(interval_ns) });
}

void sampler_stop(struct sampler *sampler)
{
	sampler_set_pace(sampler, 0);
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->ready_fd;
}

struct text sampler_take(struct sampler *sampler)
{
	eventfd_t count;

	eventfd_read(sampler->ready_fd, &count);
	return queue_take(&sampler->queue);
}
