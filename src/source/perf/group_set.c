#include <errno.h>
#include <linux/perf_event.h>

#include "source/perf/access.h"
#include "source/perf/group_set.h"
#include "source/perf/survey.h"

#define NONE SIZE_MAX

/*
 * The PMU whose slots a counter competes for. A counter with a dedicated slot gets a group set of
 * its own, unless it would then overwrite the others' filter.
 */
struct home {
	const struct pmu *pmu;
	bool own_slot;
};

struct packer {
	const struct requests *requests;
	struct counts_layout *layout;
	struct home *homes;	      /* by counter */
	struct counts_input **placed; /* by request: its inputs, as the layout numbers them */
	char present_cpus[256];

	/* Of the group set that is being opened. */
	struct home home;
	struct block block;
	struct plan plan; /* its demands are numbered like the counters */
	size_t *bundles;  /* by request */
};

static bool is_software(const struct pmu *pmu)
{
	return pmu->type == PERF_TYPE_SOFTWARE && !pmu->cpus;
}

static bool is_at_home(const struct packer *packer, size_t counter)
{
	return packer->homes[counter].pmu == packer->home.pmu &&
	       packer->homes[counter].own_slot == packer->home.own_slot;
}

static const struct pmu *pmu_named(const struct pmus *pmus, const char *name)
{
	array_each(pmu, pmus->list)
		if (name ? strcmp((*pmu)->name, name) == 0 : (*pmu)->is_core)
			return *pmu;
	return NULL;
}

static struct home home_of(const struct pmus *pmus, const struct pmu_event *event)
{
	struct demand demand = pmu_event_demand(event);

	if (pmu_is_generic(event->pmu))
		return (struct home){ pmu_named(pmus,
						pmus_count_cores(pmus) == 1 ? NULL : "hardware") };
	return (struct home){ event->pmu, demand.block && !demand.overwrites &&
						  (demand.slots & demand.block->reserved) };
}

/*
 * A software event in braces joins the group of the other events, if that runs on all CPUs. This
 * saves a read.
 */
static void join_braces(struct packer *packer, const struct request *host)
{
	const struct requests *requests = packer->requests;
	struct home home = packer->homes[host->inputs[0].counter];

	if (is_software(home.pmu) ||
	    (home.pmu->cpus && strcmp(home.pmu->cpus, packer->present_cpus) != 0))
		return;
	array_each(request, requests->list)
		array_each(input, request->inputs)
			if (request->braces == host->braces &&
			    is_software(packer->homes[input->counter].pmu))
				packer->homes[input->counter] = home;
}

static void find_homes(struct packer *packer)
{
	const struct requests *requests = packer->requests;

	array_each(counter, requests->counters)
		arrput(packer->homes, home_of(requests->pmus, &counter->event));
	array_each(request, requests->list)
		if (request->braces && request->inputs)
			join_braces(packer, request);
}

static struct demand demand_of(const struct packer *packer, const struct pmu_event *event)
{
	if (packer->home.pmu->block.slot_count && event->pmu == packer->home.pmu)
		return pmu_event_demand(event);
	return (struct demand){ is_software(event->pmu) ? NULL : &packer->block };
}

/* One bundle for each request, or for each run of them in braces. */
static int make_plan(struct packer *packer, struct error *error)
{
	const struct requests *requests = packer->requests;
	size_t *demands = NULL;

	plan_free(&packer->plan);
	array_each(counter, requests->counters)
		plan_add_demand(&packer->plan, demand_of(packer, &counter->event));
	array_each(request, requests->list) {
		bool continues = request->braces && request < &arrlast(requests->list) &&
				 request[1].braces == request->braces;

		packer->bundles[request - requests->list] = arrlenu(packer->plan.bundles);
		array_each(input, request->inputs)
			if (is_at_home(packer, input->counter))
				arrput(demands, input->counter);
		if (demands && !continues) {
			plan_add_bundle(&packer->plan, demands, arrlenu(demands));
			arrfree(demands);
		}
	}
	return plan_solve(&packer->plan, error);
}

static void close_groups(struct group_set *set)
{
	array_each(group, set->groups)
		group_close(group);
	arrfree(set->groups);
}

/* How many of a pass's first counters take a slot. */
static unsigned count_slots(const struct pass *pass, size_t count)
{
	unsigned slots = 0;

	for (size_t i = 0; i < count; i++)
		slots += pass->placements[i].slot != NO_SLOT;
	return slots;
}

/*
 * sysfs does not say how many counters a PMU has free. Its driver refuses a group that is too
 * large, and one that needs the NMI watchdog's counter never runs. Returns how many slots to plan
 * with instead, or 0.
 */
static unsigned fewer_slots(const struct pass *pass, struct group *group, int cause, size_t refused)
{
	unsigned slots = count_slots(pass, cause ? refused : arrlenu(pass->placements));

	if (cause)
		return cause == EINVAL || cause == ENOSPC ? slots : 0;
	return slots > 1 && !group_gets_scheduled(group) ? slots - 1 : 0;
}

/* Returns 1 if the PMU has fewer slots than the plan assumed. */
static int open_pass(struct packer *packer, const struct pass *pass, struct group_set *set,
		     struct error *error)
{
	const struct counter *counters = packer->requests->counters, *refused;
	const char *cpus = set->pmu->cpus ? set->pmu->cpus : packer->present_cpus;
	struct group group = { 0 };
	struct probe probe;
	unsigned slots;
	size_t index;
	int cause;

	array_each(placement, pass->placements) {
		ptrdiff_t owner = plan_filter_to_repeat(&packer->plan, pass, placement);

		arrput(group.events, counters[placement->demand].event);
		if (owner >= 0)
			pmu_config_copy(arrlast(group.events).config, counters[owner].event.config,
					packer->plan.demands[placement->demand].overwrites);
	}
	group.overflow_ns =
		set->pmu->model && !packer->home.own_slot ? set->pmu->model->overflow_ns : 0;
	cause = group_open(&group, cpus, &index);
	slots = set->pmu->block.slot_count ? 0 : fewer_slots(pass, &group, cause, index);
	arrput(set->groups, group);
	if (slots)
		packer->block.slot_count = slots;
	if (slots || !cause)
		return slots > 0;
	refused = &counters[pass->placements[index].demand];
	access_explain(packer->requests->pmus, &refused->event, cause, &probe);
	error_from_probe(error, &probe);
	return cause == EACCES || cause == EPERM ? -1 : error_place(error, "%s", refused->name);
}

static int open_groups(struct packer *packer, struct group_set *set, struct error *error)
{
	int result;

	packer->block = (struct block){ set->pmu->name, BLOCK_MAX_SLOTS };
	do {
		close_groups(set);
		result = make_plan(packer, error);
		array_each(pass, packer->plan.passes)
			if (result == 0)
				result = open_pass(packer, pass, set, error);
	} while (result > 0);
	return result;
}

/* The layout's number for a counter, preferably where it is in the pass of its bundle. */
static size_t find_placed(const struct packer *packer, size_t first_group, size_t from,
			  size_t counter)
{
	const struct plan *plan = &packer->plan;

	for (size_t pass = from; pass < arrlenu(plan->passes); pass++)
		array_each(placement, plan->passes[pass].placements)
			if (placement->demand == counter)
				return packer->layout->groups[first_group + pass].first +
				       (placement - plan->passes[pass].placements);
	return NONE;
}

static void describe_set(struct packer *packer, struct group_set *set)
{
	const struct requests *requests = packer->requests;
	size_t first_group = arrlenu(packer->layout->groups);
	const char *quantity = NULL;

	array_each(pass, packer->plan.passes) {
		size_t group = counts_add_group(packer->layout, arrlen(set->groups) > 1);

		set->groups[group - first_group].reading.group = group;
		array_each(placement, pass->placements)
			counts_add_counter(packer->layout,
					   requests->counters[placement->demand].name);
	}
	set->comparable = true;
	array_each(request, requests->list) {
		size_t index = request - requests->list;

		array_each(input, request->inputs) {
			struct counts_input placed = *input;

			if (!is_at_home(packer, input->counter))
				continue;
			placed.counter = find_placed(
				packer, first_group,
				packer->plan.bundles[packer->bundles[index]].pass, input->counter);
			arrput(packer->placed[index], placed);
			quantity = quantity ? quantity : request->item.quantity;
			set->comparable &=
				quantity && same_string(quantity, request->item.quantity);
		}
	}
}

static bool is_first_of_home(const struct packer *packer, size_t counter)
{
	for (size_t i = 0; i < counter; i++)
		if (is_at_home(packer, i))
			return false;
	return true;
}

static int open_all(struct packer *packer, struct group_set **sets, struct error *error)
{
	const struct requests *requests = packer->requests;

	find_homes(packer);
	array_each(home, packer->homes) {
		packer->home = *home;
		if (!is_first_of_home(packer, home - packer->homes))
			continue;
		arrput(*sets, (struct group_set){ home->pmu });
		if (open_groups(packer, &arrlast(*sets), error) < 0)
			return -1;
		describe_set(packer, &arrlast(*sets));
	}
	array_each(request, requests->list)
		if (counts_add_series(packer->layout, &request->item, "perf counter",
				      request->expression, packer->placed[request - requests->list],
				      error) < 0)
			return -1;
	return 0;
}

int group_sets_open(struct group_set **sets, const struct requests *requests,
		    struct counts_layout *layout, struct error *error)
{
	static const char present[] = "/sys/devices/system/cpu/present";
	size_t count = arrlenu(requests->list);
	struct packer packer = {
		requests,
		layout,
		.placed = xcalloc(count, sizeof(*packer.placed)),
		.bundles = xcalloc(count, sizeof(*packer.bundles)),
	};
	int result;

	if (requests->counters &&
	    root_read_line(&requests->pmus->context->root, present, packer.present_cpus,
			   sizeof(packer.present_cpus)) < 0)
		result = error_errno(error, "%s", present);
	else
		result = open_all(&packer, sets, error);
	for (size_t i = 0; i < count; i++)
		arrfree(packer.placed[i]);
	free(packer.placed);
	free(packer.bundles);
	arrfree(packer.homes);
	plan_free(&packer.plan);
	return result;
}

void group_sets_close(struct group_set *sets)
{
	array_each(set, sets)
		close_groups(set);
	arrfree(sets);
}
