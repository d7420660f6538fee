#include "source/ftrace/pages/thread_names.h"

/* With more, the old ones are forgotten. A live trace repeats those that are in use. */
enum { MAX_THREADS = 131072 };

static struct owner *recent_slot(struct thread_names *names, int64_t tid)
{
	return &names->recent[(uint64_t)tid % RECENT_THREADS];
}

struct owner thread_names_find(struct thread_names *names, int64_t tid)
{
	struct owner *recent = recent_slot(names, tid);
	ptrdiff_t at;

	if (!tid)
		return (struct owner){ PID_UNKNOWN, 0, "<idle>" };
	if (recent->tid != tid) {
		at = hmgeti(names->by_tid, tid);
		*recent = at < 0 ? (struct owner){ PID_UNKNOWN, tid } : names->by_tid[at].value;
	}
	return *recent;
}

static void store(struct thread_names *names, struct owner thread)
{
	if (hmlen(names->by_tid) == MAX_THREADS)
		hmfree(names->by_tid);
	hmput(names->by_tid, thread.tid, thread);
	*recent_slot(names, thread.tid) = thread;
}

static bool take_thread(struct thread_names *names, struct text *line, struct owner *thread)
{
	uint64_t tid;

	if (!text_take_u64(line, 10, &tid) || tid > INT32_MAX || !text_take(line, " "))
		return false;
	*thread = thread_names_find(names, tid);
	return true;
}

void thread_names_add(struct thread_names *names, const struct outlet *outlet, struct text lines)
{
	struct owner thread;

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
}
