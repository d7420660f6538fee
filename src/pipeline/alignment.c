#include <inttypes.h>

#include "dialect/description.h"
#include "pipeline/alignment.h"
#include "pipeline/sources.h"

/* Setting the wall clock moves a boot's epoch, but seldom by more, and no reboot is so quick. */
#define SAME_BOOT_NS (2 * NS_PER_S)
/* Files that start so close together may be of one run. */
#define NEAR_NS (30 * NS_PER_S)

/* Three names for the scheduler's clock. */
static bool is_sched_clock(const char *clock)
{
	return word_index("local global perf", clock) >= 0;
}

static bool is_posix_clock(const char *clock)
{
	return word_index(CLOCK_NAME_MONO " " CLOCK_NAME_BOOT " mono_raw", clock) >= 0;
}

bool clock_counts_from_boot(const char *clock)
{
	return is_sched_clock(clock) || is_posix_clock(clock) || strcmp(clock, "trace") == 0;
}

static const char *clock_of(const struct aligned_input *input)
{
	return stream_timeline_clock(input->first.stream);
}

static int64_t start_of(const struct aligned_input *input)
{
	return time_clamp(packet_timeline_time(&input->first));
}

/* What the input's own clock read when that one read 0; TIME_UNKNOWN if the input does not say. */
static int64_t zero_of(const struct aligned_input *input, const char *clock)
{
	const struct provenance *provenance = input->provenance;

	if ((is_sched_clock(clock) && is_sched_clock(clock_of(input))) ||
	    (strcmp(clock, clock_of(input)) == 0 &&
	     (is_posix_clock(clock) || strcmp(clock, CLOCK_NAME_REAL) == 0)))
		return 0;
	if (strcmp(clock, CLOCK_NAME_REAL) == 0 && provenance->epoch_ns)
		return -provenance->epoch_ns;
	for (size_t i = 0; i < ARRAY_SIZE(provenance->clocks); i++)
		if (same_string(provenance->clocks[i].name, clock))
			return provenance->clocks[i].zero_ns;
	return TIME_UNKNOWN;
}

/* What to add to the guest's times, by a clock that both files know; or TIME_UNKNOWN. */
static int64_t offset_by(const char *clock, const struct aligned_input *host,
			 const struct aligned_input *guest)
{
	int64_t host_ns = zero_of(host, clock), guest_ns = zero_of(guest, clock);

	return host_ns == TIME_UNKNOWN || guest_ns == TIME_UNKNOWN ? TIME_UNKNOWN
								   : host_ns - guest_ns;
}

/* Two of these would tell of the same frames and tasks twice. */
static bool traces_kernel(const struct aligned_input *input)
{
	return input->source == &capture_source || input->source == &ftrace_source ||
	       input->source == &perfetto_source;
}

static bool may_be_one_run(const struct aligned_input *host, const struct aligned_input *guest)
{
	const char *here = host->provenance->host, *there = guest->provenance->host;

	return host->source != guest->source && !traces_kernel(guest) &&
	       !(here && there && strcmp(here, there) != 0);
}

static int64_t offset_by_own_clocks(const struct aligned_input *host,
				    const struct aligned_input *guest)
{
	int64_t offset_ns = offset_by(clock_of(guest), host, guest);

	return offset_ns != TIME_UNKNOWN ? offset_ns : offset_by(clock_of(host), host, guest);
}

static void consider(const struct aligned_input *host, struct aligned_input *guest,
		     struct arena *arena)
{
	int64_t by_wall_ns = offset_by(CLOCK_NAME_REAL, host, guest);
	int64_t own_ns = offset_by_own_clocks(host, guest);
	int64_t offset_ns = own_ns != TIME_UNKNOWN ? own_ns : by_wall_ns;

	if (!may_be_one_run(host, guest))
		return;
	if (offset_ns == TIME_UNKNOWN) {
		if (llabs(start_of(guest) - start_of(host)) < NEAR_NS)
			guest->note =
				arena_printf(arena,
					     "%s and %s have times that are close, but do not say "
					     "that they have "
					     "one clock; if they do, --align clocks lines them up",
					     host->name, guest->name);
		return;
	}
	if (by_wall_ns != TIME_UNKNOWN && llabs(by_wall_ns / 2 - offset_ns / 2) > SAME_BOOT_NS / 2)
		return;
	guest->doubt = arena_printf(arena,
				    "%s and %s do not seem to be of one time, so they were kept "
				    "apart; --align clocks lines them up",
				    host->name, guest->name);
	/* Where the host ends shows only later, in the merge. */
	if (MAX(time_clamp(guest->provenance->end_ns), start_of(guest)) - start_of(host) <
	    -offset_ns) {
		guest->note = guest->doubt;
		return;
	}
	guest->role = ROLE_GUEST;
	guest->offset_ns = offset_ns;
	if (by_wall_ns == TIME_UNKNOWN)
		guest->note = arena_printf(arena,
					   "%s was lined up with %s, as they have one clock and "
					   "overlap; if they are of two boots, use --align none",
					   guest->name, host->name);
}

static size_t rank_of(const struct aligned_input *input)
{
	size_t rank = 0;

	while (source_at(rank) != input->source)
		rank++;
	return traces_kernel(input) ? 0 : rank;
}

/* A kernel trace, if there is one: where two files tell of the scheduler, the host is believed. */
static struct aligned_input *choose_host(struct aligned_input **inputs)
{
	struct aligned_input *host = NULL;

	array_each(input, inputs)
		if ((*input)->first.stream && !stream_is_companion((*input)->first.stream) &&
		    (!host || rank_of(*input) < rank_of(host)))
			host = *input;
	return host;
}

static const struct file_offset *offset_for(const struct context *context, const char *name)
{
	array_each(offset, context->offsets)
		if (text_is(offset->file, name))
			return offset;
	return NULL;
}

static int64_t given_offset(const struct context *context, const struct aligned_input *input)
{
	return offset_for(context, input->name) ? offset_for(context, input->name)->ns : 0;
}

static void join(struct aligned_input *guest, int64_t offset_ns)
{
	guest->role = ROLE_GUEST;
	guest->for_certain = true;
	guest->offset_ns = offset_ns;
}

static void obey(const struct context *context, const struct aligned_input *host,
		 struct aligned_input *guest)
{
	int64_t offset_ns = context->align == ALIGN_STARTS ? start_of(host) - start_of(guest)
							   : offset_by_own_clocks(host, guest);

	join(guest, (offset_ns == TIME_UNKNOWN ? 0 : offset_ns) + given_offset(context, guest) -
			    given_offset(context, host));
}

/* A companion finds its own place, unless it is to be moved. */
static void place(const struct context *context, const struct aligned_input *host,
		  struct aligned_input *guest, struct arena *arena)
{
	const struct stream *stream = guest->first.stream, *hosts = host->first.stream;
	bool moved = context->align == ALIGN_STARTS || offset_for(context, guest->name) ||
		     offset_for(context, host->name);
	bool placed = stream_is_companion(stream) || streams_share_timeline(stream, hosts);

	/* A file with nothing but its enclosure has no time of its own. */
	if (guest->file == host->file)
		join(guest, guest->provenance->end_ns ? 0 : start_of(host) - start_of(guest));
	else if (moved || (context->align == ALIGN_CLOCKS && !placed))
		obey(context, host, guest);
	else if (context->align == ALIGN_AUTO && !placed)
		consider(host, guest, arena);
}

static int check_offsets(struct aligned_input **inputs, const struct context *context,
			 struct error *error)
{
	array_each(offset, context->offsets) {
		bool found = false;

		array_each(input, inputs)
			found |= text_is(offset->file, (*input)->name);
		if (!found)
			return error_set(error, "--offset: '%.*s' is not one of the files to read",
					 TEXT_ARGS(offset->file));
	}
	return 0;
}

int alignment_plan(struct aligned_input **inputs, const struct context *context,
		   struct arena *arena, struct error *error)
{
	struct aligned_input *host = choose_host(inputs);

	if (check_offsets(inputs, context, error) < 0)
		return -1;
	array_each(each, inputs) {
		struct aligned_input *guest = *each;

		if (!host || guest == host || !guest->first.stream)
			continue;
		place(context, host, guest, arena);
		if (guest->role != ROLE_GUEST)
			continue;
		if (!host->like.timebase)
			host->like.timebase =
				timebase_is_shared(host->first.stream)
					? host->first.stream->timebase
					: arena_printf(arena, "from %" PRId64, start_of(host));
		host->role = ROLE_HOST;
		guest->like = (struct stream){ .timebase = host->like.timebase,
					       .host_clock = clock_of(host) };
	}
	return 0;
}

/* A capture may hold other timelines besides that of its first packet. */
static bool goes_with_first(const struct aligned_input *input, const struct packet *packet)
{
	const struct stream *first = input->first.stream, *stream = packet->stream;

	return streams_share_timeline(first, stream) ||
	       (packet->origin == input->first.origin && same_string(first->clock, stream->clock) &&
		same_string(first->timebase, stream->timebase));
}

void alignment_apply(struct aligned_input *input, struct packet *packet, struct arena *arena)
{
	struct stream *stream;

	if (input->role == ROLE_APART || !packet->stream || !goes_with_first(input, packet))
		return;
	stream = hmget(input->streams, packet->stream);
	if (!stream) {
		stream = arena_copy(arena, packet->stream, sizeof(*stream));
		stream->timebase = input->like.timebase;
		stream->host_clock = input->like.host_clock ?: stream->host_clock;
		stream->offset_ns = time_offset(stream->offset_ns + time_offset(input->offset_ns));
		hmput(input->streams, packet->stream, stream);
	}
	packet->stream = stream;
}

void aligned_input_free(struct aligned_input *input)
{
	hmfree(input->streams);
}
