#include "analysis/causes/grouping.h"
#include "analysis/causes/shares.h"

static bool same_workers(struct owner a, struct owner b, bool across_processes)
{
	return a.tid == b.tid ||
	       (same_stem(a.name, b.name) && (across_processes || a.pid == b.pid));
}

/* A resource that one instance could not name is no other resource. */
static bool may_be_same(const char *a, const char *b)
{
	return !a || !b || a == b;
}

static bool takes_cpu(const struct link *link)
{
	return link->kind == LINK_CPU || link->kind == LINK_PREEMPTED;
}

/* Near a half, chance decides whether the samples of page faults are most of the growth. */
static bool faults_in_same_code(const struct link *cpu, const struct link *memory)
{
	return cpu->kind == LINK_CPU && memory->kind == LINK_MEMORY &&
	       cpu->thread.tid == memory->thread.tid && memory->place.function &&
	       memory->place.function == (cpu->place.caller ?: cpu->place.function);
}

bool same_cause(const struct chain *a, const struct chain *b)
{
	const struct link *one = chain_cause(a), *other = chain_cause(b);
	/* A child that is started again and again is a new process each time. */
	bool same_parent =
		a->count > 1 && b->count > 1 && a->links->thread.tid == b->links->thread.tid;

	/* A thread that computes too long also keeps others from the CPU. */
	if (takes_cpu(one) && takes_cpu(other) && one->thread.tid == other->thread.tid)
		return true;
	if (one->kind != other->kind)
		return faults_in_same_code(one, other) || faults_in_same_code(other, one);
	switch (one->kind) {
	case LINK_PREEMPTED:
		return same_workers(one->thread, other->thread, true) ||
		       ((one->in_crowd || other->in_crowd) &&
			is_real_time(one->priority) == is_real_time(other->priority));
	case LINK_CPU:
		return same_workers(one->thread, other->thread, same_parent);
	case LINK_SLEEP:
		return same_workers(one->thread, other->thread, same_parent) &&
		       (!one->stack || !other->stack ||
			one->place.function == other->place.function);
	case LINK_UNKNOWN:
		return one->doubt == other->doubt &&
		       same_workers(one->thread, other->thread, false);
	case LINK_MEMORY:
	case LINK_STOPPED:
		return true;
	case LINK_DEVICE:
		return one->resource == other->resource;
	default:
		return may_be_same(one->resource, other->resource);
	}
}

/* A chain that names the code, the rival or the crowd tells more than a worse one that does not. */
static int rank_of(const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	return (cause->resource != NULL) + (cause->place.function != NULL) +
	       (chain->rival.amount > 0) + cause->in_crowd + 2 * (cause->kind == LINK_CPU) +
	       4 * (cause->kind == LINK_MEMORY);
}

struct blame blame_on(struct worst_chain **chains, struct link **links, const struct chain *chain,
		      double weight)
{
	struct blame blame = {
		.frames = chain->overloaded ? (float)chain->frames : 0,
		.duration_ns = chain_cause(chain)->duration_ns,
		.begin_ns = chain->begin_ns,
		.end_ns = chain->end_ns,
		.healthy_ns = chain->against_healthy ? chain->healthy_ns : TIME_UNKNOWN,
		.first_link = arrlenu(*links),
		.link_count = arrlenu(*links) + chain->count <= MAX_LINKS ? chain->count : 0,
	};
	struct worst_chain *worst;

	for (size_t i = 0; i < blame.link_count; i++)
		arrput(*links, chain->links[i]);
	/* Among equals, the clearest. */
	if (blame.duration_ns > 0 && chain->end_ns > chain->begin_ns)
		weight += (double)blame.duration_ns / (chain->end_ns - chain->begin_ns) / 2;
	while (blame.chain < MIN(arrlenu(*chains), MAX_CAUSES) &&
	       !same_cause(&(*chains)[blame.chain].chain, chain))
		blame.chain++;
	worst = array_slot(*chains, blame.chain);
	if (blame.chain == MAX_CAUSES) {
		worst->chain = (struct chain){ 1, { link_of(LINK_UNKNOWN, NO_OWNER) } };
		worst->chain.links->doubt = DOUBT_TOO_MANY;
	} else if (!worst->chain.count || rank_of(chain) > rank_of(&worst->chain) ||
		   (rank_of(chain) == rank_of(&worst->chain) && weight >= worst->weight)) {
		*worst = (struct worst_chain){ *chain, weight };
	}
	return blame;
}
