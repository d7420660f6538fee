#include <inttypes.h>
#include <stdio.h>

#include "pipeline/alignment.h"
#include "pipeline/merge.h"
#include "pipeline/sources.h"

/* A trace's last packet may hold events of this much later. */
#define AFTERMATH_NS (50 * NS_PER_MS)

enum { MAX_EARLY_REMARKS = 1024 };

struct merge_input {
	struct input *input;
	struct importer *importer;
	enum { INPUT_EMPTY, INPUT_READY, INPUT_ENDED } state;
	struct packet head;
	bool exhausted; /* the importer is, and only the input's damage was left to tell */
	bool enclosed;	/* in another input, and so the merge's to close */
	bool accompanies;
	struct aligned_input alignment;
	struct packet *early; /* remarks that came before `head`, and wait for its place */
	bool begun;	      /* a packet with a time has been passed on */
	uint64_t left_out;    /* of a companion's packets */
};

struct merge {
	const struct context *context;
	struct merge_input *inputs;
	/* The input that companions join, and its time so far. */
	struct merge_input *host;
	int64_t host_begin_ns;
	int64_t host_end_ns;
	char note[320];
	size_t file_count;
	bool planned;
	int64_t joint_end_ns; /* the latest time of the inputs that were lined up */
	struct arena arena;
};

struct merge *merge_new(const struct context *context)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->context = context;
	return merge;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	array_each(entry, merge->inputs) {
		/* An enclosure of an enclosure is not read, but is open. */
		if (entry->enclosed)
			input_close(entry->importer->enclosure);
		entry->importer->close(entry->importer);
		if (entry->enclosed)
			input_close(entry->input);
		arrfree(entry->early);
		aligned_input_free(&entry->alignment);
	}
	arena_free(&merge->arena);
	arrfree(merge->inputs);
	free(merge);
}

static int add(struct merge *merge, struct input *input, const struct source *source, bool enclosed,
	       struct error *error)
{
	struct merge_input entry = { input, source->import(merge->context, input, error),
				     .enclosed = enclosed };

	if (!entry.importer)
		return -1;
	merge->file_count += !enclosed;
	entry.alignment =
		(struct aligned_input){ input_name(input), source, &entry.importer->provenance,
					merge->file_count - 1 };
	arrput(merge->inputs, entry);
	return 0;
}

int merge_add(struct merge *merge, struct input *input, const struct source *source,
	      struct error *error)
{
	struct input *enclosure;
	struct error why;

	if (add(merge, input, source, false, error) < 0)
		return -1;
	enclosure = arrlast(merge->inputs).importer->enclosure;
	source = enclosure ? source_for_input(enclosure, &why) : NULL;
	if (enclosure && (!source || add(merge, enclosure, source, true, &why) < 0)) {
		arrput(arrlast(merge->inputs).early,
		       packet_note(NULL, arena_printf(&merge->arena, "a part was left out of %s",
						      why.text)));
		input_close(enclosure);
	}
	return 0;
}

static int refill(struct merge *merge, struct merge_input *entry, struct error *error)
{
	int result =
		entry->exhausted ? 0 : entry->importer->next(entry->importer, &entry->head, error);

	if (!result && !entry->exhausted && input_damage(entry->input)) {
		entry->head = packet_loss(NULL, TIME_UNKNOWN, 0, input_damage(entry->input));
		entry->exhausted = true;
		result = 1;
	}
	if (result > 0)
		alignment_apply(&entry->alignment, &entry->head, &merge->arena);
	entry->state = result > 0 ? INPUT_READY : INPUT_ENDED;
	return result ? result : input_check(entry->input, error);
}

/* A loss with no stream has no timebase to compare, so it always goes first. */
static bool comes_before(const struct packet *packet, const struct packet *best)
{
	if (!best->stream || best->time_ns == TIME_UNKNOWN)
		return false;
	if (!packet->stream)
		return true;
	return streams_share_timeline(packet->stream, best->stream) &&
	       (packet->time_ns == TIME_UNKNOWN ||
		packet_timeline_time(packet) < packet_timeline_time(best));
}

static bool has_time(const struct packet *packet)
{
	return packet->stream && packet->time_ns != TIME_UNKNOWN;
}

static int read_to_first_time(struct merge *merge, struct merge_input *entry, struct error *error)
{
	while (entry->state == INPUT_READY && !has_time(&entry->head) &&
	       arrlen(entry->early) < MAX_EARLY_REMARKS) {
		struct packet remark = entry->head;

		remark.data = text_of(arena_text(&merge->arena, remark.data));
		arrput(entry->early, remark);
		if (refill(merge, entry, error) < 0)
			return -1;
	}
	if (entry->state == INPUT_ENDED && arrlen(entry->early)) {
		entry->head = arrpop(entry->early);
		entry->state = INPUT_READY;
		entry->exhausted = true;
	}
	if (entry->state == INPUT_READY && has_time(&entry->head))
		entry->alignment.first = entry->head;
	return 0;
}

static int plan(struct merge *merge, struct error *error)
{
	struct aligned_input **inputs = NULL;
	int result;

	/* One input alone may be a live pipe, which must not be waited for. */
	array_each(entry, merge->inputs)
		if (arrlen(merge->inputs) > 1 && read_to_first_time(merge, entry, error) < 0)
			return -1;
	array_each(entry, merge->inputs)
		arrput(inputs, &entry->alignment);
	result = alignment_plan(inputs, merge->context, &merge->arena, error);
	arrfree(inputs);
	array_each(entry, merge->inputs)
		if (entry->state == INPUT_READY)
			alignment_apply(&entry->alignment, &entry->head, &merge->arena);
	merge->planned = true;
	return result;
}

/* A guest that begins after the others have ended is of another run, unless that is ruled out. */
static void check_overlap(struct merge *merge, struct merge_input *entry)
{
	struct aligned_input *alignment = &entry->alignment;
	bool overlaps;

	if (alignment->role == ROLE_APART || !has_time(&entry->head))
		return;
	overlaps = entry->begun || alignment->role == ROLE_HOST || alignment->for_certain ||
		   packet_timeline_time(&entry->head) <= merge->joint_end_ns + AFTERMATH_NS;
	array_each(other, merge->inputs)
		overlaps |= other->alignment.role == ROLE_HOST && other->state != INPUT_ENDED;
	entry->begun = true;
	if (overlaps) {
		merge->joint_end_ns = packet_timeline_time(&entry->head);
		return;
	}
	alignment->role = ROLE_APART;
	alignment->note = alignment->doubt;
	entry->head = alignment->first;
}

static bool tell_of_alignment(struct merge *merge, struct packet *packet, size_t *input)
{
	array_each(entry, merge->inputs) {
		if (!entry->alignment.note)
			continue;
		*packet = packet_note(NULL, entry->alignment.note);
		*input = entry->alignment.file;
		entry->alignment.note = NULL;
		return true;
	}
	return false;
}

static bool can_host(const struct merge_input *entry)
{
	return has_time(&entry->head) &&
	       clock_counts_from_boot(stream_timeline_clock(entry->head.stream));
}

/* Whether it is the host of companions, or lined up with that. */
static bool is_hosting(const struct merge *merge, const struct merge_input *entry)
{
	return merge->host && can_host(entry) &&
	       (entry == merge->host ||
		(entry->alignment.role != ROLE_APART && merge->host->alignment.role != ROLE_APART));
}

/* The next of all inputs but companions, or NULL. */
static struct merge_input *earliest(struct merge *merge)
{
	struct merge_input *best = NULL;

	array_each(entry, merge->inputs)
		if (entry->state == INPUT_READY && !stream_is_companion(entry->head.stream) &&
		    (!best || comes_before(&entry->head, &best->head)))
			best = entry;
	return best;
}

/* A companion whose packet is due before `other`'s, or NULL. */
static struct merge_input *due_companion(struct merge *merge, const struct merge_input *other)
{
	array_each(entry, merge->inputs)
		if (entry->state == INPUT_READY && stream_is_companion(entry->head.stream) &&
		    (!other || (is_hosting(merge, other) &&
				entry->head.time_ns < packet_timeline_time(&other->head))))
			return entry;
	return NULL;
}

/* Returns whether the companion's packet is to be passed on. */
static bool admit(struct merge *merge, struct merge_input *entry)
{
	struct packet *head = &entry->head;

	if (!merge->host)
		return true;
	if (head->data.size && head->time_ns >= merge->host_begin_ns &&
	    head->time_ns <= merge->host_end_ns + AFTERMATH_NS)
		return true;
	entry->left_out += head->data.size != 0;
	return false;
}

static bool tell_of_companion(struct merge *merge, struct packet *packet, size_t *input)
{
	array_each(entry, merge->inputs) {
		if (!entry->accompanies || !merge->host)
			continue;
		snprintf(merge->note, sizeof(merge->note),
			 "the log was taken to be of the same boot as %.100s, and on its clock, "
			 "which it "
			 "may be a little off; %" PRIu64
			 " of its faults lie outside that time, and "
			 "were left out",
			 input_name(merge->host->input), entry->left_out);
		entry->accompanies = false;
		*packet = packet_note(NULL, merge->note);
		*input = entry->alignment.file;
		return true;
	}
	return false;
}

int merge_next(struct merge *merge, struct packet *packet, size_t *input, struct error *error)
{
	struct merge_input *best, *companion;

	do {
		array_each(entry, merge->inputs)
			if (entry->state == INPUT_EMPTY && refill(merge, entry, error) < 0)
				return -1;
		if (!merge->planned && plan(merge, error) < 0)
			return -1;
		best = earliest(merge);
		if (best)
			check_overlap(merge, best);
		if (best && !merge->host && can_host(best)) {
			merge->host = best;
			merge->host_begin_ns = packet_timeline_time(&best->head);
		}
		if (best && is_hosting(merge, best))
			merge->host_end_ns =
				MAX(merge->host_end_ns, packet_timeline_time(&best->head));
		companion = due_companion(merge, best);
		best = companion ?: best;
		if (!best)
			return tell_of_alignment(merge, packet, input) ||
			       tell_of_companion(merge, packet, input);
		if (arrlen(best->early)) {
			*packet = best->early[0];
			arrdel(best->early, 0);
			alignment_apply(&best->alignment, packet, &merge->arena);
			break;
		}
		*packet = best->head;
		best->state = INPUT_EMPTY;
		best->accompanies |= companion && companion != merge->host;
	} while (companion && !admit(merge, companion));
	*input = best->alignment.file;
	return 1;
}
