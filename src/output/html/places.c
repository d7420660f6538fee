#include "output/html/places.h"

enum { MAX_OF_FINDINGS = 16, MAX_FRAMES = 8 };

struct bad_frame {
	int64_t time_ns;
	double harm_ns;
};

static int worst_first(const void *a, const void *b)
{
	const struct bad_frame *first = a, *second = b;
	int order = ORDER(second->harm_ns, first->harm_ns);

	return order ? order : ORDER(first->time_ns, second->time_ns);
}

static int earliest_first(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_worst_frames(int64_t **places, const struct report *report)
{
	struct bad_frame *frames = NULL;

	array_each(stream, report->frame_streams) {
		double period_ns = stream->period_ns > 0 ? stream->period_ns : 1;

		array_each(gap, stream->gaps)
			arrput(frames, ((struct bad_frame){ gap->time_ns,
							    (1.0 + gap->missing) * period_ns }));
		array_each(late, stream->late)
			arrput(frames, ((struct bad_frame){ late->time_ns, late->latency_ns }));
	}
	array_sort(frames, worst_first);
	for (ptrdiff_t i = 0; i < MIN(arrlen(frames), MAX_FRAMES); i++)
		if (frames[i].time_ns != TIME_UNKNOWN)
			arrput(*places, frames[i].time_ns);
	arrfree(frames);
}

/* A finding needs its chain, its worst instance, and a healthy frame to compare with. */
static void add_finding(int64_t **places, const struct finding *finding)
{
	const struct instance *told = finding_told_instance(finding);

	if (finding->time_ns != TIME_UNKNOWN)
		arrput(*places, finding->time_ns);
	if (told && told->time_ns != TIME_UNKNOWN)
		arrput(*places, told->time_ns);
	if (told && told->blame.healthy_ns != TIME_UNKNOWN)
		arrput(*places, told->blame.healthy_ns);
}

int64_t *html_places(const struct report *report)
{
	int64_t *places = NULL;

	array_each(finding, report->findings)
		if (arrlen(places) < MAX_OF_FINDINGS)
			add_finding(&places, finding);
	add_worst_frames(&places, report);
	if (!places)
		arrput(places, report->from_ns + report->duration_ns / 2);
	array_sort(places, earliest_first);
	return places;
}
