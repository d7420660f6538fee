#include <math.h>

#include "source/counting/counts.h"
#include "source/counting/slicer.h"

/* How far a device's clock may run ahead of the packets' times between two readings. */
#define CLOCK_SLACK_NS NS_PER_S
/* In the place of a group's number. */
#define GAP_MARK "\xff\xff"
#define BEFORE_ALL_NS (-TIME_LIMIT / 2)

struct group_state {
	bool has_baseline;
	bool in_packet;
	int64_t read_ns;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct estimator *estimator;   /* if it rotates */
	struct evaluator **evaluators; /* stb_ds array of those that it leads */
};

struct counts_decoder {
	struct decoder decoder;
	const struct outlet *outlet;
	struct counts_layout layout;
	struct group_state *groups;
	struct evaluator *evaluators;
	struct slicer *slicer; /* if slices are wanted */
	/* By counter. */
	uint64_t *counts;
	double *rates;

	struct tally latest; /* of the packet that is being decoded */
	uint16_t *read;	     /* stb_ds array of the groups in it */
	struct tally period;
	bool started;
	int64_t begin_ns; /* of the period */
	int64_t now_ns;
};

void counts_put_reading(struct buffer *packet, const struct counts_reading *reading, size_t count)
{
	buffer_put_u16(packet, reading->group);
	buffer_put_u16(packet, reading->flags);
	buffer_put_u64(packet, reading->enabled_ns);
	buffer_put_u64(packet, reading->running_ns);
	for (size_t i = 0; i < count; i++)
		buffer_put_u64(packet, reading->counts[i]);
}

void counts_put_gap(struct buffer *packet, const char *reason)
{
	buffer_puts(packet, GAP_MARK);
	buffer_puts(packet, reason);
}

static uint64_t count_at(struct text counts, size_t index)
{
	return load_u64(counts.data + index * sizeof(uint64_t));
}

static bool follows(const struct counts_decoder *self, const struct counts_reading *reading,
		    struct text counts)
{
	const struct counts_group *group = &self->layout.groups[reading->group];
	const struct group_state *state = &self->groups[reading->group];

	for (size_t i = 0; i < group->count; i++)
		if (count_at(counts, i) < self->counts[group->first + i])
			return false;
	return reading->running_ns >= state->running_ns &&
	       reading->enabled_ns - state->enabled_ns <=
		       (uint64_t)(self->now_ns - state->read_ns) + CLOCK_SLACK_NS;
}

static void take_difference(struct counts_decoder *self, const struct counts_reading *reading,
			    struct text counts)
{
	const struct counts_group *group = &self->layout.groups[reading->group];
	struct group_state *state = &self->groups[reading->group];
	int64_t length_ns = (int64_t)(reading->enabled_ns - state->enabled_ns);
	int64_t running_ns =
		(int64_t)MIN(reading->running_ns - state->running_ns, (uint64_t)length_ns);
	struct stretch *period = &self->period.stretches[reading->group];

	if (!length_ns)
		return;
	self->latest.stretches[reading->group] =
		(struct stretch){ self->now_ns, length_ns, running_ns };
	for (size_t i = 0, c = group->first; i < group->count; i++, c++) {
		/* A group that could not be scheduled may still show counts from the attempts. */
		double amount = running_ns ? (double)(count_at(counts, i) - self->counts[c]) : 0;

		self->latest.totals[c].total = amount;
		self->period.totals[c].total += amount;
		self->rates[c] = amount / (double)MAX(running_ns, 1);
	}
	period->end_ns = self->now_ns;
	period->length_ns += length_ns;
	period->observed_ns += running_ns;
	if (state->estimator)
		estimator_add(state->estimator, self->now_ns - running_ns, self->now_ns,
			      &self->rates[group->first]);
	if (group->rotates && self->slicer)
		slicer_add(self->slicer, reading->group, self->now_ns - running_ns, self->now_ns,
			   &self->rates[group->first]);
}

static bool take_reading(struct counts_decoder *self, struct cursor *cursor)
{
	struct counts_reading reading = { .group = cursor_u16(cursor) };
	const struct counts_group *group;
	struct group_state *state;
	struct text counts;

	if (reading.group >= arrlenu(self->layout.groups))
		return false;
	group = &self->layout.groups[reading.group];
	state = &self->groups[reading.group];
	reading.flags = cursor_u16(cursor);
	reading.enabled_ns = cursor_u64(cursor);
	reading.running_ns = cursor_u64(cursor);
	counts = cursor_bytes(cursor, group->count * sizeof(uint64_t));
	if (cursor->overrun || state->in_packet)
		return false;
	state->in_packet = true;
	arrput(self->read, reading.group);

	if (state->has_baseline && !(reading.flags & READING_BASELINE)) {
		if (follows(self, &reading, counts))
			take_difference(self, &reading, counts);
		else
			outlet_loss(self->outlet, self->now_ns, 1,
				    "a counter or its clock jumped, so one sample is left out");
	}
	state->has_baseline = true;
	state->read_ns = self->now_ns;
	state->enabled_ns = reading.enabled_ns;
	state->running_ns = reading.running_ns;
	for (size_t i = 0; i < group->count; i++)
		self->counts[group->first + i] = count_at(counts, i);
	return true;
}

static void start(struct counts_decoder *self)
{
	self->started = true;
	self->begin_ns = self->now_ns;
	for (size_t i = 0; i < arrlenu(self->layout.groups); i++)
		if (self->groups[i].estimator)
			estimator_start(self->groups[i].estimator, self->now_ns);
	if (self->slicer)
		slicer_start(self->slicer, self->now_ns);
}

static void decode_readings(struct counts_decoder *self, int64_t time_ns, struct text data)
{
	struct cursor cursor = { data };
	bool sound = true;

	self->now_ns = MAX(self->now_ns, time_ns);
	if (!self->started)
		start(self);
	while (sound && cursor.rest.size)
		sound = take_reading(self, &cursor);
	if (!sound)
		outlet_loss(self->outlet, time_ns, 1, "a packet of counts is damaged");
	array_each(group, self->read)
		array_each(evaluator, self->groups[*group].evaluators)
			if (evaluator_has_inputs(*evaluator, &self->latest))
				evaluator_emit(*evaluator, &self->latest, !(*evaluator)->direct,
					       self->outlet);
	while (arrlen(self->read)) {
		uint16_t group = arrpop(self->read);

		self->groups[group].in_packet = false;
		self->latest.stretches[group].length_ns = 0;
	}
}

/* The period ends at the last packet, since nothing is known of the time after it. */
static void end_period(struct counts_decoder *self)
{
	struct tally *period = &self->period;

	if (!self->started || self->now_ns == self->begin_ns)
		return;
	for (size_t i = 0; i < arrlenu(self->layout.groups); i++) {
		struct estimator *estimator = self->groups[i].estimator;
		struct estimate *totals = &period->totals[self->layout.groups[i].first];

		if (estimator)
			period->stretches[i] =
				(struct stretch){ self->now_ns, self->now_ns - self->begin_ns,
						  estimator_take(estimator, self->now_ns, totals),
						  true };
	}
	for (size_t i = 0; i < arrlenu(self->layout.series); i++)
		if (!self->evaluators[i].direct &&
		    !(self->slicer && self->evaluators[i].additive) &&
		    evaluator_has_inputs(&self->evaluators[i], period))
			evaluator_emit(&self->evaluators[i], period, false, self->outlet);
	memset(period->stretches, 0, arrlenu(self->layout.groups) * sizeof(*period->stretches));
	for (size_t i = 0; i < arrlenu(self->layout.counters); i++)
		period->totals[i].total = 0;
	self->begin_ns = self->now_ns;
}

static void flush(struct decoder *decoder, int64_t time_ns)
{
	end_period(container_of(decoder, struct counts_decoder, decoder));
}

static void finish(struct decoder *decoder)
{
	struct counts_decoder *self = container_of(decoder, struct counts_decoder, decoder);

	if (self->slicer && self->started)
		slicer_end_block(self->slicer, self->now_ns);
}

static void interrupt(struct decoder *decoder)
{
	struct counts_decoder *self = container_of(decoder, struct counts_decoder, decoder);

	end_period(self);
	finish(decoder);
	self->started = false;
	for (size_t i = 0; i < arrlenu(self->layout.groups); i++)
		self->groups[i].has_baseline = false;
}

static void decode_gap(struct counts_decoder *self, int64_t time_ns, struct text reason)
{
	char text[512];
	struct sample sample = { .begin_ns = self->now_ns,
				 .value = NAN,
				 .reason = text_copy(reason, text, sizeof(text)) };

	interrupt(&self->decoder);
	self->now_ns = MAX(self->now_ns, time_ns);
	if (sample.begin_ns == BEFORE_ALL_NS || sample.begin_ns == self->now_ns)
		return;
	for (size_t i = 0; i < arrlenu(self->layout.series); i++)
		if ((sample.series = self->evaluators[i].series))
			outlet_sample(self->outlet, self->now_ns, sample);
}

static void decode_packet(struct decoder *decoder, int64_t time_ns, struct text data)
{
	struct counts_decoder *self = container_of(decoder, struct counts_decoder, decoder);

	if (text_take(&data, GAP_MARK))
		decode_gap(self, time_ns, data);
	else
		decode_readings(self, time_ns, data);
}

static void close_decoder(struct decoder *decoder)
{
	struct counts_decoder *self = container_of(decoder, struct counts_decoder, decoder);

	for (size_t i = 0; self->groups && i < arrlenu(self->layout.groups); i++) {
		estimator_free(self->groups[i].estimator);
		arrfree(self->groups[i].evaluators);
	}
	slicer_free(self->slicer);
	arrfree(self->read);
	counts_layout_free(&self->layout);
	free(self);
}

static int set_up(struct counts_decoder *self, struct error *error)
{
	struct counts_layout *layout = &self->layout;
	size_t groups = arrlenu(layout->groups), counters = arrlenu(layout->counters);
	struct arena *arena = &layout->arena;

	self->groups = arena_alloc(arena, groups * sizeof(*self->groups));
	self->evaluators = arena_alloc(arena, arrlenu(layout->series) * sizeof(*self->evaluators));
	self->counts = arena_alloc(arena, counters * sizeof(*self->counts));
	self->rates = arena_alloc(arena, counters * sizeof(*self->rates));
	self->latest = tally_new(layout);
	self->period = tally_new(layout);
	for (size_t i = 0; i < groups; i++)
		if (layout->groups[i].rotates)
			self->groups[i].estimator = estimator_new(layout->groups[i].count);
	array_each(definition, layout->series) {
		struct evaluator *evaluator = &self->evaluators[definition - layout->series];

		if (evaluator_init(evaluator, layout, definition, self->outlet, error) < 0)
			return error_place(error, "the formula of %s", definition->series.name);
		arrput(self->groups[evaluator->lead].evaluators, evaluator);
	}
	return 0;
}

struct decoder *counts_decode(const struct context *context, const struct stream *stream,
			      const struct outlet *outlet, struct error *error)
{
	struct counts_decoder *self;

	if (strcmp(stream->encoding, COUNTS_ENCODING) != 0)
		return source_unknown_encoding(stream, error);
	self = xcalloc(1, sizeof(*self));
	self->decoder = (struct decoder){
		.decode = decode_packet,
		.interrupt = interrupt,
		.flush = flush,
		.finish = finish,
		.close = close_decoder,
		.needs_edges = true,
	};
	self->outlet = outlet;
	self->now_ns = BEFORE_ALL_NS;
	if (counts_layout_read(&self->layout, stream->layout, error) == 0 &&
	    set_up(self, error) == 0) {
		if (context->slices)
			self->slicer = slicer_new(&self->layout, self->evaluators, outlet);
		return &self->decoder;
	}
	close_decoder(&self->decoder);
	return NULL;
}
