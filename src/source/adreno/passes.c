#include "source/adreno/passes.h"
#include "catalog/plan.h"

#define NONE SIZE_MAX

/* What a group can give us. */
struct room {
	const struct block *key;
	struct block free_slots;
	size_t wanted;
};

struct packer {
	struct gpu_passes *passes;
	struct gpu_requests *requests;
	struct room *rooms; /* stb_ds map */
	bool *used;	    /* by countable: a request that is kept needs it */
	size_t *bundles;    /* by request; NONE for one that is left out */
	struct plan plan;   /* its demands are numbered like the countables */
	struct counts_layout layout;
	size_t *counters; /* stb_ds array: the countable of each of the layout's counters */
};

void gpu_passes_free(struct gpu_passes *passes)
{
	array_each(pass, passes->list)
		arrfree(pass->countables);
	arrfree(passes->list);
	buffer_free(&passes->layout);
	buffer_free(&passes->left_out);
}

static int find_rooms(struct packer *packer, struct error *error)
{
	struct gpu_requests *requests = packer->requests;

	array_each(countable, requests->countables) {
		const struct block *group = countable->group;
		int slots;

		if (hmgeti(packer->rooms, group) >= 0)
			continue;
		slots = requests->gpu->driver->find_room(requests->gpu, group, requests->countables,
							 error);
		if (slots < 0)
			return error_place(error, "group %s", group->name);
		hmputs(packer->rooms, ((struct room){ group, { group->name, slots } }));
	}
	return 0;
}

/* NULL if it needs no slot. */
static struct room *room_of(struct packer *packer, size_t index)
{
	const struct countable *countable = &packer->requests->countables[index];

	return countable->shared ? NULL : hmgetp(packer->rooms, countable->group);
}

static const struct block *find_full_group(struct packer *packer, const struct gpu_request *request)
{
	array_each(input, request->inputs) {
		const struct room *room = room_of(packer, input->counter);

		if (room && !room->free_slots.slot_count)
			return room->key;
	}
	return NULL;
}

static void use_inputs(struct packer *packer, const struct gpu_request *request)
{
	array_each(input, request->inputs) {
		struct room *room = room_of(packer, input->counter);

		if (room && !packer->used[input->counter])
			room->wanted++;
		packer->used[input->counter] = true;
	}
}

static int choose_requests(struct packer *packer, struct error *error)
{
	struct gpu_request *list = packer->requests->list;
	size_t left_out = 0;
	struct error first;

	array_each(request, list) {
		const struct block *full = find_full_group(packer, request);

		if (!full) {
			use_inputs(packer, request);
			continue;
		}
		packer->bundles[request - list] = NONE;
		error_set(error, "%s: group %s has no free slot; another program may hold them all",
			  request->item->name, full->name);
		if (!left_out++)
			first = *error;
		if (request->named || left_out == arrlenu(list))
			return -1;
	}
	if (left_out)
		buffer_printf(&packer->passes->left_out, "%zu GPU figures are left out, such as %s",
			      left_out, first.text);
	return 0;
}

static bool takes_turns(struct packer *packer, size_t countable)
{
	const struct room *room = room_of(packer, countable);

	return room && room->wanted > room->free_slots.slot_count;
}

/* One bundle for each request, or for each run of them in braces. */
static int make_plan(struct packer *packer, struct error *error)
{
	struct gpu_request *list = packer->requests->list;
	size_t *demands = NULL;

	for (size_t i = 0; i < arrlenu(packer->requests->countables); i++) {
		struct demand demand = { 0 };

		if (takes_turns(packer, i))
			demand.block = &room_of(packer, i)->free_slots;
		plan_add_demand(&packer->plan, demand);
	}
	array_each(request, list) {
		bool continues = request->braces && request < &arrlast(list) &&
				 request[1].braces == request->braces;

		if (packer->bundles[request - list] != NONE) {
			packer->bundles[request - list] = arrlenu(packer->plan.bundles);
			array_each(input, request->inputs)
				if (takes_turns(packer, input->counter))
					arrput(demands, input->counter);
		}
		if (demands && !continues) {
			plan_add_bundle(&packer->plan, demands, arrlenu(demands));
			arrfree(demands);
		}
	}
	return plan_solve(&packer->plan, error);
}

static void add_counter(struct packer *packer, size_t countable)
{
	counts_add_counter(&packer->layout, packer->requests->countables[countable].name);
	arrput(packer->counters, countable);
}

/* Its own counters are the layout's from `first` on. */
static void add_pass(struct packer *packer, size_t first)
{
	struct gpu_passes *passes = packer->passes;
	struct gpu_pass pass = { .group = arrlenu(packer->layout.groups) - 1 };

	for (size_t i = 0; i < arrlenu(packer->counters); i++)
		if (i < passes->steady_count || i >= first)
			arrput(pass.countables, packer->requests->countables[packer->counters[i]]);
	passes->most_countables = MAX(passes->most_countables, arrlenu(pass.countables));
	arrput(passes->list, pass);
}

static void add_groups(struct packer *packer)
{
	/* A stream must be closed to change any of its counters, so all miss a little each turn. */
	bool interrupted = packer->plan.passes && packer->requests->gpu->driver->streams;

	for (size_t i = 0; i < arrlenu(packer->requests->countables); i++) {
		if (!packer->used[i] || takes_turns(packer, i))
			continue;
		if (!packer->passes->steady_count++)
			counts_add_group(&packer->layout, interrupted);
		add_counter(packer, i);
	}
	if (!packer->plan.passes)
		add_pass(packer, 0);
	array_each(pass, packer->plan.passes) {
		size_t first = arrlenu(packer->counters);

		counts_add_group(&packer->layout, true);
		array_each(placement, pass->placements)
			add_counter(packer, placement->demand);
		add_pass(packer, first);
	}
}

/* The layout's number for a countable, preferably where it is in the pass of its bundle. */
static size_t find_counter(struct packer *packer, size_t countable, size_t bundle)
{
	size_t counter = 0;

	if (takes_turns(packer, countable)) {
		const struct gpu_pass *pass =
			&packer->passes->list[packer->plan.bundles[bundle].pass];

		counter = packer->layout.groups[pass->group].first;
	}
	while (packer->counters[counter] != countable)
		counter++;
	return counter;
}

static int add_series(struct packer *packer, struct gpu_request *request, size_t bundle,
		      struct error *error)
{
	bool unconfirmed = request->expression && request->item->origin == ORIGIN_BUILTIN;

	packer->passes->unconfirmed |= unconfirmed;
	array_each(input, request->inputs)
		input->counter = find_counter(packer, input->counter, bundle);
	return counts_add_series(&packer->layout, request->item,
				 unconfirmed
					 ? "Adreno counters, by a formula of unconfirmed accuracy"
					 : "Adreno counter",
				 request->expression, request->inputs, error);
}

static int pack(struct packer *packer, struct error *error)
{
	struct gpu_request *list = packer->requests->list;

	if (find_rooms(packer, error) < 0 || choose_requests(packer, error) < 0 ||
	    make_plan(packer, error) < 0)
		return -1;
	add_groups(packer);
	for (size_t i = 0; i < arrlenu(list); i++)
		if (packer->bundles[i] != NONE &&
		    add_series(packer, &list[i], packer->bundles[i], error) < 0)
			return -1;
	return counts_layout_write(&packer->layout, &packer->passes->layout, error);
}

int gpu_passes_make(struct gpu_passes *passes, struct gpu_requests *requests, struct error *error)
{
	struct arena *arena = &requests->arena;
	struct packer packer = {
		passes,
		requests,
		.used = arena_alloc(arena, arrlenu(requests->countables) * sizeof(*packer.used)),
		.bundles = arena_alloc(arena, arrlenu(requests->list) * sizeof(*packer.bundles)),
	};
	int result = pack(&packer, error);

	hmfree(packer.rooms);
	plan_free(&packer.plan);
	counts_layout_free(&packer.layout);
	arrfree(packer.counters);
	return result;
}
