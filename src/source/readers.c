#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "source/readers.h"
#include "timeline/clock.h"

#define SLOW_NS NS_PER_MS	     /* a read that takes longer is not waited for next time */
#define ROUND_NS (4 * NS_PER_MS)     /* the longest that a round holds up its caller */
#define FINISH_NS (250 * NS_PER_MS)  /* the same for the last round */
#define BLOCKING_NS (20 * NS_PER_MS) /* a job this slow is left out of the last round */
#define HUNG_NS (2 * NS_PER_S)

enum { MAX_THREADS = 64 };

enum job_state { JOB_IDLE, JOB_QUEUED, JOB_READING, JOB_READ };

struct job {
	enum job_state state;
	int64_t since_ns; /* when it was queued, or its read began or ended */
	int64_t took_ns;
	bool answered;
	/* The reading thread's own while the state is JOB_READING. */
	int error;
	struct buffer contents;
};

struct readers {
	struct read_jobs client;
	pthread_mutex_t lock;
	pthread_cond_t work;
	pthread_cond_t done;
	struct job *jobs; /* stb_ds array */
	size_t *queue;	  /* stb_ds array, taken from its end */
	size_t awaited;	  /* quick jobs that are queued or being read */
	unsigned threads;
	unsigned idle_threads;
	bool caller_waits;
	bool closed;
	bool has_rung; /* so `fd` is readable */
	int fd;
};

static void wake_thread(struct readers *readers);

static bool is_slow(const struct job *job)
{
	return job->took_ns >= SLOW_NS;
}

/* Unlocks, and frees the readers if this was their last user. */
static void leave(struct readers *readers)
{
	bool last = readers->closed && !readers->threads;

	pthread_mutex_unlock(&readers->lock);
	if (!last)
		return;
	readers->client.release(readers->client.state);
	array_each(job, readers->jobs)
		buffer_free(&job->contents);
	arrfree(readers->jobs);
	arrfree(readers->queue);
	close(readers->fd);
	free(readers);
}

/* A thread that is woken under the lock may take the CPU, only to wait again. */
static void signal_unlocked(struct readers *readers, pthread_cond_t *condition)
{
	pthread_mutex_unlock(&readers->lock);
	pthread_cond_signal(condition);
	pthread_mutex_lock(&readers->lock);
}

/* Returns whether there is now reason to wake the caller. */
static bool read_next(struct readers *readers)
{
	struct job *job = &readers->jobs[arrpop(readers->queue)];
	int64_t end_ns;

	job->state = JOB_READING;
	job->since_ns = monotonic_now();
	if (is_slow(job))
		wake_thread(readers);
	pthread_mutex_unlock(&readers->lock);
	job->contents.size = 0;
	job->error =
		readers->client.read(readers->client.state, job - readers->jobs, &job->contents);
	end_ns = monotonic_now();
	pthread_mutex_lock(&readers->lock);

	readers->awaited -= !is_slow(job);
	job->state = JOB_READ;
	job->took_ns = end_ns - job->since_ns;
	job->since_ns = end_ns;
	return !readers->awaited || is_slow(job);
}

static void wake_caller(struct readers *readers)
{
	if (readers->caller_waits)
		signal_unlocked(readers, &readers->done);
	else
		readers->has_rung = eventfd_write(readers->fd, 1) == 0;
}

static void *work(void *argument)
{
	struct readers *readers = argument;

	pthread_mutex_lock(&readers->lock);
	while (!readers->closed) {
		if (arrlen(readers->queue)) {
			bool has_news;

			readers->idle_threads--;
			has_news = read_next(readers);
			readers->idle_threads++;
			if (has_news)
				wake_caller(readers);
		} else {
			pthread_cond_wait(&readers->work, &readers->lock);
		}
	}
	readers->threads--;
	leave(readers);
	return NULL;
}

/* Makes sure that a thread is free to serve the queue. These threads block all signals. */
static void wake_thread(struct readers *readers)
{
	sigset_t all, before;
	pthread_t thread;

	if (!arrlen(readers->queue))
		return;
	if (readers->idle_threads || readers->threads == MAX_THREADS) {
		pthread_cond_signal(&readers->work);
		return;
	}
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, work, readers) == 0) {
		pthread_detach(thread);
		readers->threads++;
		readers->idle_threads++;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

struct readers *readers_new(struct read_jobs jobs)
{
	struct readers *readers = xcalloc(1, sizeof(*readers));

	pthread_mutex_init(&readers->lock, NULL);
	pthread_cond_init(&readers->work, NULL);
	pthread_cond_init(&readers->done, NULL);
	readers->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	readers->client = jobs;
	for (size_t i = 0; i < jobs.count; i++)
		arrput(readers->jobs, (struct job){ 0 });
	return readers;
}

void readers_free(struct readers *readers)
{
	if (!readers)
		return;
	pthread_mutex_lock(&readers->lock);
	readers->closed = true;
	pthread_cond_broadcast(&readers->work);
	leave(readers);
}

int readers_fd(const struct readers *readers)
{
	return readers->fd;
}

static void read_at_once(struct readers *readers)
{
	array_each(job, readers->jobs) {
		if (job->state != JOB_IDLE)
			continue;
		job->contents.size = 0;
		if (!readers->client.read_at_once(readers->client.state, job - readers->jobs,
						  &job->contents))
			continue;
		job->state = JOB_READ;
		job->error = 0;
		job->since_ns = monotonic_now();
	}
}

/* Slow jobs go in first, and so are taken last. */
static void queue_jobs(struct readers *readers, int64_t slowest_ns, int64_t now_ns)
{
	if (readers->client.read_at_once)
		read_at_once(readers);
	for (int slow = 1; slow >= 0; slow--) {
		for (size_t i = arrlenu(readers->jobs); i--;) {
			struct job *job = &readers->jobs[i];

			if (job->state != JOB_IDLE || is_slow(job) != slow ||
			    job->took_ns > slowest_ns)
				continue;
			job->state = JOB_QUEUED;
			job->since_ns = now_ns;
			readers->awaited += !slow;
			arrput(readers->queue, i);
		}
	}
	if (!readers->idle_threads) {
		wake_thread(readers);
	} else if (arrlen(readers->queue)) {
		readers->caller_waits = true;
		signal_unlocked(readers, &readers->work);
		readers->caller_waits = false;
	}
}

/* Stops waiting for the reads that have turned out slow, and lets another thread go on. */
static void pass_slow_reads(struct readers *readers, int64_t now_ns)
{
	array_each(job, readers->jobs) {
		if (job->state == JOB_READING && !is_slow(job) &&
		    now_ns - job->since_ns >= SLOW_NS) {
			job->took_ns = SLOW_NS;
			readers->awaited--;
			wake_thread(readers);
		}
	}
}

static void wait_a_little(struct readers *readers)
{
	int64_t until_ns = monotonic_now() + SLOW_NS;

	readers->caller_waits = true;
	pthread_cond_clockwait(&readers->done, &readers->lock, CLOCK_MONOTONIC,
			       &(struct timespec){ until_ns / NS_PER_S, until_ns % NS_PER_S });
	readers->caller_waits = false;
	pass_slow_reads(readers, monotonic_now());
}

static bool is_pending(const struct job *job)
{
	return job->state == JOB_QUEUED || job->state == JOB_READING;
}

static void hand_over(struct readers *readers, read_handler *handle, void *context)
{
	array_each(job, readers->jobs) {
		if (job->state != JOB_READ)
			continue;
		handle(context,
		       &(struct read_result){ job - readers->jobs, job->error, job->since_ns,
					      buffer_text(&job->contents) });
		job->state = JOB_IDLE;
		job->answered = true;
	}
}

static void report_hung(struct readers *readers, bool last, read_handler *handle, void *context)
{
	int64_t now_ns = monotonic_now();

	array_each(job, readers->jobs)
		if (is_pending(job) &&
		    (now_ns - job->since_ns > HUNG_NS || (last && !job->answered)))
			handle(context,
			       &(struct read_result){ job - readers->jobs, ETIME, now_ns });
}

void readers_gather(struct readers *readers, read_handler *handle, void *context)
{
	eventfd_t count;

	pthread_mutex_lock(&readers->lock);
	if (readers->has_rung)
		eventfd_read(readers->fd, &count);
	readers->has_rung = false;
	hand_over(readers, handle, context);
	pthread_mutex_unlock(&readers->lock);
}

void readers_sample(struct readers *readers, read_handler *handle, void *context)
{
	int64_t begin_ns = monotonic_now();

	pthread_mutex_lock(&readers->lock);
	queue_jobs(readers, INT64_MAX, begin_ns);
	while (readers->awaited && monotonic_now() - begin_ns < ROUND_NS)
		wait_a_little(readers);
	hand_over(readers, handle, context);
	report_hung(readers, false, handle, context);
	pthread_mutex_unlock(&readers->lock);
}

static bool is_worth_waiting(const struct readers *readers)
{
	int64_t now_ns = monotonic_now();

	array_each(job, readers->jobs)
		if (is_pending(job) && now_ns - job->since_ns < FINISH_NS &&
		    job->took_ns <= BLOCKING_NS)
			return true;
	return false;
}

void readers_finish(struct readers *readers, read_handler *handle, void *context)
{
	pthread_mutex_lock(&readers->lock);
	queue_jobs(readers, BLOCKING_NS, monotonic_now());
	while (is_worth_waiting(readers))
		wait_a_little(readers);
	hand_over(readers, handle, context);
	report_hung(readers, true, handle, context);
	pthread_mutex_unlock(&readers->lock);
}
