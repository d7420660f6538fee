#include "analysis/remarks.h"

enum { MAX_REMARKS = 200 };

/* Reasons and names are interned, so their addresses can be compared. */
static void add_loss(struct remarks *remarks, const struct event *event)
{
	static const char others[] = "further losses, for too many different reasons to list";
	struct report_loss added = { event->source, event->input, event->loss.records,
				     event->loss.reason };

	array_each(loss, remarks->losses) {
		if (loss->reason == others ||
		    (loss->reason == added.reason && loss->input == added.input &&
		     loss->source == added.source && !loss->records == !added.records)) {
			loss->records = add_saturating(loss->records, added.records);
			return;
		}
	}
	if (arrlen(remarks->losses) == MAX_REMARKS)
		added.reason = others;
	arrput(remarks->losses, added);
}

static void add_note(struct remarks *remarks, const struct event *event)
{
	static const char others[] = "there are further notes, too many to list";

	array_each(note, remarks->notes)
		if (note->text == event->note || note->text == others)
			return;
	if (arrlen(remarks->notes) < MAX_REMARKS)
		arrput(remarks->notes, ((struct report_note){ event->source, event->note }));
	else
		arrput(remarks->notes, ((struct report_note){ NULL, others }));
}

void remarks_add(struct remarks *remarks, const struct event *event)
{
	if (event->kind == EVENT_LOSS)
		add_loss(remarks, event);
	else
		add_note(remarks, event);
}

void remarks_report(const struct remarks *remarks, struct report *report)
{
	array_each(loss, remarks->losses)
		arrput(report->losses, *loss);
	array_each(note, remarks->notes)
		arrput(report->notes, *note);
}

void remarks_restart(struct remarks *remarks)
{
	arrfree(remarks->losses);
}

void remarks_free(struct remarks *remarks)
{
	arrfree(remarks->losses);
	arrfree(remarks->notes);
}
