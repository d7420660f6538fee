#include "analysis/causes/verdict.h"

/* With less of the time than this, the heaviest preemptor is only one of a crowd. */
#define LEADING_SHARE 0.7
/* What is new counts before a burst that has done no harm before, unless it is this much less. */
#define NEW_SHARE 0.25

static const struct share *usual_share(const struct step *step, const struct share *share)
{
	return step->usual ? shares_find(&step->usual->shares, &share->link) : NULL;
}

static int64_t usual_ns(const struct step *step, const struct share *share)
{
	const struct share *usual = usual_share(step, share);

	return usual ? (int64_t)(usual->link.duration_ns * step->frames) : 0;
}

static int64_t excess_ns(const struct step *step, const struct share *share)
{
	return MAX(share->link.duration_ns - usual_ns(step, share), 0);
}

static struct verdict verdict_on_party(const struct step *step, const struct link *party)
{
	int64_t duration_ns = 0, all_usual_ns = 0, most_ns = 0;
	struct verdict verdict = { *party };

	array_each(share, step->shares.list) {
		if (!same_party(&share->link, party))
			continue;
		duration_ns += share->link.duration_ns;
		all_usual_ns += usual_ns(step, share);
		verdict.excess_ns += excess_ns(step, share);
		if (excess_ns(step, share) > most_ns) {
			verdict.link = share->link;
			most_ns = excess_ns(step, share);
		}
	}
	verdict.link.duration_ns = duration_ns;
	if (step->usual && (!step->usual->brief || all_usual_ns < duration_ns / 10))
		verdict.link.usual_ns = all_usual_ns;
	return verdict;
}

static enum link_kind heaviest(const int64_t *by_kind_ns)
{
	enum link_kind kind = LINK_UNKNOWN;

	for (enum link_kind other = 0; other < LINK_KINDS; other++)
		if (by_kind_ns[other] > by_kind_ns[kind])
			kind = other;
	return kind;
}

/* The kind comes first, so that a load is found although many threads make it up. */
struct verdict verdict_on(const struct step *step, enum link_kind except)
{
	int64_t excesses_ns[LINK_KINDS] = { 0 }, news_ns[LINK_KINDS] = { 0 };
	struct verdict best = { link_of(LINK_UNKNOWN, step->thread) };
	enum link_kind kind;

	array_each(share, step->shares.list) {
		const struct share *usual = usual_share(step, share);
		int64_t ns = share->link.kind == except ? 0 : excess_ns(step, share);

		excesses_ns[share->link.kind] += ns;
		news_ns[share->link.kind] += MAX(ns - (usual ? usual->burst_ns : 0), 0);
	}
	kind = heaviest(news_ns);
	if (news_ns[kind] <= NEW_SHARE * excesses_ns[heaviest(excesses_ns)])
		kind = heaviest(excesses_ns);
	array_each(share, step->shares.list) {
		struct verdict verdict = share->link.kind == kind && kind != except
						 ? verdict_on_party(step, &share->link)
						 : (struct verdict){ 0 };

		if (verdict.excess_ns > best.excess_ns)
			best = verdict;
	}
	best.kind_excess_ns = excesses_ns[kind];
	if (kind == LINK_PREEMPTED && best.excess_ns < LEADING_SHARE * best.kind_excess_ns) {
		best.link.in_crowd = true;
		best.link.duration_ns = shares_total(&step->shares, kind);
		if (best.link.usual_ns != TIME_UNKNOWN)
			best.link.usual_ns = best.link.duration_ns - best.kind_excess_ns;
	}
	return best;
}

static int earliest_first(const void *left, const void *right)
{
	return ORDER(((const struct stretch *)left)->time.begin_ns,
		     ((const struct stretch *)right)->time.begin_ns);
}

struct stretch *verdict_stretches(const struct step *step, const struct link *party)
{
	struct stretch *stretches = NULL;

	array_each(share, step->shares.list)
		if (same_party(&share->link, party) && excess_ns(step, share))
			array_each(stretch, share->stretches)
				arrput(stretches, *stretch);
	array_sort(stretches, earliest_first);
	return stretches;
}
