#include "source/gstreamer/latency_record.h"
#include "timeline/clock.h"

bool latency_record_starts(struct text text)
{
	return text_starts(text, "latency,") || text_starts(text, "element-latency,");
}

/* Up to the comma or semicolon that ends it. */
static struct text take_value(struct text *rest)
{
	bool quoted = text_take(rest, "\"");
	struct text value;
	size_t size = 0;

	while (size < rest->size && !strchr(quoted ? "\"" : ",;", rest->data[size]))
		size += rest->data[size] == '\\' ? 2 : 1;
	value = text_head(*rest, size);
	*rest = text_after(*rest, size + quoted);
	return value;
}

static bool parse_time(struct text value, int64_t *time_ns)
{
	uint64_t number;

	if (!text_to_u64(value, &number) || number > TIME_LIMIT / 2)
		return false;
	*time_ns = number;
	return true;
}

/* Before GStreamer 1.16, `src` and `sink` name an element and its pad in one word. */
static bool set_field(struct latency_record *record, struct text key, struct text value)
{
	if (text_is(key, "time"))
		return parse_time(value, &record->latency_ns);
	if (text_is(key, "ts"))
		return parse_time(value, &record->end_ns);
	if (text_is(key, "element") || text_is(key, "src-element") ||
	    (text_is(key, "src") && !record->element.size && !record->of_element))
		record->element = value;
	if (text_is(key, "sink-element") || (text_is(key, "sink") && !record->sink.size))
		record->sink = value;
	return true;
}

bool latency_record_parse(struct text text, struct latency_record *record)
{
	struct text key;

	*record = (struct latency_record){ text_take(&text, "element-"), .latency_ns = TIME_UNKNOWN,
					   .end_ns = TIME_UNKNOWN };
	if (!text_take(&text, "latency"))
		return false;
	while (text_take(&text, ","))
		if (!text_take_until(&text, '=', &key) || !text_take_past(&text, ")") ||
		    !set_field(record, text_trim(key), take_value(&text)))
			return false;
	return text_take(&text, ";") && record->latency_ns != TIME_UNKNOWN &&
	       record->element.size && (record->of_element || record->sink.size);
}
