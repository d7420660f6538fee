#include "analysis/causes/shares.h"

/* Past this, a share joins one of its kind. */
enum { MAX_SHARES = 256 };

static struct text stem_of(const char *name)
{
	struct text stem = text_of(name);

	while (stem.size && is_digit(stem.data[stem.size - 1]))
		stem.size--;
	return stem;
}

bool same_stem(const char *a, const char *b)
{
	return a && b && (a == b || text_same(stem_of(a), stem_of(b)));
}

bool is_pooled(const struct past *thread, struct owner waiter)
{
	const char *name = thread->identity.name;

	if (name == waiter.name || !name)
		return name && past_is_short_lived(thread);
	return true;
}

bool same_party(const struct link *a, const struct link *b)
{
	if (a->kind != b->kind)
		return false;
	switch (a->kind) {
	case LINK_WAIT:
		return a->pooled == b->pooled &&
		       (a->pooled ? same_stem(a->thread.name, b->thread.name)
				  : a->thread.tid == b->thread.tid);
	case LINK_PREEMPTED:
		/* Eight workers of one name are one load. */
		return a->thread.name ? a->thread.name == b->thread.name
				      : a->thread.tid == b->thread.tid;
	case LINK_INTERRUPT:
	case LINK_ENGINE:
	case LINK_DEVICE:
		return a->resource == b->resource;
	case LINK_SLEEP:
	case LINK_UNKNOWN:
		return a->doubt == b->doubt && a->stack == b->stack;
	default:
		return true;
	}
}

static struct share *find(const struct shares *shares, const struct link *link)
{
	array_each(share, shares->list)
		if (same_party(&share->link, link) && share->link.stack == link->stack &&
		    share->link.doubt == link->doubt && share->link.resource == link->resource)
			return share;
	return NULL;
}

const struct share *shares_find(const struct shares *shares, const struct link *link)
{
	return find(shares, link);
}

static struct share *share_for(struct shares *shares, const struct link *link)
{
	struct share *found = find(shares, link);
	struct share added;

	if (found)
		return found;
	added = (struct share){ *link };
	if (arrlen(shares->list) >= MAX_SHARES) {
		array_each(share, shares->list)
			if (same_party(&share->link, link))
				return share;
		added.link = link_of(LINK_UNKNOWN, NO_OWNER);
		added.link.doubt = DOUBT_TOO_MANY;
		found = find(shares, &added.link);
		if (found)
			return found;
	}
	added.link.duration_ns = 0;
	arrput(shares->list, added);
	return &arrlast(shares->list);
}

void shares_add(struct shares *shares, const struct link *link, struct range range, int64_t ns)
{
	struct share *share;

	if (ns <= 0)
		return;
	share = share_for(shares, link);
	share->link.duration_ns += ns;
	share->link.has_namesakes |= share->link.thread.tid != link->thread.tid;
	if (2 * ns > share->link.duration_ns) {
		share->link.thread = link->thread;
		share->link.cpu = link->cpu;
	}
	arrput(share->stretches, ((struct stretch){ range, link->thread.tid }));
}

int64_t shares_total(const struct shares *shares, enum link_kind kind)
{
	int64_t total_ns = 0;

	array_each(share, shares->list)
		total_ns += share->link.kind == kind ? share->link.duration_ns : 0;
	return total_ns;
}

void shares_free(struct shares *shares)
{
	array_each(share, shares->list)
		arrfree(share->stretches);
	arrfree(shares->list);
}
