#include <sys/stat.h>
#include <sys/utsname.h>

#include "source/selection.h"
#include "source/stacks/kernel_symbols.h"
#include "source/stacks/system.h"

/* The kernel's PROC_PID_INIT_INO. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

static bool is_in_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE;
}

static uint64_t max_sample_rate(void)
{
	uint64_t rate_hz;
	char line[24];

	root_read_line(&(struct root){ "" }, "/proc/sys/kernel/perf_event_max_sample_rate", line,
		       sizeof(line));
	return text_to_u64(text_of(line), &rate_hz) ? rate_hz : UINT64_MAX;
}

int system_check(struct rings_plan plan, struct probe *probe)
{
	/* ftrace would give a thread its id on the host, and perf that in here, or 0. */
	if (plan.blocked && is_in_pid_namespace()) {
		probe_set(
			probe, PROBE_BLOCKED,
			"in a container's own pid namespace, stacks cannot be matched to threads");
		probe_remedy(probe, "run it on the host, or with docker's --pid=host");
	} else if ((uint64_t)(NS_PER_S / plan.period_ns) > max_sample_rate()) {
		probe_set(probe, PROBE_BLOCKED, "the kernel allows only %llu samples a second",
			  (unsigned long long)max_sample_rate());
		probe_remedy(probe, "lower -F, or raise kernel.perf_event_max_sample_rate");
	} else {
		return 0;
	}
	return -1;
}

bool system_marks_preemption(void)
{
	struct utsname system;

	return uname(&system) == 0 && strverscmp(system.release, "4.17") >= 0;
}

static bool try_rings(bool blocked, struct probe *probe)
{
	struct rings_plan plan = { NS_PER_S / STACKS_DEFAULT_HZ, blocked };
	struct rings rings = { 0 };
	bool works = system_check(plan, probe) == 0 && rings_open(&rings, plan, probe) == 0;

	rings_close(&rings);
	return works;
}

void stacks_probe(const struct context *context, struct probe *probe)
{
	if (!try_rings(false, probe))
		return;
	if (board_has_frames(&context->root) && !*context->root.prefix)
		probe_set(probe, PROBE_WORKS, "stacks are taken by default, as there are frames");
	else
		probe_set(probe, PROBE_WORKS, "there are no frames to explain, so stacks need -g");
}

static void probe_user_stacks(struct probe *probe)
{
	if (SYSTEM_IS_ARM && sizeof(void *) == 4)
		probe_set(probe, PROBE_WORKS,
			  "of a 32-bit program, only the function that it is in, with no callers");
	else
		probe_set(probe, PROBE_WORKS, "as far as programs keep frame pointers");
}

static void probe_names(struct probe *probe)
{
	if (kernel_symbols_are_shown()) {
		probe_set(probe, PROBE_WORKS, "from kallsyms, and programs' own symbols");
		return;
	}
	probe_set(probe, PROBE_BLOCKED, "only for programs: " KALLSYMS_HIDDEN);
	probe_remedy(probe, KALLSYMS_REMEDY);
}

void stacks_probe_clues(const struct context *context, struct probe clues[CLUE_KINDS])
{
	struct probe refusal = { 0 };

	probe_names(&clues[CLUE_NAMES]);
	if (try_rings(false, &clues[CLUE_SAMPLES]))
		probe_set(&clues[CLUE_SAMPLES], PROBE_WORKS,
			  "%d a second on each busy CPU; -F sets it", STACKS_DEFAULT_HZ);
	if (!try_rings(true, &refusal)) {
		clues[CLUE_KERNEL_STACKS] = clues[CLUE_USER_STACKS] = refusal;
		return;
	}
	probe_set(&clues[CLUE_KERNEL_STACKS], PROBE_WORKS, "wherever a thread blocks");
	probe_user_stacks(&clues[CLUE_USER_STACKS]);
	if (clues[CLUE_SCHEDULER].state == PROBE_WORKS)
		return;
	clues[CLUE_SCHEDULER] = refusal;
	probe_set(&clues[CLUE_SCHEDULER], PROBE_WORKS, "from perf's switch records%s",
		  system_marks_preemption() ? "" : ", which tell no preemption from a sleep");
}
