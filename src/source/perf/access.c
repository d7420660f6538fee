#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/perf/access.h"
#include "source/perf_refusal.h"

/*
 * The modifiers after "GH" are accepted and ignored: they concern sampling, or allow a group to be
 * split, which ours always may be.
 */
#define MODIFIERS "ukhIGHpPSWR"

/* config3 came with Linux 6.3, so older headers do not name it. */
enum { CONFIG3_WORD = 16 };

int access_check_modifiers(const struct pmu_event *event, struct error *error)
{
	const char *other = event->modifiers + strspn(event->modifiers, MODIFIERS);

	if (*other)
		return error_set(error,
				 "the modifier '%c' is not supported; u, k, h, I, G and H are",
				 *other);
	return 0;
}

static void apply_modifiers(struct perf_event_attr *attr, const char *modifiers)
{
	if (strpbrk(modifiers, "ukh")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
		attr->exclude_hv = !strchr(modifiers, 'h');
	}
	if (strpbrk(modifiers, "GH")) {
		attr->exclude_guest = !strchr(modifiers, 'G');
		attr->exclude_host = !strchr(modifiers, 'H');
	}
	attr->exclude_idle = strchr(modifiers, 'I') != NULL;
}

int access_open(const struct pmu_event *event, int cpu, int leader_fd)
{
	union {
		struct perf_event_attr attr;
		uint64_t words[CONFIG3_WORD + 1];
	} request;

	if (event->pmu->copied) {
		errno = ENODEV;
		return -1;
	}
	memset(&request, 0, sizeof(request));
	request.attr.size = sizeof(request);
	request.attr.type = event->pmu->type;
	request.attr.config = event->config[0];
	request.attr.config1 = event->config[1];
	request.attr.config2 = event->config[2];
	request.words[CONFIG3_WORD] = event->config[3];
	request.attr.disabled = leader_fd < 0;
	request.attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	apply_modifiers(&request.attr, event->modifiers);
	return syscall(SYS_perf_event_open, &request, -1, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

bool pmu_is_generic(const struct pmu *pmu)
{
	return !pmu->is_core && (pmu->type == PERF_TYPE_HARDWARE ||
				 pmu->type == PERF_TYPE_HW_CACHE || pmu->type == PERF_TYPE_RAW);
}

size_t pmus_count_cores(const struct pmus *pmus)
{
	size_t count = 0;

	array_each(pmu, pmus->list)
		count += (*pmu)->is_core;
	return count;
}

void access_explain(const struct pmus *pmus, const struct pmu_event *event, int cause,
		    struct probe *probe)
{
	const char *pmu = pmu_is_generic(event->pmu) ? "the CPU's PMU" : event->pmu->name;

	probe->remedy[0] = '\0';
	if (event->pmu->copied) {
		probe_set(probe, PROBE_ABSENT, "%s under --root is a copy, which cannot count",
			  pmu);
	} else if (perf_explain_refusal(&pmus->context->root, cause, probe)) {
		return;
	} else if (pmu_is_generic(event->pmu) && !pmus_count_cores(pmus)) {
		probe_set(probe, PROBE_ABSENT, "this machine has no PMU for its CPU");
		probe_remedy(probe, "a virtual machine must pass it through; a board needs "
				    "CONFIG_HW_PERF_EVENTS and a pmu node in its device tree");
	} else if (cause == EBUSY) {
		probe_set(probe, PROBE_BLOCKED, "another program has %s to itself", pmu);
	} else if (*event->modifiers && (cause == EINVAL || cause == EOPNOTSUPP)) {
		probe_set(probe, PROBE_BLOCKED, "%s cannot count it with '%s'", pmu,
			  event->modifiers);
		probe_remedy(probe, "leave the modifiers out");
	} else {
		probe_set(probe, PROBE_ABSENT, "%s cannot count it (%s)", pmu, strerror(cause));
	}
}
