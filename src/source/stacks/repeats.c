#include "source/stacks/repeats.h"

#define MAX_CALLCHAINS_SIZE (256 * KIB)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* One that loses its slot is just looked up again. */
enum { SLOT_BITS = 9 };

void repeats_free(struct repeats *repeats)
{
	free(repeats->slots);
	buffer_free(&repeats->callchains);
}

void repeats_forget(struct repeats *repeats)
{
	repeats->era++;
	repeats->callchains.size = 0;
}

static struct repeat *slot_of(struct repeats *repeats, const struct sample_key *key,
			      struct text callchain)
{
	uint64_t hash = (uintptr_t)key->process ^ key->address ^ key->link;

	if (!repeats->slots) {
		repeats->slots = xcalloc(1 << SLOT_BITS, sizeof(*repeats->slots));
		repeats_forget(repeats);
	}
	for (size_t at = 0; at + sizeof(uint64_t) <= callchain.size; at += sizeof(uint64_t))
		hash = hash * GOLDEN_RATIO + load_u64(callchain.data + at);
	return &repeats->slots[hash * GOLDEN_RATIO >> (64 - SLOT_BITS)];
}

static bool same_key(const struct sample_key *a, const struct sample_key *b)
{
	return a->process == b->process && a->address == b->address && a->link == b->link &&
	       a->abi == b->abi && a->misc == b->misc;
}

struct repeat *repeats_find(struct repeats *repeats, const struct process *process,
			    const struct perf_record *sample)
{
	struct sample_key key = { process, sample->sample.address, sample->sample.link,
				  sample->sample.abi, sample->misc };
	struct text callchain = sample->sample.callchain;
	struct repeat *slot = slot_of(repeats, &key, callchain);
	struct text known = text_after(buffer_text(&repeats->callchains), slot->callchain_at);

	if (slot->era == repeats->era && same_key(&slot->key, &key) &&
	    text_same(text_head(known, slot->callchain_size), callchain))
		return slot;
	if (repeats->callchains.size > MAX_CALLCHAINS_SIZE)
		repeats_forget(repeats);
	*slot = (struct repeat){ key, repeats->era, repeats->callchains.size, callchain.size };
	buffer_put_text(&repeats->callchains, callchain);
	return slot;
}
