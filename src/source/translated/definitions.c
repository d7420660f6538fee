#include <inttypes.h>
#include <stdio.h>

#include "source/translated/definitions.h"

enum { MAX_TRACK_DEPTH = 32 };

static void add_track(struct definitions *definitions, const uint64_t *numbers)
{
	struct defined_track track = { {
		{ numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5] },
		numbers[6],
		numbers[7],
		numbers[8],
		numbers[9],
		numbers[10],
		real_of_bits(numbers[11]) ?: 1,
	} };

	arrput(definitions->tracks, track);
}

static void add_kind(struct definitions *definitions, const struct entry *entry)
{
	struct defined_kind kind = { defined_text(definitions, entry->numbers[0]).data,
				     defined_text(definitions, entry->numbers[1]).data,
				     defined_text(definitions, entry->numbers[2]) };
	struct cursor names = { entry->bytes };

	while (names.rest.size && kind.field_count < TRANSLATED_MAX_FIELDS)
		kind.fields[kind.field_count++] = defined_text(definitions, cursor_varint(&names));
	arrput(definitions->kinds, kind);
}

static void add_stack(struct definitions *definitions, const uint64_t *numbers,
		      const struct outlet *outlet)
{
	const struct function *function =
		outlet_function(outlet, defined_text(definitions, numbers[1]),
				defined_text(definitions, numbers[2]), numbers[3]);
	const struct stack *caller = defined_stack(definitions, numbers[0]);

	arrput(definitions->stacks, function ? outlet_stack(outlet, caller, function) : NULL);
}

static bool add(struct definitions *definitions, const struct entry *entry,
		const struct outlet *outlet)
{
	const uint64_t *numbers = entry->numbers;

	switch (entry->type) {
	case ENTRY_NAME:
		arrput(definitions->names, text_of(outlet_intern(outlet, entry->bytes)));
		return arrlen(definitions->names) <= TRANSLATED_MAX_NAMES;
	case ENTRY_TRACK:
		add_track(definitions, numbers);
		return arrlen(definitions->tracks) <= TRANSLATED_MAX_TRACKS;
	case ENTRY_KIND:
		add_kind(definitions, entry);
		return arrlen(definitions->kinds) <= TRANSLATED_MAX_KINDS;
	case ENTRY_STACK:
		add_stack(definitions, numbers, outlet);
		return arrlen(definitions->stacks) <= TRANSLATED_MAX_STACKS;
	case ENTRY_TALLY:
		arrput(definitions->tallies,
		       ((struct event_tally){ defined_text(definitions, numbers[0]).data,
					      numbers[1], numbers[2] }));
		return arrlen(definitions->tallies) <= (ptrdiff_t)2 * TRANSLATED_MAX_NAMES;
	case ENTRY_DEVICES:
		definitions->devices = entry->bytes;
		return true;
	default:
		return false;
	}
}

static int64_t process_of(const struct definitions *definitions, const struct defined_track *track)
{
	for (int depth = 0; track && depth < MAX_TRACK_DEPTH; depth++) {
		if (track->definition.identity.pid >= 0)
			return track->definition.identity.pid;
		track = defined_track(definitions, track->definition.identity.parent);
	}
	return PID_UNKNOWN;
}

/* Everywhere else a thread's id is enough, but a program may number its own threads from 0. */
static bool claim_thread(struct definitions *definitions, struct owner thread)
{
	struct owner known = defined_thread(definitions, thread.tid);

	if (thread.pid == PID_UNKNOWN)
		thread.pid = known.pid;
	if (known.pid != PID_UNKNOWN && known.pid != thread.pid)
		return false;
	thread.name = thread.name ?: known.name;
	hmput(definitions->threads, thread.tid, thread);
	return true;
}

/* Some writers give a whole command line, with the program's folder. */
static struct text program_in(struct text name)
{
	struct text word;

	if (!text_starts(name, "/") || !text_take_word(&name, &word))
		return name;
	return text_between((const char *)memrchr(word.data, '/', word.size) + 1, text_end(word));
}

static void place_track(struct definitions *definitions, struct defined_track *track,
			const struct outlet *outlet)
{
	const struct track_identity *identity = &track->definition.identity;
	const char *name = defined_name(definitions, identity->name);
	int64_t pid = process_of(definitions, track);
	struct owner thread = { pid, identity->tid, name };
	char numbered[32];

	track->owner = (struct owner){ pid, pid };
	track->row = name ?: "";
	if (identity->type == TRACK_OF_PROCESS) {
		track->row = "";
		if (name)
			timeline_name_process(outlet->timeline, pid,
					      outlet_intern(outlet, program_in(text_of(name))));
	} else if (identity->type == TRACK_OF_THREAD && thread.tid >= 0) {
		if (claim_thread(definitions, thread)) {
			track->owner = thread;
			track->row = NULL;
		} else if (!name) {
			snprintf(numbered, sizeof(numbered), "thread %" PRId64, thread.tid);
			track->row = outlet_intern(outlet, text_of(numbered));
		}
	}
}

bool definitions_load(struct definitions *definitions, struct text layout,
		      const struct outlet *outlet)
{
	struct cursor entries = { layout };

	for (struct entry entry; entries.rest.size;)
		if (!entry_take(&entries, &entry) || !add(definitions, &entry, outlet))
			return false;
	array_each(track, definitions->tracks)
		place_track(definitions, track, outlet);
	/* One track may have a thread's name, and another its process. */
	array_each(track, definitions->tracks)
		if (!track->row)
			track->owner = defined_thread(definitions, track->owner.tid);
	/* Whose a kernel's event is cannot be said of an id that two processes had. */
	array_each(track, definitions->tracks)
		if (track->row && track->definition.identity.type == TRACK_OF_THREAD)
			(void)hmdel(definitions->threads, track->definition.identity.tid);
	return true;
}

void definitions_free(struct definitions *definitions)
{
	arrfree(definitions->names);
	arrfree(definitions->tracks);
	arrfree(definitions->kinds);
	arrfree(definitions->stacks);
	arrfree(definitions->tallies);
	hmfree(definitions->threads);
}

struct owner defined_owner(const struct definitions *definitions, uint64_t track)
{
	return defined_track(definitions, track) ? defined_track(definitions, track)->owner
						 : NO_OWNER;
}

struct owner defined_thread(struct definitions *definitions, int64_t tid)
{
	ptrdiff_t index = hmlen(definitions->threads) ? hmgeti(definitions->threads, tid) : -1;

	return index < 0 ? (struct owner){ PID_UNKNOWN, tid } : definitions->threads[index].value;
}
