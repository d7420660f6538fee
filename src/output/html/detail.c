#include "output/html/detail.h"
#include "base/varint.h"
#include "output/html/places.h"

#define BUDGET (5 * MIB)
#define EVERYWHERE INT64_MAX
/* A whole number below this is exact in JavaScript, even with its sign and its tag. */
#define MAX_WHOLE 0x1p50

/* The tag of a number that follows as a double. Those of whole numbers are even. */
enum { REAL = 1 };
/* What a shape takes in memory, beside its text. */
enum { SHAPE_OVERHEAD = 48 };

/* Stored as varints: the shape, the end since the last end, the length, and the numbers' size. */
struct stored_mark {
	const char *shape;
	int64_t begin_ns;
	int64_t end_ns;
	struct text numbers;
};

static uint64_t zigzag(int64_t value)
{
	return value < 0 ? 2 * ~(uint64_t)value + 1 : 2 * (uint64_t)value;
}

static void keep(struct kept_marks *kept, struct stored_mark mark)
{
	ptrdiff_t shape;

	if (!kept->shapes) {
		sh_new_arena(kept->shapes);
		/* Growing by steps would leave as much again in holes of the heap. */
		buffer_reserve(&kept->bytes, BUDGET);
	}
	shape = shgeti(kept->shapes, mark.shape);
	if (shape < 0) {
		shape = shlen(kept->shapes);
		shputs(kept->shapes, (struct shape){ (char *)mark.shape });
		kept->shapes_size += strlen(mark.shape) + SHAPE_OVERHEAD;
	}
	buffer_put_varint(&kept->bytes, shape);
	buffer_put_varint(&kept->bytes, zigzag(mark.end_ns - kept->last_end_ns));
	buffer_put_varint(&kept->bytes, mark.end_ns - mark.begin_ns);
	buffer_put_delimited(&kept->bytes, mark.numbers);
	kept->last_end_ns = mark.end_ns;
}

/* Replaces the mark by the one after it. */
static bool take_mark(const struct kept_marks *kept, struct cursor *marks, struct stored_mark *mark)
{
	uint64_t step;

	if (!marks->rest.size)
		return false;
	mark->shape = kept->shapes[cursor_varint(marks)].key;
	step = cursor_varint(marks);
	mark->end_ns += (int64_t)(step & 1 ? ~(step / 2) : step / 2);
	mark->begin_ns = mark->end_ns - (int64_t)cursor_varint(marks);
	mark->numbers = cursor_delimited(marks);
	return true;
}

static void free_kept(struct kept_marks *kept)
{
	buffer_free(&kept->bytes);
	shfree(kept->shapes);
}

static int64_t distance_of(const struct html_detail *detail, int64_t begin_ns, int64_t end_ns)
{
	int64_t nearest_ns = EVERYWHERE - 1;

	array_each(place, detail->places)
		nearest_ns = MIN(nearest_ns, MAX(MAX(begin_ns - *place, *place - end_ns), 0));
	return nearest_ns;
}

/* Cuts the radius to a little below the farthest mark. */
static void shrink(struct html_detail *detail)
{
	struct kept_marks old = detail->kept;
	struct cursor marks = { buffer_text(&old.bytes) };
	struct stored_mark mark = { 0 };
	int64_t farthest_ns = 0;

	while (take_mark(&old, &marks, &mark))
		farthest_ns = MAX(farthest_ns, distance_of(detail, mark.begin_ns, mark.end_ns));
	detail->radius_ns = farthest_ns - farthest_ns / 6;
	detail->kept = (struct kept_marks){ 0 };
	marks.rest = buffer_text(&old.bytes);
	for (mark.end_ns = 0; take_mark(&old, &marks, &mark);)
		if (distance_of(detail, mark.begin_ns, mark.end_ns) < detail->radius_ns)
			keep(&detail->kept, mark);
	free_kept(&old);
}

static void put_number(struct html_detail *detail, double number)
{
	put_unsigned(&detail->words, NULL, 0);
	if (fabs(number) < MAX_WHOLE && number == rint(number)) {
		buffer_put_varint(&detail->numbers, 2 * zigzag((int64_t)number));
		return;
	}
	buffer_put_varint(&detail->numbers, REAL);
	buffer_put_u64(&detail->numbers, bits_of_real(number));
}

static void put_field(struct field_writer *writer, const struct field *field)
{
	struct html_detail *detail = container_of(writer, struct html_detail, fields);

	put_key(&detail->words, field->name);
	if (field->type == FIELD_TEXT)
		put_text(&detail->words, NULL, field->bytes);
	else if (field->type == FIELD_REAL)
		put_number(detail, field->real);
	else if (field->type == FIELD_SIGNED)
		put_number(detail, (double)field->signed_number);
	else
		put_number(detail, (double)field->number);
}

void html_detail_init(struct html_detail *detail, const struct report *report)
{
	*detail = (struct html_detail){ html_places(report), EVERYWHERE,
					.fields = { VIEW_DETAILS, put_field } };
}

void html_detail_free(struct html_detail *detail)
{
	arrfree(detail->places);
	free_kept(&detail->kept);
	buffer_free(&detail->shape);
	buffer_free(&detail->numbers);
}

bool html_detail_open(struct html_detail *detail, size_t track, const char *kind, int64_t begin_ns,
		      int64_t end_ns)
{
	if (!html_detail_is_whole(detail) &&
	    distance_of(detail, begin_ns, end_ns) >= detail->radius_ns)
		return false;
	detail->begin_ns = begin_ns;
	detail->end_ns = MAX(end_ns, begin_ns);
	detail->shape.size = detail->numbers.size = 0;
	detail->words = (struct json_out){ &detail->shape };
	put_array(&detail->words, NULL);
	put_unsigned(&detail->words, NULL, track);
	put_string(&detail->words, NULL, kind);
	put_object(&detail->words, NULL);
	return true;
}

void html_detail_word(struct html_detail *detail, const char *key, const char *word)
{
	if (word)
		put_string(&detail->words, key, word);
}

void html_detail_flag(struct html_detail *detail, const char *key, bool flag)
{
	if (flag)
		put_bool(&detail->words, key, true);
}

void html_detail_number(struct html_detail *detail, const char *key, double number)
{
	if (!isfinite(number))
		return;
	put_key(&detail->words, text_of(key));
	put_number(detail, number);
}

void html_detail_time(struct html_detail *detail, const char *key, int64_t ns)
{
	html_detail_number(detail, key, ns == TIME_UNKNOWN ? NAN : (double)ns);
}

void html_detail_close(struct html_detail *detail)
{
	end_object(&detail->words);
	end_array(&detail->words);
	keep(&detail->kept, (struct stored_mark){ buffer_string(&detail->shape), detail->begin_ns,
						  detail->end_ns, buffer_text(&detail->numbers) });
	while (detail->kept.bytes.size + detail->kept.shapes_size > BUDGET)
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
	put_array(json, "shapes");
	for (ptrdiff_t i = 0; i < shlen(detail->kept.shapes); i++) {
		buffer_puts(json->buffer, i ? "," : "");
		buffer_puts(json->buffer, detail->kept.shapes[i].key);
	}
	end_array(json);
}
