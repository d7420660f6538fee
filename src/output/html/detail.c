#include "output/html/detail.h"

#define BUDGET (6 * MIB)
#define EVERYWHERE INT64_MAX

enum { MAX_FINDINGS = 16, MAX_FRAMES = 8 };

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

static void add_worst_frames(struct html_detail *detail, const struct report *report)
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
			arrput(detail->places, frames[i].time_ns);
	arrfree(frames);
}

void html_detail_init(struct html_detail *detail, const struct report *report)
{
	*detail = (struct html_detail){ .radius_ns = EVERYWHERE };
	array_each(finding, report->findings)
		if (finding->time_ns != TIME_UNKNOWN && arrlen(detail->places) < MAX_FINDINGS)
			arrput(detail->places, finding->time_ns);
	add_worst_frames(detail, report);
	if (!detail->places)
		arrput(detail->places, report->from_ns + report->duration_ns / 2);
	array_sort(detail->places, earliest_first);
}

void html_detail_free(struct html_detail *detail)
{
	arrfree(detail->places);
	arrfree(detail->kept);
	buffer_free(&detail->text);
}

bool html_detail_open(struct html_detail *detail, int64_t begin_ns, int64_t end_ns,
		      struct json_out *json)
{
	struct kept_mark mark = { EVERYWHERE, detail->text.size };

	array_each(place, detail->places) {
		int64_t distance_ns = MAX(MAX(begin_ns - *place, *place - end_ns), 0);

		mark.distance_ns = MIN(mark.distance_ns, distance_ns);
	}
	if (mark.distance_ns >= detail->radius_ns)
		return false;
	arrput(detail->kept, mark);
	*json = (struct json_out){ &detail->text };
	return true;
}

/* Cuts the radius to a little below the farthest mark. */
static void shrink(struct html_detail *detail)
{
	size_t from = 0, count = 0;
	int64_t farthest_ns = 0;

	array_each(mark, detail->kept)
		farthest_ns = MAX(farthest_ns, mark->distance_ns);
	detail->radius_ns = farthest_ns - farthest_ns / 8;
	detail->text.size = 0;
	array_each(mark, detail->kept) {
		if (mark->distance_ns < detail->radius_ns) {
			memmove(detail->text.data + detail->text.size, detail->text.data + from,
				mark->size);
			detail->text.size += mark->size;
			detail->kept[count++] = *mark;
		}
		from += mark->size;
	}
	arrsetlen(detail->kept, count);
}

void html_detail_close(struct html_detail *detail)
{
	buffer_putc(&detail->text, ',');
	arrlast(detail->kept).size = detail->text.size - arrlast(detail->kept).size;
	while (detail->text.size > BUDGET)
		shrink(detail);
}

bool html_detail_is_whole(const struct html_detail *detail)
{
	return detail->radius_ns == EVERYWHERE;
}

static void put_windows(const struct html_detail *detail, struct json_out *json)
{
	const int64_t *places = detail->places;
	int64_t radius_ns = detail->radius_ns;
	size_t count = radius_ns ? arrlenu(places) : 0;

	put_array(json, "windows");
	for (size_t i = 0; i < count; i++) {
		put_array(json, NULL);
		put_signed(json, NULL, places[i] - radius_ns);
		while (i + 1 < count && (places[i + 1] - places[i]) / 2 < radius_ns)
			i++;
		put_signed(json, NULL, places[i] + radius_ns);
		end_array(json);
	}
	end_array(json);
}

void html_detail_write(const struct html_detail *detail, struct json_out *json)
{
	if (html_detail_is_whole(detail))
		put_null(json, "windows");
	else
		put_windows(detail, json);
	put_array(json, "marks");
	if (detail->text.size)
		buffer_put(json->buffer, detail->text.data, detail->text.size - 1);
	end_array(json);
}
