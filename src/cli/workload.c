#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/workload.h"

enum { GRACE_MS = 5000, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

/* Shared with the signal handlers, which run on the main thread, one at a time. */
static volatile struct {
	struct sampler *sampler;
	const int *output;
	int64_t interrupted_ns; /* 0 until a signal has come */
	bool from_terminal;	/* so the command has had it too */
	pid_t child;		/* 0 unless it is running */
	int status;
} state;

static void stop_sampling(void)
{
	if (state.sampler)
		sampler_stop(state.sampler);
}

/* Makes a blocked write, and every later one, fail with EPIPE. */
static void abandon_output(void)
{
	int ends[2];

	if (*state.output < 0 || pipe(ends) < 0)
		return;
	dup2(ends[1], *state.output);
	close(ends[0]);
	close(ends[1]);
}

static void on_interrupt(int number, siginfo_t *info, void *unused)
{
	int saved = errno;

	/*
	 * timeout(1) sends its signal twice at once, so only a repeat after a second counts as a
	 * second request.
	 */
	if (!state.interrupted_ns) {
		state.interrupted_ns = monotonic_now();
		state.from_terminal =
			info->si_code == SI_KERNEL && (number == SIGINT || number == SIGHUP);
		stop_sampling();
	} else if (monotonic_now() - state.interrupted_ns > NS_PER_S) {
		abandon_output();
	}
	errno = saved;
}

static void on_child(int number, siginfo_t *info, void *unused)
{
	int saved = errno, status;

	if (state.child && waitpid(state.child, &status, WNOHANG) == state.child) {
		state.child = 0;
		state.status = WIFEXITED(status) ? WEXITSTATUS(status)
						 : STATUS_SIGNALLED + WTERMSIG(status);
		stop_sampling();
	}
	errno = saved;
}

static void catch_signal(int number, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler,
				    .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

void workload_catch_signals(const int *output)
{
	static const int others[] = { SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU };
	struct sigaction before;

	state.output = output;
	catch_signal(SIGINT, on_interrupt);
	catch_signal(SIGTERM, on_interrupt);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		sigaction(others[i], NULL, &before);
		if (before.sa_handler != SIG_IGN) /* as under nohup(1) */
			catch_signal(others[i], on_interrupt);
	}
}

void workload_watch(struct sampler *sampler)
{
	state.sampler = sampler;
	if (state.interrupted_ns)
		stop_sampling();
}

static int spawn(pid_t *child, char **command, bool divert, const sigset_t *mask)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t ignored_here;
	int result;

	sigemptyset(&ignored_here);
	sigaddset(&ignored_here, SIGPIPE);
	sigaddset(&ignored_here, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &ignored_here);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (divert)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	result = posix_spawnp(child, command[0], &actions, &attributes, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return result;
}

/* Keeps on_child() away while the child's id is set or used. */
static sigset_t hold_child_signal(void)
{
	sigset_t held, before;

	sigemptyset(&held);
	sigaddset(&held, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &held, &before);
	return before;
}

int workload_start(char **command, bool divert, struct error *error)
{
	sigset_t mask = hold_child_signal();
	pid_t child;
	int result;

	sigdelset(&mask, SIGCHLD);
	catch_signal(SIGCHLD, on_child);
	result = spawn(&child, command, divert, &mask);
	if (result)
		state.status = result == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	else
		state.child = child;
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	return result ? error_set(error, "cannot run %s: %s", command[0], strerror(result)) : 0;
}

static void signal_child(int number)
{
	sigset_t mask = hold_child_signal();

	if (state.child)
		kill(state.child, number);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void workload_wait(void)
{
	sigset_t all, before;

	if (state.child && !state.interrupted_ns)
		complain("waiting for the command to end");
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	while (state.child && !state.interrupted_ns)
		sigsuspend(&before);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int workload_finish(void)
{
	if (!state.child)
		return state.interrupted_ns ? 0 : state.status;
	if (!state.from_terminal)
		signal_child(SIGTERM);
	for (int waited_ms = 0; state.child && waited_ms < GRACE_MS; waited_ms += 10)
		usleep(10000);
	if (state.child) {
		complain("killing the command, which did not end within %d s", GRACE_MS / 1000);
		signal_child(SIGKILL);
	}
	return 0;
}
