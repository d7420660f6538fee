#include "source/ttrace/activity.h"
#include "source/ttrace/counters.h"

enum { MAX_PROCESSES = 4096, MAX_DEPTH = 8 };

enum {
	KICK_DOKICK = 0,
	KICK_LAST_KICK = 8,
	TRANSFER_SUBMIT = 0,
	QUEUE_INSERTKM = 1,
	QUEUE_COMMAND_COMPLETE = 5,
	QUEUE_UPDATE_DST = 6,
	QUEUE_COMMAND_TYPE = 10,
	MKSYNC_CORE_CLK = 1,
};

enum { COMMAND_TYPE_FLIP = 0 };

struct open_span {
	struct ring_item start; /* without its payload */
	struct span span;
	/* What the items inside it have shown. */
	bool built;
	bool signalled;
	bool ends_scene;
	bool flip;
};

struct process {
	int64_t pid;
	int64_t latest_ns;
	bool in_dump;
	uint32_t read_uid;  /* of the item that was interpreted last */
	uint32_t shown_uid; /* of the item that a dump showed last, if only as a repeat */
	size_t depth;
	struct open_span open[MAX_DEPTH];
	struct tallies tallies;
};

struct activity {
	const struct outlet *outlet;
	struct names *names;
	struct {
		int64_t key;
		struct process *value;
	} * processes;
	struct syncs syncs;
	const struct series *core_clock;
	const struct series *queue_latency;
};

struct activity *activity_new(const struct outlet *outlet, struct names *names)
{
	struct activity *activity = xcalloc(1, sizeof(*activity));

	activity->outlet = outlet;
	activity->names = names;
	return activity;
}

void activity_free(struct activity *activity)
{
	for (ptrdiff_t i = 0; i < hmlen(activity->processes); i++)
		free(activity->processes[i].value);
	hmfree(activity->processes);
	syncs_free(&activity->syncs);
	free(activity);
}

struct owner owner_of_ring(int64_t pid)
{
	return (struct owner){ pid, pid, pid == INTERRUPT_PID ? "interrupt" : NULL };
}

static void emit(struct activity *activity, const struct process *process, enum event_kind kind,
		 struct span span)
{
	struct event event = { .kind = kind,
			       .time_ns = process->latest_ns,
			       .owner = owner_of_ring(process->pid),
			       .span = span };

	outlet_emit(activity->outlet, &event);
}

/* Closes the spans from that depth inwards, at the last item that is known to be inside them. */
static void truncate_from(struct activity *activity, struct process *process, size_t depth)
{
	while (process->depth > depth) {
		struct span span = process->open[--process->depth].span;

		span.truncated = true;
		emit(activity, process, EVENT_SPAN, span);
	}
}

static struct open_span *find_open(struct process *process, uint8_t group, uint8_t class,
				   uint16_t token)
{
	for (struct open_span *open = process->open; open < process->open + process->depth; open++)
		if (open->start.group == group && open->start.class == class &&
		    open->start.token == token)
			return open;
	return NULL;
}

/* The class that ends a span is one above the class that starts it. */
static uint8_t start_class(const struct ring_item *item)
{
	return item->class & ~1;
}

static struct open_span *find_start(struct process *process, const struct ring_item *item)
{
	return find_open(process, item->group, start_class(item), item->token);
}

static struct span span_at(struct activity *activity, const struct process *process,
			   const struct ring_item *item)
{
	const char *suffix = start_class(item) == CLASS_CMD_START	 ? ".command"
			     : start_class(item) == CLASS_CMD_COMP_START ? ".completion"
									 : "";

	return (struct span){ names_label(activity->names, activity->outlet, item, suffix),
			      process->latest_ns };
}

static void advance(struct process *process, const struct entry *entry)
{
	process->latest_ns = MAX(process->latest_ns, entry->time_ns);
}

static void begin_span(struct activity *activity, struct process *process,
		       const struct entry *entry)
{
	struct open_span *same = find_start(process, &entry->item);

	if (!same && process->depth == MAX_DEPTH)
		outlet_loss(activity->outlet, entry->time_ns, 1,
			    "spans nested more than %d deep were cut short", MAX_DEPTH);
	truncate_from(activity, process, same ? (size_t)(same - process->open) : MAX_DEPTH - 1);
	advance(process, entry);
	process->open[process->depth++] =
		(struct open_span){ entry->item, span_at(activity, process, &entry->item) };
}

static struct open_span *open_submission(struct process *process)
{
	struct open_span *kick = find_open(process, GROUP_KICK, CLASS_FUNCTION_ENTER, KICK_DOKICK);

	return kick ? kick
		    : find_open(process, GROUP_TRANSFER, CLASS_FUNCTION_ENTER, TRANSFER_SUBMIT);
}

/* A call that is refused or must be retried returns without having signalled the microkernel. */
static void count_submission(struct activity *activity, struct process *process,
			     const struct open_span *call, const struct entry *entry)
{
	struct tallies *tallies = &process->tallies;

	if (call->start.group == GROUP_KICK) {
		tallies_count(tallies, activity->outlet,
			      call->signalled ? TALLY_KICKS : TALLY_FAILED_KICKS, entry);
		if (call->signalled && call->ends_scene)
			tallies_count(tallies, activity->outlet, TALLY_SCENES, entry);
	} else if (call->signalled) {
		tallies_count(tallies, activity->outlet, TALLY_TRANSFERS, entry);
	}
}

static void end_span(struct activity *activity, struct process *process, const struct entry *entry)
{
	struct open_span *open = find_start(process, &entry->item);
	struct open_span *call = open_submission(process);

	advance(process, entry);
	if (call && entry->item.class == CLASS_CMD_END && entry->item.group == call->start.group)
		call->built = true;
	if (!open) {
		struct span orphan = span_at(activity, process, &entry->item);

		orphan.truncated = true;
		emit(activity, process, EVENT_SPAN, orphan);
		return;
	}
	if (open == call)
		count_submission(activity, process, call, entry);
	truncate_from(activity, process, open - process->open + 1);
	emit(activity, process, EVENT_SPAN, open->span);
	process->depth--;
}

static void link_completion(struct activity *activity, struct span *completion,
			    const struct entry *entry)
{
	struct awaited insert =
		syncs_complete(&activity->syncs, entry, entry->item.token == QUEUE_UPDATE_DST);
	struct sample sample = { .begin_ns = TIME_UNKNOWN, .count = 1 };

	if (!insert.flow || completion->flow_in)
		return;
	completion->flow_in = insert.flow;
	if (!activity->queue_latency)
		activity->queue_latency =
			outlet_series(activity->outlet, ttrace_counters[COUNTER_QUEUE_LATENCY]);
	sample.series = activity->queue_latency;
	sample.value = sample.minimum = sample.maximum =
		MAX(entry->time_ns - insert.inserted_ns, 0);
	outlet_sample(activity->outlet, entry->time_ns, sample);
}

static bool carries_u32(const struct ring_item *item)
{
	return item->type == TYPE_U32 && item->payload.size == 4;
}

static void read_queue_item(struct activity *activity, struct process *process,
			    const struct entry *entry)
{
	struct open_span *insert = find_open(process, GROUP_QUEUE, CLASS_CMD_START, QUEUE_INSERTKM);
	struct open_span *completion =
		find_open(process, GROUP_QUEUE, CLASS_CMD_COMP_START, QUEUE_COMMAND_COMPLETE);
	const struct ring_item *item = &entry->item;

	if (item->token == QUEUE_COMMAND_TYPE && carries_u32(item) &&
	    load_u32(item->payload.data) == COMMAND_TYPE_FLIP) {
		tallies_count(&process->tallies, activity->outlet, TALLY_FLIPS, entry);
		if (insert)
			insert->flip = true;
	} else if (item->type == TYPE_SYNC && completion) {
		link_completion(activity, &completion->span, entry);
	} else if (item->type == TYPE_SYNC && insert) {
		if (!insert->span.flow_out)
			insert->span.flow_out = outlet_new_id(activity->outlet);
		syncs_insert(&activity->syncs, activity->outlet, entry, insert->flip,
			     insert->span.flow_out);
	}
}

static void read_core_clock(struct activity *activity, const struct entry *entry)
{
	if (!activity->core_clock)
		activity->core_clock =
			outlet_series(activity->outlet, ttrace_counters[COUNTER_CORE_CLOCK]);
	outlet_sample(activity->outlet, entry->time_ns,
		      (struct sample){ activity->core_clock, TIME_UNKNOWN,
				       load_u32(entry->item.payload.data) });
}

static void read_argument(struct activity *activity, struct process *process,
			  const struct entry *entry)
{
	struct open_span *call = open_submission(process);
	const struct ring_item *item = &entry->item;

	advance(process, entry);
	if (call) {
		call->signalled |= item->group == GROUP_MKSYNC && call->built;
		call->ends_scene |= item->group == GROUP_KICK && item->token == KICK_LAST_KICK;
	}
	if (item->group == GROUP_MKSYNC && item->token == MKSYNC_CORE_CLK && carries_u32(item))
		read_core_clock(activity, entry);
	if (item->type == TYPE_SYNC)
		syncs_sample(&activity->syncs, activity->outlet, entry);
	if (item->group == GROUP_QUEUE)
		read_queue_item(activity, process, entry);
	if (!process->depth && outlet_wants(activity->outlet, EVENT_INSTANT))
		emit(activity, process, EVENT_INSTANT, span_at(activity, process, item));
}

static void restart_process(struct process *process, int64_t time_ns)
{
	process->latest_ns = time_ns;
	tallies_begin(&process->tallies, time_ns);
}

static struct process *process_of(struct activity *activity, const struct entry *entry)
{
	struct process *process = hmget(activity->processes, entry->pid);

	if (process)
		return process;
	if (hmlen(activity->processes) == MAX_PROCESSES) {
		outlet_loss(activity->outlet, entry->time_ns, 1,
			    "items of processes past the limit of %d were left out", MAX_PROCESSES);
		return NULL;
	}
	process = xcalloc(1, sizeof(*process));
	process->pid = entry->pid;
	restart_process(process, entry->time_ns);
	hmput(activity->processes, entry->pid, process);
	return process;
}

void activity_add(struct activity *activity, const struct entry *entry)
{
	struct process *process = process_of(activity, entry);
	bool follows;

	if (!process)
		return;
	/*
	 * A later dump may fill a hole in an earlier one, between items that were handled long ago.
	 */
	follows = !entry->starts_run && process->shown_uid == process->read_uid;
	process->in_dump = true;
	process->shown_uid = entry->item.uid;
	if (entry->repeat)
		return;
	process->read_uid = entry->item.uid;
	if (!follows) {
		truncate_from(activity, process, 0);
		tallies_emit(&process->tallies, activity->outlet, process->latest_ns);
		restart_process(process, entry->time_ns);
	}
	switch (entry->item.class) {
	case CLASS_FUNCTION_ENTER:
	case CLASS_CMD_START:
	case CLASS_CMD_COMP_START:
		begin_span(activity, process, entry);
		break;
	case CLASS_FUNCTION_EXIT:
	case CLASS_CMD_END:
	case CLASS_CMD_COMP_END:
		end_span(activity, process, entry);
		break;
	default:
		read_argument(activity, process, entry);
	}
}

void activity_end_dump(struct activity *activity, int64_t time_ns)
{
	for (ptrdiff_t i = 0; i < hmlen(activity->processes); i++) {
		struct process *process = activity->processes[i].value;
		bool current = process->in_dump && process->shown_uid == process->read_uid;

		tallies_emit(&process->tallies, activity->outlet,
			     current ? time_ns : process->latest_ns);
		process->in_dump = false;
	}
}

void activity_break(struct activity *activity)
{
	for (ptrdiff_t i = 0; i < hmlen(activity->processes); i++)
		truncate_from(activity, activity->processes[i].value, 0);
	syncs_forget_inserts(&activity->syncs);
}
