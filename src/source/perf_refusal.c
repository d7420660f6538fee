#include <errno.h>
#include <unistd.h>

#include "source/perf_refusal.h"

static void explain_permission(const struct root *root, struct probe *probe)
{
	char line[16] = "";
	long level;

	root_read_line(root, "/proc/sys/kernel/perf_event_paranoid", line, sizeof(line));
	level = strtol(line, NULL, 10);
	if (level <= 0) {
		probe_set(probe, PROBE_BLOCKED, "a security policy forbids perf_event_open");
		probe_remedy(probe, "allow it in the container or policy, and grant CAP_PERFMON");
		return;
	}
	probe_set(probe, PROBE_BLOCKED,
		  "no permission to count the whole system: kernel.perf_event_paranoid is %ld",
		  level);
	/* Levels above 2 are distributions' own, and some ask for more than CAP_PERFMON. */
	probe_remedy(probe, "%sgrant CAP_PERFMON%s, or run 'sysctl kernel.perf_event_paranoid=0'",
		     geteuid() ? "run as root, " : "", level > 2 ? " and CAP_SYS_ADMIN" : "");
}

bool perf_explain_refusal(const struct root *root, int cause, struct probe *probe)
{
	if (cause == EACCES || cause == EPERM) {
		explain_permission(root, probe);
	} else if (cause == ENOSYS) {
		probe_set(probe, PROBE_ABSENT, "this kernel has no perf events");
		probe_remedy(probe, "build it with CONFIG_PERF_EVENTS");
	} else if (cause == EMFILE) {
		probe_set(probe, PROBE_BLOCKED,
			  "there are too many counters for the limit on files");
		probe_remedy(probe, "select less, or raise 'ulimit -n'");
	} else {
		return false;
	}
	return true;
}
