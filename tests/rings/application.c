/* An application for the tests. Its arguments are steps, each a word and a number. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "application_events.h"

static uint16_t writers;
static volatile sig_atomic_t alarms;

static void count(long events)
{
	uint16_t writer = __atomic_fetch_add(&writers, 1, __ATOMIC_RELAXED);

	errno = EDOM;
	for (long number = 0; number < events; number++)
		app_emit_count(writer, number, number * 7919 + writer);
	if (errno != EDOM)
		abort();
}

static void *count_in_thread(void *events)
{
	count(*(long *)events);
	return NULL;
}

static void count_in_four_threads(long events)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, count_in_thread, &events);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

static void churn(long rounds)
{
	while (rounds--)
		count_in_four_threads(1);
}

static void nest(long times)
{
	while (times--) {
		app_emit_outer_begin();
		app_emit_inner_begin(-1);
		app_emit_inner_begin(-2);
		usleep(1000);
		app_emit_inner_end(0.5);
		app_emit_inner_end(0.25);
		app_emit_outer_end();
	}
}

static void run_tasks(long tasks)
{
	for (long task = 0; task < tasks; task++) {
		app_emit_task_submit(APP_ENGINE_FIRST, task);
		app_emit_task_submit(APP_ENGINE_VIC, task);
		app_emit_task_fence(APP_ENGINE_VIC, task, APP_ENGINE_FIRST, task);
		for (int engine = APP_ENGINE_FIRST; engine <= APP_ENGINE_VIC; engine++) {
			app_emit_task_begin(engine, task);
			usleep(1000);
			app_emit_task_end(engine, task);
		}
	}
}

static void on_alarm(int number)
{
	app_emit_count(UINT16_MAX, alarms, alarms * 7919LL + UINT16_MAX);
	alarms++;
}

static void count_amid_signals(long events)
{
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	count(events);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	fprintf(stderr, "alarms %d\n", alarms);
}

/* Reading the clock is left out: it is a system call only on machines without a vDSO for it. */
static void count_without_system_calls(long events)
{
	struct sock_filter program[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_clock_gettime, 1, 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 5, program }) < 0)
		abort();
	count(events);
	syscall(SYS_exit_group, 0);
}

/* Both go on with the steps that follow. */
static void split(long unused)
{
	if (fork() == 0)
		writers = 100;
}

static void await_line(long unused)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

static void die(long number)
{
	raise(number);
}

static const struct step {
	const char *name;
	void (*run)(long number);
} steps[] = {
	{ "count", count },
	{ "threads", count_in_four_threads },
	{ "churn", churn },
	{ "nest", nest },
	{ "tasks", run_tasks },
	{ "signals", count_amid_signals },
	{ "sealed", count_without_system_calls },
	{ "fork", split },
	{ "await", await_line },
	{ "die", die },
	{ NULL },
};

int main(int argc, char **argv)
{
	int status = 0;

	for (int i = 1; i + 1 < argc; i += 2) {
		const struct step *step = steps;

		while (step->name && strcmp(step->name, argv[i]) != 0)
			step++;
		if (!step->name)
			return 2;
		step->run(strtol(argv[i + 1], NULL, 10));
	}
	wait(&status);
	return status != 0;
}
