#include "source/ftrace/pages/thread_names.h"

/* With more, the old ones are forgotten. A live trace repeats those that are in use. */
enum { MAX_THREADS = 131072 };

struct owner thread_names_look_up(struct thread_names *names, int64_t tid)
{
	ptrdiff_t at;

	if (!tid)
		return (struct owner){ PID_UNKNOWN, 0, "<idle>" };
	at = hmgeti(names->by_tid, tid);
	return at < 0 ? (struct owner){ PID_UNKNOWN, tid } : names->by_tid[at].value;
}

static void store(struct thread_names *names, struct owner thread)
{
	if (hmlen(names->by_tid) == MAX_THREADS) {
		hmfree(names->by_tid);
		names->last_names.size = names->last_processes.size = 0;
	}
	hmput(names->by_tid, thread.tid, thread);
	names->recent[(uint64_t)thread.tid % RECENT_THREADS] =
		thread_names_look_up(names, thread.tid);
}

static bool take_thread(struct thread_names *names, struct text *line, struct owner *thread)
{
	uint64_t tid;

	if (!text_take_u64(line, 10, &tid) || tid > INT32_MAX || !text_take(line, " "))
		return false;
	*thread = thread_names_find(names, tid);
	return true;
}

/* A flight recorder repeats its lists up to ten times a second. */
static bool repeats(struct buffer *last, struct text lines)
{
	if (text_same(buffer_text(last), lines))
		return true;
	last->size = 0;
	buffer_put_text(last, lines);
	return false;
}

void thread_names_add(struct thread_names *names, const struct outlet *outlet, struct text lines)
{
	struct owner thread;

	if (repeats(&names->last_names, lines))
		return;
	for (struct text line; text_take_line(&lines, &line);) {
		if (!take_thread(names, &line, &thread) || text_is(line, "<...>"))
			continue;
		thread.name = outlet_intern(outlet, line);
		store(names, thread);
	}
}

void thread_names_add_processes(struct thread_names *names, struct text lines)
{
	struct owner thread;
	uint64_t pid;

	if (repeats(&names->last_processes, lines))
		return;
	for (struct text line; text_take_line(&lines, &line);) {
		if (!take_thread(names, &line, &thread) || !text_to_u64(line, &pid) ||
		    pid > INT32_MAX)
			continue;
		thread.pid = pid ? (int64_t)pid : PID_UNKNOWN;
		store(names, thread);
	}
}

void thread_names_free(struct thread_names *names)
{
	hmfree(names->by_tid);
	buffer_free(&names->last_names);
	buffer_free(&names->last_processes);
}
