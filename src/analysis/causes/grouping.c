#include "analysis/causes/grouping.h"

/* The workers of a pool differ only in a number at the end. */
static struct text stem_of(const char *name)
{
	struct text stem = text_of(name);

	while (stem.size && is_digit(stem.data[stem.size - 1]))
		stem.size--;
	return stem;
}

static bool same_workers(struct owner a, struct owner b, bool across_processes)
{
	return a.tid == b.tid || (a.name && b.name && text_same(stem_of(a.name), stem_of(b.name)) &&
				  (across_processes || a.pid == b.pid));
}

/* A resource that one instance could not name is no other resource. */
static bool may_be_same(const char *a, const char *b)
{
	return !a || !b || a == b;
}

bool same_cause(const struct chain *a, const struct chain *b)
{
	const struct link *one = chain_cause(a), *other = chain_cause(b);

	if (one->kind != other->kind)
		return false;
	switch (one->kind) {
	case LINK_PREEMPTED:
		return same_workers(one->thread, other->thread, true);
	case LINK_CPU:
		return same_workers(one->thread, other->thread, false);
	case LINK_SLEEP:
		return same_workers(one->thread, other->thread, false) &&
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

/* A chain that names the code or the rival tells more than a worse one that does not. */
static int rank_of(const struct chain *chain)
{
	const struct link *cause = chain_cause(chain);

	return (cause->resource != NULL) + (cause->place.function != NULL) +
	       (chain->rival.amount > 0);
}

struct blame blame_on(struct worst_chain **chains, const struct chain *chain, double weight)
{
	struct blame blame = { 0, chain->overloaded ? (float)chain->frames : 0,
			       chain_cause(chain)->duration_ns };
	struct worst_chain *worst;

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
