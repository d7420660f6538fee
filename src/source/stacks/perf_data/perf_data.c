/* perf.data, from perf or simpleperf: its records in order of time, as stacks and as tracepoints.
 */
#include "source/stacks/decoder.h"
#include "source/stacks/perf_data/file.h"
#include "source/stacks/perf_data/hits.h"
#include "source/stacks/perf_data/plan.h"
#include "source/stacks/perf_data/symbols.h"
#include "source/tracepoints/layout.h"
#include "source/tracepoints/page_packet.h"
#include "source/tracepoints/tracepoints.h"

#define MAX_HITS_SIZE (64 * KIB)
/* A companion's entries, and the edges of --time, fall between packets. */
#define MAX_BATCH_NS (100 * NS_PER_MS)
#define SWEEP_PERIOD_NS (5 * NS_PER_S)

enum { MIN_ITEMS_PER_SWEEP = 4096 };

struct perf_importer {
	struct importer importer;
	struct input *input;
	struct perf_scan scan;
	struct perf_plan plan;
	struct file_symbols *symbols;
	struct converter converter;
	struct perf_hits hits;
	struct stream stack_stream;
	struct stream hit_stream;

	struct packet *packets; /* that are ready */
	size_t taken;
	char **notes;
	int64_t begin_ns; /* of this batch; TIME_UNKNOWN before the first sample or switch */
	int64_t time_ns;
	int64_t swept_ns;
	uint64_t items_since_sweep;
	bool has_begun;
	bool has_gap; /* it ends with one, since a page can only begin after a loss */
	uint32_t gap_cpu;
	bool forgot_threads;
	bool ended;
};

static struct perf_importer *self_of(struct importer *importer)
{
	return container_of(importer, struct perf_importer, importer);
}

static void put_sample(struct perf_importer *self, const struct perf_record *record,
		       struct spooled spooled)
{
	struct converter *converter = &self->converter;
	uint8_t uses = self->plan.uses[spooled.event];

	if (uses & USE_HIT && spooled.event == spooled.writer && record->cpu != PERF_CPU_UNKNOWN)
		perf_hits_add(&self->hits, record,
			      record->pid > 0 && record->tid > 0
				      ? process_table_thread(&converter->processes, record->pid,
							     record->tid, record->time_ns)
				      : NULL);
	if (uses & USE_PROFILE)
		encoder_put_weight(&converter->encoder, spooled.event, spooled.weight);
	if (uses & (USE_PROFILE | USE_BLOCKED))
		converter_put(converter, record, uses & USE_BLOCKED);
}

static void put_mapping(struct perf_importer *self, struct perf_record *record)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL) {
		file_symbols_map_kernel(self->symbols, &record->mapping);
	} else if (!(record->misc & PERF_RECORD_MISC_MMAP_DATA) || self->plan.takes_data_mappings) {
		simpleperf_place(&self->scan.features.files, &record->mapping);
		converter_put(&self->converter, record, false);
	}
}

static void put_gap(struct perf_importer *self, int64_t time_ns, struct spooled gap)
{
	if (self->plan.setup.has_switches || self->plan.has_hits)
		encoder_put_gap(&self->converter.encoder, gap.cpu, time_ns, gap.until_ns);
	self->has_gap = self->plan.has_hits;
	self->gap_cpu = gap.cpu;
}

static void put_item(struct perf_importer *self, int64_t time_ns, struct text item)
{
	struct text bytes = text_after(item, sizeof(struct spooled));
	struct perf_record record;
	struct spooled spooled;
	bool is_switch;

	self->items_since_sweep++;
	memcpy(&spooled, item.data, sizeof(spooled));
	if (!bytes.size) {
		put_gap(self, time_ns, spooled);
		return;
	}
	perf_record_read(&self->scan.events.list[spooled.writer].layout, bytes, &record);
	record.time_ns = time_ns;
	is_switch = record.type == PERF_RECORD_SWITCH || record.type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (is_switch && !self->plan.takes_switch_records)
		return;
	if (record.type == PERF_RECORD_SAMPLE)
		put_sample(self, &record, spooled);
	else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
		put_mapping(self, &record);
	else
		converter_put(&self->converter, &record, false);
	/* The timeline lasts from the first record that gives an event to the last. */
	if (record.type == PERF_RECORD_SAMPLE || is_switch ||
	    (time_ns && record.type == PERF_RECORD_EXIT) ||
	    (time_ns && record.type == PERF_RECORD_COMM &&
	     record.misc & PERF_RECORD_MISC_COMM_EXEC)) {
		self->begin_ns = self->begin_ns == TIME_UNKNOWN ? time_ns : self->begin_ns;
		self->time_ns = time_ns;
	}
}

/* Nothing would tell again of a thread that is alive, so those go only when there is no room. */
static void sweep(struct perf_importer *self)
{
	struct process_table *processes = &self->converter.processes;
	/* A file's times may leap, so the work is also held in proportion to its records. */
	bool is_due = self->time_ns - self->swept_ns >= SWEEP_PERIOD_NS &&
		      self->items_since_sweep >= MIN_ITEMS_PER_SWEEP;

	if (!is_due && !process_table_is_full(processes))
		return;
	self->items_since_sweep = 0;
	self->swept_ns = self->time_ns;
	process_table_sweep(processes, INT64_MIN,
			    process_table_is_full(processes) ? INT64_MAX
							     : self->time_ns - NS_PER_S);
	if (!process_table_is_crowded(processes))
		return;
	process_table_sweep(processes, INT64_MAX, INT64_MAX);
	self->forgot_threads = true;
}

static bool batch_is_full(const struct perf_importer *self)
{
	return encoder_is_full(&self->converter.encoder) || self->hits.size >= MAX_HITS_SIZE ||
	       self->has_gap || process_table_is_full(&self->converter.processes) ||
	       (self->begin_ns != TIME_UNKNOWN && self->time_ns - self->begin_ns > MAX_BATCH_NS);
}

/* Both streams move on together, so that neither's events wait long for the other. */
static void send_batch(struct perf_importer *self)
{
	struct text stacks = buffer_text(&self->converter.encoder.packet);

	if (!self->has_begun)
		arrput(self->packets,
		       packet_data(&self->stack_stream, self->begin_ns, text_of("")));
	self->has_begun = true;
	if (self->plan.has_hits)
		perf_hits_take(&self->hits, &self->hit_stream, self->begin_ns, self->time_ns,
			       &self->packets);
	arrput(self->packets, packet_data(&self->stack_stream, self->time_ns, stacks));
	self->begin_ns = self->time_ns;
}

static void send_notes(struct perf_importer *self)
{
	self->notes = file_symbols_notes(self->symbols);
	array_each(note, self->notes)
		arrput(self->packets, packet_note(NULL, *note));
	if (self->forgot_threads)
		arrput(self->packets,
		       packet_note(NULL, "some threads and functions have no name, as the threads "
					 "alive at once are past the limit"));
}

static int convert_batch(struct perf_importer *self, struct error *error)
{
	int result = 1;
	int64_t time_ns;

	encoder_restart(&self->converter.encoder);
	sweep(self);
	self->has_gap = false;
	for (struct text item; !batch_is_full(self) &&
			       (result = spool_next(self->scan.spool, &time_ns, &item, error)) > 0;)
		put_item(self, time_ns, item);
	if (result < 0)
		return error_place(error, "%s", input_name(self->input));
	self->ended = !result;
	if (self->ended && self->begin_ns == TIME_UNKNOWN)
		self->begin_ns = self->time_ns = self->scan.time_ns;
	if (self->begin_ns != TIME_UNKNOWN)
		send_batch(self);
	if (self->has_gap)
		perf_hits_lose(&self->hits, self->gap_cpu);
	if (self->ended)
		send_notes(self);
	return 0;
}

static int next(struct importer *importer, struct packet *packet, struct error *error)
{
	struct perf_importer *self = self_of(importer);

	while (self->taken == arrlenu(self->packets)) {
		if (self->ended)
			return 0;
		self->taken = 0;
		arrsetlen(self->packets, 0);
		if (convert_batch(self, error) < 0)
			return -1;
	}
	*packet = self->packets[self->taken++];
	return 1;
}

static void close_importer(struct importer *importer)
{
	struct perf_importer *self = self_of(importer);

	converter_free(&self->converter);
	file_symbols_free(self->symbols);
	perf_hits_free(&self->hits);
	perf_plan_free(&self->plan);
	perf_scan_free(&self->scan);
	arrfree(self->packets);
	paths_free(self->notes);
	free(self);
}

static void set_up(struct perf_importer *self, const struct context *context, const char *damage)
{
	struct perf_features *features = &self->scan.features;
	struct buffer *hit_layout = &self->hits.layout;

	self->scan.damaged_features |= !perf_hits_describe(
		&self->hits, buffer_text(&features->tracing_data), &self->scan.events);
	perf_events_name(&self->scan.events);
	self->plan = perf_plan_make(&self->scan, damage);
	self->packets = array_copy(self->plan.remarks);
	self->converter.setup = self->plan.setup;
	if (self->plan.setup.of_some_threads)
		layout_put(hit_layout, LAYOUT_PARTIAL, text_of(""), text_of(""));
	tracepoints_store_devices(context, hit_layout);
	self->stack_stream =
		(struct stream){ "perf_data", STACKS_ENCODING_2, "samples", self->plan.clock,
				 .layout = buffer_text(&self->plan.layout) };
	self->hit_stream = (struct stream){ "ftrace", FTRACE_PAGES, "tracepoints", self->plan.clock,
					    .layout = buffer_text(hit_layout) };
	self->importer.provenance = (struct provenance){ *features->host ? features->host : NULL,
							 features->epoch_ns, self->scan.end_ns };
}

static struct importer *import(const struct context *context, struct input *input,
			       struct error *error)
{
	struct perf_importer *self = xcalloc(1, sizeof(*self));
	const char *damage;

	self->importer = (struct importer){ next, close_importer };
	self->input = input;
	self->scan.spool = spool_new();
	self->begin_ns = TIME_UNKNOWN;
	self->symbols =
		file_symbols_new(&self->scan.features, &self->converter.objects, context->symfs);
	converter_init(&self->converter, NULL, file_symbols_finder(self->symbols));
	if (perf_file_read(input, &self->scan, &damage, error) < 0) {
		close_importer(&self->importer);
		return NULL;
	}
	set_up(self, context, damage);
	return &self->importer;
}

static bool recognise(struct text head, bool whole)
{
	return perf_file_recognise(head);
}

const struct source perf_data_source = {
	.name = "perf_data",
	.summary = "samples, switches and tracepoints that perf or simpleperf recorded",
	.validation = "against perf 6.1, and on public files from Arm devices",
	.file_kinds = "perf.data (perf, simpleperf)",
	.magic = PERF_DATA_MAGIC,
	.recognise = recognise,
	.import = import,
	.decode = stacks_decode,
};
