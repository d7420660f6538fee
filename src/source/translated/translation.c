#include "source/translated/translation.h"
#include "base/spool.h"
#include "source/tracepoints/tracepoints.h"

#define MAX_NAMES_SIZE (16 * MIB)
#define PACKET_SIZE (64 * KIB)
/* A replay advances by whole packets. */
#define PACKET_SPAN_NS (25 * NS_PER_MS)

/* More than a report lists, so that it still says that there are others. */
enum { MAX_REMARKS = 512 };

struct name {
	char *key;
	uint64_t counts[2]; /* of events that were not used, and of those that were */
};

struct stack_key {
	uint32_t caller, function, object, in_kernel;
};

struct translation {
	struct importer importer;
	struct input *input;
	struct stream stream;
	struct spool *spool;
	struct error error;
	bool failed;

	/* In these maps, an item's number is its index + 1. */
	struct name *names;
	struct {
		struct track_identity key;
		struct track_definition value;
	} * tracks;
	struct {
		struct stack_key key;
	} * stacks;
	struct track_definition no_track;
	uint32_t kind_count;
	struct arena arena;
	size_t names_size;
	struct packet *remarks;	   /* losses and notes */
	struct buffer definitions; /* of the layout, which the names go before */
	struct buffer layout, entry, packet;

	int64_t start_ns, end_ns;
	bool started;
	int held; /* spool_next()'s result, for the entry that is in no packet yet */
	int64_t held_ns;
	struct text held_entry;
};

static void define(struct translation *self, struct buffer *layout, enum entry_type type,
		   const uint64_t *numbers, size_t count, struct text bytes)
{
	self->entry.size = 0;
	entry_put(&self->entry, type, numbers, count, bytes);
	buffer_put_delimited(layout, buffer_text(&self->entry));
}

struct translation *translation_new(const struct context *context, struct input *input,
				    const char *source)
{
	struct translation *self = xcalloc(1, sizeof(*self));
	struct buffer devices = { 0 };

	self->input = input;
	self->stream = (struct stream){ source, TRANSLATED_ENCODING, "trace" };
	self->spool = spool_new();
	self->start_ns = TIME_LIMIT;
	tracepoints_store_devices(context, &devices);
	define(self, &self->definitions, ENTRY_DEVICES, NULL, 0, buffer_text(&devices));
	buffer_free(&devices);
	return self;
}

void translation_free(struct translation *self)
{
	spool_free(self->spool);
	shfree(self->names);
	hmfree(self->tracks);
	hmfree(self->stacks);
	arena_free(&self->arena);
	arrfree(self->remarks);
	buffer_free(&self->definitions);
	buffer_free(&self->layout);
	buffer_free(&self->entry);
	buffer_free(&self->packet);
	free(self);
}

int translation_check(const struct translation *self, struct error *error)
{
	if (self->failed)
		return error_set(error, "%s: %s", input_name(self->input), self->error.text);
	return 0;
}

static void add_remark(struct translation *self, struct packet added)
{
	array_each(remark, self->remarks) {
		if (remark->data.data == added.data.data) {
			remark->lost = add_saturating(remark->lost, added.lost);
			return;
		}
	}
	if (arrlen(self->remarks) < MAX_REMARKS)
		arrput(self->remarks, added);
}

void translation_lose(struct translation *self, uint64_t records, const char *reason)
{
	add_remark(self, packet_loss(NULL, TIME_UNKNOWN, records, reason));
}

void translation_note(struct translation *self, const char *remark)
{
	add_remark(self, packet_note(NULL, remark));
}

static bool names_fill(const struct translation *self, double share)
{
	return shlen(self->names) >= share * TRANSLATED_MAX_NAMES - 1 ||
	       self->names_size >= share * MAX_NAMES_SIZE;
}

uint32_t translation_name(struct translation *self, struct text name)
{
	char key[REGISTRY_MAX_NAME_SIZE];
	ptrdiff_t index;

	if (!name.size)
		return 0;
	index = shgeti(self->names, text_copy(name, key, sizeof(key)));
	/* Many programs put a frame's number in a name. */
	if (index < 0 && names_fill(self, 0.5) && fold_numbers(key)) {
		translation_note(self,
				 "the trace has so many names that later ones have # for numbers");
		index = shgeti(self->names, key);
	}
	if (index < 0 && names_fill(self, 1)) {
		translation_lose(self, 0,
				 "the trace has too many different names: the later ones read '?'");
		index = shgeti(self->names, strcpy(key, registry_no_name));
	}
	if (index >= 0)
		return index + 1;
	self->names_size += strlen(key);
	shputs(self->names, (struct name){ arena_string(&self->arena, key) });
	return shlen(self->names);
}

const char *translation_text(const struct translation *self, uint32_t name)
{
	return name ? self->names[name - 1].key : "";
}

void translation_tally(struct translation *self, uint32_t name, bool used)
{
	if (name)
		self->names[name - 1].counts[used]++;
}

uint32_t translation_track(struct translation *self, struct track_identity identity)
{
	ptrdiff_t index = hmgeti(self->tracks, identity);

	if (index >= 0)
		return index + 1;
	if (hmlen(self->tracks) == TRANSLATED_MAX_TRACKS) {
		translation_lose(self, 0,
				 "the events of threads and tracks past the limit of 131,072 were "
				 "left out");
		return 0;
	}
	hmput(self->tracks, identity, (struct track_definition){ identity });
	return hmlen(self->tracks);
}

uint32_t translation_thread(struct translation *self, int64_t pid, int64_t tid)
{
	return translation_track(self, (struct track_identity){ TRACK_OF_THREAD, 0, pid, tid });
}

uint32_t translation_process(struct translation *self, int64_t pid)
{
	return translation_track(self, (struct track_identity){ TRACK_OF_PROCESS, 0, pid, pid });
}

struct track_definition *translation_definition(struct translation *self, uint32_t track)
{
	self->no_track = (struct track_definition){ { .pid = PID_UNKNOWN, .tid = PID_UNKNOWN } };
	return track ? &self->tracks[track - 1].value : &self->no_track;
}

uint32_t translation_stack(struct translation *self, uint32_t caller, uint32_t function,
			   uint32_t object, bool in_kernel)
{
	struct stack_key key = { caller, function, object, in_kernel };
	ptrdiff_t index = hmgeti(self->stacks, key);

	if (index >= 0)
		return index + 1;
	if (hmlen(self->stacks) == TRANSLATED_MAX_STACKS)
		return 0;
	hmputs(self->stacks, (typeof(*self->stacks)){ key });
	define(self, &self->definitions, ENTRY_STACK, NUMBERS(caller, function, object, in_kernel),
	       NO_BYTES);
	return hmlen(self->stacks);
}

uint32_t translation_kind(struct translation *self, uint32_t name, uint32_t system, uint32_t format,
			  const uint32_t *fields, size_t count)
{
	struct buffer names = { 0 };

	if (self->kind_count == TRANSLATED_MAX_KINDS)
		return 0;
	for (size_t i = 0; i < count; i++)
		buffer_put_varint(&names, fields[i]);
	define(self, &self->definitions, ENTRY_KIND, NUMBERS(name, system, format),
	       buffer_text(&names));
	buffer_free(&names);
	return ++self->kind_count;
}

void translation_reach_back(struct translation *self, int64_t begin_ns)
{
	self->start_ns = MIN(self->start_ns, time_offset(begin_ns));
}

int64_t translation_start(const struct translation *self)
{
	return self->start_ns;
}

void translation_put(struct translation *self, int64_t time_ns, enum entry_type type,
		     const uint64_t *numbers, size_t count, struct text bytes)
{
	translation_reach_back(self, time_ns);
	self->end_ns = MAX(self->end_ns, time_offset(time_ns));
	self->entry.size = 0;
	entry_put(&self->entry, type, numbers, count, bytes);
	if (self->entry.size > SPOOL_MAX_RECORD)
		translation_lose(self, 1, "events past the limit of 4 MiB");
	else if (!self->failed)
		self->failed = spool_put(self->spool, time_offset(time_ns),
					 buffer_text(&self->entry), &self->error) < 0;
}

void translation_put_span(struct translation *self, uint32_t track, uint32_t name, int64_t begin_ns,
			  int64_t duration_ns)
{
	bool truncated = duration_ns < 0;
	int64_t end_ns;

	begin_ns = time_offset(begin_ns);
	end_ns = time_offset(begin_ns + (truncated ? 0 : time_offset(duration_ns)));
	translation_reach_back(self, begin_ns);
	translation_put(self, end_ns, ENTRY_SPAN,
			NUMBERS(track, name, end_ns - begin_ns, 0, truncated), NO_BYTES);
}

void translation_put_value(struct translation *self, uint32_t track, int64_t time_ns, double value)
{
	translation_put(self, time_ns, ENTRY_VALUE, NUMBERS(track, bits_of_real(value)), NO_BYTES);
}

static void write_layout(struct translation *self)
{
	struct buffer *layout = &self->layout;

	for (ptrdiff_t i = 0; i < shlen(self->names); i++)
		define(self, layout, ENTRY_NAME, NULL, 0, text_of(self->names[i].key));
	for (ptrdiff_t i = 0; i < shlen(self->names); i++)
		for (int used = 0; used < 2; used++)
			if (self->names[i].counts[used])
				define(self, layout, ENTRY_TALLY,
				       NUMBERS(i + 1, self->names[i].counts[used], used), NO_BYTES);
	for (ptrdiff_t i = 0; i < hmlen(self->tracks); i++) {
		const struct track_definition *track = &self->tracks[i].value;
		const struct track_identity *id = &track->identity;

		define(self, layout, ENTRY_TRACK,
		       NUMBERS(id->type, id->parent, id->pid, id->tid, id->name, id->lane,
			       track->unit, track->quantity, track->engine, track->method,
			       track->estimated, bits_of_real(track->scale)),
		       NO_BYTES);
	}
	buffer_put_text(layout, buffer_text(&self->definitions));
	self->stream.layout = buffer_text(layout);
}

static void take_entry(struct translation *self, struct error *error)
{
	self->held = spool_next(self->spool, &self->held_ns, &self->held_entry, error);
}

static int next_packet(struct importer *importer, struct packet *packet, struct error *error)
{
	struct translation *self = container_of(importer, struct translation, importer);
	int64_t time_ns = self->started ? self->held_ns : self->start_ns;

	if (arrlen(self->remarks)) {
		*packet = self->remarks[0];
		arrdel(self->remarks, 0);
		return 1;
	}
	if (self->started && !self->held)
		return 0;
	if (!self->started)
		take_entry(self, error);
	self->started = true;
	self->packet.size = 0;
	while (self->held > 0 && self->packet.size < PACKET_SIZE &&
	       self->held_ns - time_ns < PACKET_SPAN_NS) {
		buffer_put_varint(&self->packet, self->held_ns - time_ns);
		buffer_put_delimited(&self->packet, self->held_entry);
		take_entry(self, error);
	}
	if (self->held < 0)
		return error_place(error, "%s", input_name(self->input));
	/* Packets have no times before 0, which a file that counts from its middle has. */
	*packet = packet_data(&self->stream, time_ns - MIN(self->start_ns, 0),
			      buffer_text(&self->packet));
	return 1;
}

static void close_importer(struct importer *importer)
{
	translation_free(container_of(importer, struct translation, importer));
}

struct importer *translation_importer(struct translation *self, const char *clock)
{
	self->importer = (struct importer){ next_packet, close_importer };
	self->stream.clock = clock;
	if (self->start_ns == TIME_LIMIT)
		self->start_ns = 0;
	self->importer.provenance.end_ns = self->end_ns - MIN(self->start_ns, 0);
	write_layout(self);
	return &self->importer;
}
