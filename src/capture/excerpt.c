#include "capture/excerpt.h"
#include "capture/channels.h"

enum { INDEX_ENTRY_SIZE = 16 };

/* One walk over the records, which unpacks none. */
struct search {
	struct input *input;
	struct excerpt *excerpt;
	struct channels channels;
	struct byte_range head, body, latest; /* chunks */
	bool reaches_before;		      /* the latest begins before the excerpt */
	bool reaches_after;		      /* any ends after it */
	struct byte_range *joining_chunks;    /* by channel */
};

/* The time of the first packet that has one; TIME_UNKNOWN unless that is in the first chunk. */
static int64_t start_of(struct input *input)
{
	int64_t start_ns = TIME_UNKNOWN;
	struct mcap_record record;
	struct records records;
	struct error ignored;
	bool more = records_open(&records, input, &ignored) == 0;

	while (more && start_ns == TIME_UNKNOWN && records_next(&records, &record, &ignored) > 0) {
		struct mcap_message message = mcap_message_of(record.body);

		if (record.opcode != MCAP_MESSAGE)
			continue;
		if (!(message.flags & CAPTURE_UNTIMED))
			start_ns = time_clamp(message.time_ns);
		more = records.chunk_rest.size;
	}
	records_close(&records);
	input_rewind(input);
	return start_ns;
}

static int64_t time_at(const struct excerpt *excerpt, const char *stored)
{
	return time_clamp(load_u64(stored)) - excerpt->start_ns;
}

static void see_chunk(struct search *search, struct byte_range place, struct text head)
{
	const struct excerpt *excerpt = search->excerpt;
	int64_t first_ns = time_at(excerpt, head.data);
	int64_t last_ns = time_at(excerpt, head.data + sizeof(uint64_t));

	search->latest = place;
	search->reaches_before = first_ns < excerpt->from_ns;
	search->reaches_after |= last_ns > excerpt->to_ns;
	if (!search->head.end)
		search->head = place;
	if (!search->body.end && last_ns >= excerpt->from_ns)
		search->body = place;
	if (search->body.end && first_ns <= excerpt->to_ns)
		search->body.end = place.end;
}

static void see_index(struct search *search, struct text body)
{
	uint16_t channel = load_u16(body.data);

	for (; body.size > INDEX_ENTRY_SIZE; body.size -= INDEX_ENTRY_SIZE) {
		int64_t time_ns = time_at(search->excerpt, text_end(body) - INDEX_ENTRY_SIZE);

		if (time_ns < search->excerpt->from_ns) {
			*array_slot(search->joining_chunks, channel) = search->latest;
			*array_slot(search->excerpt->joins_ns, channel) = time_ns;
			return;
		}
	}
}

static struct text peek_body(struct input *input, size_t size)
{
	return text_after(input_peek(input, MCAP_PREFIX_SIZE + size), MCAP_PREFIX_SIZE);
}

/* Returns false for a record that socscope's writer would not have put there. */
static bool see_record(struct search *search, uint8_t opcode, struct byte_range place)
{
	size_t size = place.end - place.begin - MCAP_PREFIX_SIZE;
	size_t wanted = opcode == MCAP_CHUNK ? 2 * sizeof(uint64_t) : size;
	struct error ignored;
	struct text body;

	if (opcode == MCAP_HEADER || (opcode == MCAP_MESSAGE_INDEX && !search->reaches_before))
		return true;
	body = peek_body(search->input, wanted);
	if (body.size != wanted)
		return false;
	if (opcode == MCAP_CHUNK) {
		see_chunk(search, place, body);
		return true;
	}
	if (opcode == MCAP_MESSAGE_INDEX && size > INDEX_ENTRY_SIZE) {
		see_index(search, body);
		return true;
	}
	arrput(search->excerpt->parts, place);
	if (opcode == MCAP_SCHEMA)
		return channels_add_schema(&search->channels, body, &ignored) > 0;
	return opcode == MCAP_CHANNEL && channels_add(&search->channels, body, &ignored) > 0;
}

static bool walk(struct search *search)
{
	struct input *input = search->input;

	for (struct byte_range place = { .end = MCAP_MAGIC_SIZE };;) {
		struct cursor prefix;
		uint8_t opcode;
		uint64_t size;

		input_seek(input, place.end);
		prefix = (struct cursor){ input_peek(input, MCAP_PREFIX_SIZE) };
		opcode = cursor_u8(&prefix);
		size = cursor_u64(&prefix);
		if (size > CAPTURE_MAX_RECORD_SIZE)
			return false;
		place = (struct byte_range){ place.end, place.end + MCAP_PREFIX_SIZE + size };
		if (opcode == MCAP_DATA_END || place.end > input_size(input))
			return true;
		if (!see_record(search, opcode, place))
			return false;
	}
}

static bool can_join_all(const struct channels *channels, stream_test *can_join)
{
	const struct stream *first = NULL;

	array_each(channel, channels->defined) {
		const struct stream *stream = channel->stream;

		if (!stream)
			continue;
		if (stream->host_clock || !can_join(stream, channel->origin) ||
		    (first && !streams_share_timeline(first, stream)))
			return false;
		first = stream;
	}
	return first;
}

static int first_in_file(const void *left, const void *right)
{
	return ORDER(((const struct byte_range *)left)->begin,
		     ((const struct byte_range *)right)->begin);
}

/* Returns false if that leaves out too little to pay for a second pass. */
static bool list_parts(struct search *search)
{
	struct excerpt *excerpt = search->excerpt;
	struct byte_range body = search->body;

	if (!body.end || body.end - body.begin > input_size(search->input) / 4)
		return false;
	/* Chunks that lack their indexes hide which streams they hold. */
	if (excerpt->from_ns > 0 && !search->joining_chunks)
		return false;
	if (excerpt->from_ns <= 0)
		excerpt->from_ns = INT64_MIN;
	if (!search->reaches_after)
		excerpt->to_ns = INT64_MAX;
	arrput(excerpt->parts, search->head);
	arrput(excerpt->parts, body);
	arrput(excerpt->parts, ((struct byte_range){ search->latest.begin, UINT64_MAX }));
	array_each(chunk, search->joining_chunks)
		arrput(excerpt->parts, *chunk);
	array_sort(excerpt->parts, first_in_file);
	return excerpt->from_ns != INT64_MIN || excerpt->to_ns != INT64_MAX;
}

struct excerpt *excerpt_find(struct input *input, int64_t from_ns, int64_t to_ns,
			     stream_test *can_join)
{
	int64_t start_ns = input_is_seekable(input) ? start_of(input) : TIME_UNKNOWN;
	struct search search = { input };
	bool found;

	if (start_ns == TIME_UNKNOWN)
		return NULL;
	search.excerpt = xcalloc(1, sizeof(*search.excerpt));
	*search.excerpt = (struct excerpt){ from_ns, to_ns, start_ns };
	found = walk(&search) && can_join_all(&search.channels, can_join) && list_parts(&search);
	channels_free(&search.channels);
	arrfree(search.joining_chunks);
	input_rewind(input);
	if (found)
		return search.excerpt;
	excerpt_free(search.excerpt);
	return NULL;
}

void excerpt_free(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	arrfree(excerpt->parts);
	arrfree(excerpt->joins_ns);
	free(excerpt);
}

bool excerpt_has(const struct excerpt *excerpt, uint16_t channel, int64_t time_ns)
{
	int64_t joins_ns = channel < arrlen(excerpt->joins_ns) ? excerpt->joins_ns[channel] : 0;

	time_ns = time_clamp(time_ns) - excerpt->start_ns;
	return (excerpt->head_ns && time_ns < excerpt->head_ns) ||
	       ((time_ns >= joins_ns || !joins_ns) && time_ns <= excerpt->to_ns);
}
