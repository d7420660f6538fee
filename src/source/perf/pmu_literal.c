/* The facts about the machine that metrics name as #num_cpus and the like. */
#include <stdio.h>

#include "source/perf/pmu.h"

#define CPUS "/sys/devices/system/cpu/"

static bool read_number(const struct root *root, const char *path, double *value)
{
	char line[32];
	uint64_t number;

	if (root_read_line(root, path, line, sizeof(line)) < 0 ||
	    !text_to_u64(text_of(line), &number))
		return false;
	*value = number;
	return true;
}

/* The size of a list such as "0-3,6". */
static double count_listed(const struct root *root, const char *path)
{
	char line[512] = "";
	struct text rest;
	uint64_t first, last;
	double count = 0;

	root_read_line(root, path, line, sizeof(line));
	for (rest = text_of(line); text_take_u64(&rest, 10, &first); text_take(&rest, ",")) {
		last = first;
		if (text_take(&rest, "-"))
			text_take_u64(&rest, 10, &last);
		count += last - first + 1;
	}
	return count;
}

/* Each CPU lists those that share its core, die or package: count the lists that differ. */
static double count_distinct(const struct root *root, const char *pattern)
{
	char **paths = root_glob(root, pattern), line[512];
	struct {
		char *key;
		bool value;
	} *seen = NULL;
	double count;

	sh_new_arena(seen);
	array_each(path, paths)
		if (root_read_line(root, *path, line, sizeof(line)) >= 0)
			shput(seen, line, true);
	count = shlen(seen);
	shfree(seen);
	paths_free(paths);
	return count;
}

static double read_slots(const struct pmus *pmus)
{
	char path[512];
	double slots;

	array_each(pmu, pmus->list) {
		snprintf(path, sizeof(path), PMU_DEVICES "/%s/caps/slots", (*pmu)->name);
		if ((*pmu)->is_core && read_number(&pmus->context->root, path, &slots))
			return slots;
	}
	return 0;
}

/* Sizes, for which 0 means that the machine does not tell. */
static double read_size(const struct pmus *pmus, const char *name)
{
	const struct root *root = &pmus->context->root;
	double khz, dies;

	if (strcmp(name, "#num_cpus") == 0)
		return count_listed(root, CPUS "present");
	if (strcmp(name, "#num_cpus_online") == 0)
		return count_listed(root, CPUS "online");
	if (strcmp(name, "#num_cores") == 0)
		return count_distinct(root, CPUS "cpu[0-9]*/topology/thread_siblings_list");
	if (strcmp(name, "#num_dies") == 0 &&
	    (dies = count_distinct(root, CPUS "cpu[0-9]*/topology/die_cpus_list")))
		return dies;
	if (strcmp(name, "#num_packages") == 0 || strcmp(name, "#num_dies") == 0)
		return count_distinct(root, CPUS "cpu[0-9]*/topology/core_siblings_list");
	if (strcmp(name, "#slots") == 0)
		return read_slots(pmus);
	if (strcmp(name, "#system_tsc_freq") == 0 &&
	    read_number(root, CPUS "cpu0/tsc_freq_khz", &khz))
		return khz * 1000;
	return 0;
}

int pmus_literal(const struct pmus *pmus, const char *name, double *value, struct error *error)
{
	const struct root *root = &pmus->context->root;

	*value = 0;
	if (strcmp(name, "#smt_on") == 0)
		read_number(root, CPUS "smt/active", value);
	else if (strcmp(name, "#core_wide") == 0 || strcmp(name, "#target_cpu") == 0)
		*value = 1; /* counting is always system-wide */
	else if (strcmp(name, "#has_pmem") == 0)
		*value = root_exists(root, "/sys/firmware/acpi/tables/NFIT");
	else if (!(*value = read_size(pmus, name)))
		return error_set(error, "this machine does not tell %s", name);
	return 0;
}
