#include "analysis/processes.h"
#include "analysis/eviction.h"
#include "timeline/timeline.h"

enum { MAX_PIDS = 65536 };

struct life {
	uint64_t serial;
	const char *name;
	bool named_by_main;
};

struct pid_use {
	struct pid_key {
		uint64_t timeline;
		int64_t pid;
		uint64_t started_ns;
	} key;
	/* Events come only roughly in order, so some are still those of the process before. */
	struct life now, before;
	uint64_t last_use;
};

static void make_room(struct processes *processes)
{
	struct candidate *candidates = NULL;

	for (size_t i = 0; i < hmlenu(processes->by_pid); i++)
		arrput(candidates, ((struct candidate){ i, 0, processes->by_pid[i].last_use }));
	choose_evicted(candidates);
	array_each(evicted, candidates)
		(void)hmdel(processes->by_pid, processes->by_pid[evicted->index].key);
	arrfree(candidates);
}

static struct pid_use *use_of(struct processes *processes, const struct event *event)
{
	struct pid_key key = { event->timeline->index, event->owner.pid, event->owner.started_ns };
	struct pid_use *use = hmgetp_null(processes->by_pid, key);

	if (use)
		return use;
	if (hmlen(processes->by_pid) == MAX_PIDS)
		make_room(processes);
	hmputs(processes->by_pid, (struct pid_use){ key });
	return hmgetp(processes->by_pid, key);
}

/* Where no trace shows the end of a process, another name of the main thread is the only sign. */
static bool fits(const struct life *life, const char *main_name)
{
	return life->serial &&
	       (!main_name || !life->named_by_main || same_string(life->name, main_name));
}

static struct life *life_of(struct processes *processes, struct pid_use *use, const char *main_name)
{
	if (fits(&use->now, main_name))
		return &use->now;
	if (fits(&use->before, main_name))
		return &use->before;
	use->before = use->now;
	use->now = (struct life){ ++processes->last_serial };
	return &use->now;
}

struct process_identity processes_identify(struct processes *processes, const struct event *event)
{
	const struct owner *owner = &event->owner;
	const char *main_name = owner->tid == owner->pid ? owner->name : NULL;
	struct pid_use *use;
	struct life *life;

	if (owner->pid == PID_UNKNOWN)
		return (struct process_identity){ 0, PID_UNKNOWN, owner->name };
	use = use_of(processes, event);
	use->last_use = ++processes->uses;
	life = life_of(processes, use, main_name);
	if (owner->name && !life->named_by_main) {
		life->name = owner->name;
		life->named_by_main = main_name;
	}
	return (struct process_identity){ life->serial, owner->pid,
					  timeline_process_name(event->timeline, owner->pid)
						  ?: life->name };
}

void processes_free(struct processes *processes)
{
	hmfree(processes->by_pid);
}
