#include <ctype.h>

#include "analysis/faults.h"
#include "base/buffer.h"
#include "base/units.h"
#include "catalog/engine_class.h"

/* A fault and the frames that it costs lie this near, give or take the clocks' difference. */
#define SLACK_NS (100 * NS_PER_MS)

enum { MAX_QUOTES = 3, BURST_SEARCH = 16 };

/* Faults of one kind that came close together. */
struct fault_burst {
	const void *key; /* the kind, or the counter */
	const struct timeline *timeline;
	const struct fault_kind *kind; /* NULL for a counter */
	const struct series *counter;
	const char *witness;
	char message[FAULT_MAX_MESSAGE + 1]; /* of the first */
	int64_t begin_ns;
	int64_t end_ns;
	double count;
};

static bool is_alike(const struct fault_burst *a, const struct fault_burst *b)
{
	return a->key == b->key && a->timeline == b->timeline;
}

static void extend(struct fault_burst *burst, const struct fault_burst *more)
{
	burst->end_ns = MAX(burst->end_ns, more->end_ns);
	burst->count += more->count;
}

static void add_to(struct fault_burst **sums, const struct fault_burst *added, size_t most)
{
	array_each(sum, *sums) {
		if (is_alike(sum, added)) {
			extend(sum, added);
			return;
		}
	}
	if (arrlenu(*sums) < most)
		arrput(*sums, *added);
}

static void add_burst(struct faults *faults, const struct fault_burst *added)
{
	size_t count = arrlenu(faults->bursts);

	for (size_t back = 1; back <= MIN(count, BURST_SEARCH); back++) {
		struct fault_burst *burst = &faults->bursts[count - back];

		if (is_alike(burst, added) && added->begin_ns - burst->begin_ns < SLACK_NS) {
			extend(burst, added);
			return;
		}
	}
	if (count == FAULTS_MAX_BURSTS)
		arrdeln(faults->bursts, 0, FAULTS_MAX_BURSTS / 4);
	arrput(faults->bursts, *added);
}

static void add_logged(struct faults *faults, const struct event *event)
{
	const struct fault *fault = event->span.fault;
	struct fault_burst added = { fault->kind,
				     event->timeline,
				     fault->kind,
				     .witness = fault->witness,
				     .begin_ns = event->time_ns,
				     .end_ns = event->time_ns,
				     .count = 1 };

	text_copy(fault->message, added.message, sizeof(added.message));
	add_burst(faults, &added);
	add_to(&faults->totals, &added, FAULTS_MAX_KINDS);
}

void faults_add(struct faults *faults, const struct event *event)
{
	const struct sample *sample = &event->sample;

	if (event->kind == EVENT_INSTANT && event->span.fault)
		add_logged(faults, event);
	else if (event->kind == EVENT_SAMPLE && sample->series->kind == SERIES_AMOUNT &&
		 sample->value > 0 && series_measures(sample->series, "errors") &&
		 !sample->series->transient)
		add_burst(faults,
			  &(struct fault_burst){
				  sample->series, event->timeline, .counter = sample->series,
				  .begin_ns = sample->begin_ns == TIME_UNKNOWN ? event->time_ns
									       : sample->begin_ns,
				  .end_ns = event->time_ns, .count = sample->value });
}

static enum fault_reach reach_of(const struct fault_burst *burst)
{
	if (burst->kind)
		return burst->kind->reach;
	return same_string(burst->counter->engine_class, ENGINE_CAMERA) ? REACH_CAMERA : REACH_ANY;
}

/* A fault in a camera's link is no part of the story of a thread that was preempted. */
static bool bears_on(enum fault_reach reach, const struct finding *finding, const struct harm *harm)
{
	const struct frame_stream *stream = harm->stream;
	enum link_kind cause = finding_cause(finding) ? finding_cause(finding)->kind : LINK_UNKNOWN;
	bool open = cause == LINK_UNKNOWN || cause == LINK_DEVICE;
	bool camera = stream_is_camera(stream);

	switch (reach) {
	case REACH_CAMERA:
		return cause == LINK_DEVICE || (open && camera && !harm->for_want_of_buffers);
	case REACH_DISPLAY:
		return cause == LINK_DISPLAY || (open && stream_is_display(stream));
	case REACH_ENGINE:
		return cause == LINK_ENGINE || cause == LINK_UNKNOWN || (open && !camera);
	default:
		return true;
	}
}

static bool goes_with(const struct fault_burst *burst, const struct finding *finding)
{
	array_each(harm, finding->harms)
		if (burst->end_ns + SLACK_NS >= harm->begin_ns &&
		    burst->begin_ns - SLACK_NS <= harm->end_ns &&
		    burst->timeline == harm->stream->subject.timeline &&
		    bears_on(reach_of(burst), finding, harm))
			return true;
	return false;
}

static void put_quote(struct buffer *text, const struct fault_burst *sum)
{
	buffer_printf(text, "%s logged \"%s\"", sum->witness, sum->message);
	if (sum->count > 1)
		buffer_printf(text, " and %s more like it, from %s to %s",
			      format_count(sum->count - 1).text, format_moment(sum->begin_ns).text,
			      format_moment(sum->end_ns).text);
	else
		buffer_printf(text, " at %s", format_moment(sum->begin_ns).text);
}

static void put_rise(struct buffer *text, const struct fault_burst *sum)
{
	const struct series *series = sum->counter;

	buffer_printf(text, "the driver's counter %s", series->name);
	for (size_t i = 0; i < SERIES_MAX_LABELS && series->labels[i].key; i++)
		buffer_printf(text, ":%s", series->labels[i].value);
	buffer_printf(text, " rose by %s", format_quantity(sum->count, NULL).text);
}

static void quote(struct report *report, struct finding *finding, const struct fault_burst *sum)
{
	const char *meaning = sum->kind ? sum->kind->meaning : sum->counter->description;
	struct buffer text = { 0 };

	(sum->kind ? put_quote : put_rise)(&text, sum);
	finding_add_remark(report, finding, "At the same time, %s%s%s.", buffer_string(&text),
			   meaning ? ": " : "", empty_if_null(meaning));
	buffer_free(&text);
}

/* Adds those that it quotes to `told`. */
static void annotate(const struct faults *faults, struct report *report, struct finding *finding,
		     struct fault_burst **told)
{
	const struct link *cause = finding_cause(finding);
	bool advised = cause && cause->kind != LINK_DEVICE && cause->kind != LINK_UNKNOWN;
	struct fault_burst *sums = NULL;

	array_each(burst, faults->bursts)
		if (goes_with(burst, finding))
			add_to(&sums, burst, MAX_QUOTES);
	array_each(sum, sums) {
		quote(report, finding, sum);
		add_to(told, sum, FAULTS_MAX_KINDS);
		if (!advised && sum->kind && sum->kind->advice) {
			finding->advice = sum->kind->advice;
			advised = true;
		}
	}
	arrfree(sums);
}

static void add_finding(struct report *report, const struct fault_burst *total)
{
	const struct fault_kind *kind = total->kind;
	struct buffer text = { 0 };
	struct finding *finding;

	put_quote(&text, total);
	finding = report_add_finding(report, "logged_fault", total->begin_ns, "%s%s%s.", kind->name,
				     kind->meaning ? ": " : "", empty_if_null(kind->meaning));
	*text.data = toupper(*text.data);
	finding_add_remark(report, finding, "%s.", buffer_string(&text));
	finding_add_evidence(finding, "faults", total->count, NULL);
	finding->advice = kind->advice;
	buffer_free(&text);
}

static bool is_among(const struct fault_burst *sums, const struct fault_burst *total)
{
	array_each(sum, sums)
		if (is_alike(sum, total))
			return true;
	return false;
}

void faults_report(const struct faults *faults, struct report *report)
{
	struct fault_burst *told = NULL;

	array_each(finding, report->findings)
		annotate(faults, report, finding, &told);
	array_each(total, faults->totals)
		if (total->kind->alarming && total->count >= total->kind->alarming &&
		    !is_among(told, total))
			add_finding(report, total);
	arrfree(told);
}

void faults_restart(struct faults *faults)
{
	arrfree(faults->totals);
}

void faults_free(struct faults *faults)
{
	faults_restart(faults);
	arrfree(faults->bursts);
}
