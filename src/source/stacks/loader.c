#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "source/stacks/loader.h"
#include "timeline/clock.h"

/* A job that takes this long is taken to be stuck, and keeps its thread to itself. */
#define SLOW_NS (50 * NS_PER_MS)

enum { MAX_THREADS = 8, MAX_WAITING_JOBS = 1024 };
/*
 * Most jobs come as a program starts, when its first frames need the CPU too. With a yet lower
 * priority, names would come too late on a busy CPU.
 */
enum { NICENESS = 5 };

struct loader {
	int fd;
	pthread_mutex_t lock;
	pthread_cond_t work;
	struct job *first, **end;
	size_t waiting;
	unsigned threads;
	unsigned idle;
	int64_t progress_ns; /* when a thread was last started, or took a job */
	bool closed;
	struct elf_room room;
};

struct loader *loader_new(size_t room)
{
	int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	struct loader *loader;

	if (fd < 0)
		return NULL;
	loader = xcalloc(1, sizeof(*loader));
	*loader = (struct loader){ fd, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
				   .end = &loader->first, .room.size = room };
	return loader;
}

struct elf_room *loader_room(struct loader *loader)
{
	return &loader->room;
}

int loader_fd(const struct loader *loader)
{
	return loader->fd;
}

void job_release(struct job *job)
{
	if (job && --job->holders == 0)
		job->free(job);
}

static struct job *take_job(struct loader *loader)
{
	struct job *job = loader->first;

	loader->first = job->next;
	if (!loader->first)
		loader->end = &loader->first;
	loader->waiting--;
	loader->progress_ns = monotonic_now();
	return job;
}

/* The last to leave, of the owner and the threads, frees it. */
static void unlock_and_leave(struct loader *loader)
{
	bool last = !loader->threads;

	pthread_mutex_unlock(&loader->lock);
	if (!last)
		return;
	close(loader->fd);
	free(loader);
}

static void run_job(struct loader *loader, struct job *job)
{
	if (job->holders > 1)
		job->run(job);
	job->done_ns = monotonic_now();
	job_release(job);
	eventfd_write(loader->fd, 1);
}

static void *work(void *argument)
{
	struct loader *loader = argument;

	/* On Linux, this is for the calling thread alone. */
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
	pthread_mutex_lock(&loader->lock);
	while (!loader->closed) {
		if (loader->first) {
			struct job *job = take_job(loader);

			pthread_mutex_unlock(&loader->lock);
			run_job(loader, job);
			pthread_mutex_lock(&loader->lock);
		} else {
			loader->idle++;
			pthread_cond_wait(&loader->work, &loader->lock);
			loader->idle--;
		}
	}
	loader->threads--;
	unlock_and_leave(loader);
	return NULL;
}

/* Signals are for the main thread. */
static void add_thread(struct loader *loader)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (pthread_create(&thread, NULL, work, loader) == 0) {
		pthread_detach(thread);
		loader->threads++;
		loader->progress_ns = monotonic_now();
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void staff(struct loader *loader)
{
	if (loader->first && !loader->idle && loader->threads < MAX_THREADS &&
	    (!loader->threads || monotonic_now() - loader->progress_ns > SLOW_NS))
		add_thread(loader);
}

void loader_tend(struct loader *loader)
{
	eventfd_t ended;

	eventfd_read(loader->fd, &ended);
	pthread_mutex_lock(&loader->lock);
	staff(loader);
	pthread_mutex_unlock(&loader->lock);
}

void loader_submit(struct loader *loader, struct job *job)
{
	job->asked_ns = monotonic_now();
	pthread_mutex_lock(&loader->lock);
	if (loader->waiting == MAX_WAITING_JOBS) {
		job->holders = 1;
		job->done_ns = job->asked_ns;
	} else {
		job->holders = 2;
		*loader->end = job;
		loader->end = &job->next;
		loader->waiting++;
		staff(loader);
	}
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_signal(&loader->work);
}

void loader_free(struct loader *loader)
{
	if (!loader)
		return;
	pthread_mutex_lock(&loader->lock);
	loader->closed = true;
	while (loader->first)
		job_release(take_job(loader));
	pthread_cond_broadcast(&loader->work);
	unlock_and_leave(loader);
}
