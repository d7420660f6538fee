#include <math.h>

#include "source/tracepoints/marker_text.h"

/* gpuvis pairs by number alone, so all its spans share a track. */
#define GPUVIS_TRACK "markers"

static bool take_integer(struct text *rest, uint64_t *number)
{
	bool negative = text_take(rest, "-");

	if (!text_take_u64(rest, text_take(rest, "0x") ? 16 : 10, number))
		return false;
	*number = negative ? -*number : *number;
	return true;
}

/* "NAME|NUMBER". The name may have bars of its own, and some writers add fields at the end. */
static bool split_name_and_number(struct text text, struct marker_text *marker)
{
	for (struct text rest = text; text_take_past(&rest, "|");) {
		struct text number = rest;

		marker->name = text_between(text.data, rest.data - 1);
		if ((marker->form == FORM_COUNTER ? text_take_real(&number, &marker->value)
						  : take_integer(&number, &marker->cookie)) &&
		    (!number.size || *number.data == '|'))
			return true;
	}
	return false;
}

/* From just after the pid. */
static bool parse_atrace_fields(char letter, struct text rest, struct marker_text *marker)
{
	marker->form = strchr("BSG", letter)   ? FORM_BEGIN
		       : strchr("EFH", letter) ? FORM_END
		       : letter == 'C'	       ? FORM_COUNTER
					       : FORM_INSTANT;
	switch (letter) {
	case 'E':
		return true;
	case 'B':
	case 'I':
		marker->name = rest;
		return true;
	case 'C':
		return split_name_and_number(rest, marker);
	case 'S':
	case 'F':
		if (!split_name_and_number(rest, marker))
			return false;
		marker->track = marker->name;
		return marker->track.size;
	case 'N':
		text_take_until(&rest, '|', &marker->track);
		marker->name = rest;
		return marker->track.size;
	case 'G':
		text_take_until(&rest, '|', &marker->track);
		return marker->track.size && split_name_and_number(rest, marker);
	case 'H':
		/* Android 13 repeats the name between the track and the cookie. */
		if (!split_name_and_number(rest, marker))
			return false;
		text_take_until(&marker->name, '|', &marker->track);
		return marker->track.size;
	default:
		return false;
	}
}

static bool parse_atrace(struct text line, struct marker_text *marker)
{
	struct text rest = text_after(line, 2);
	bool negative = text_take(&rest, "-");
	uint64_t pid;

	if (text_is(line, "E") || text_is(line, "E|"))
		return parse_atrace_fields('E', rest, marker);
	if (line.size < 3 || line.data[1] != '|' || !text_take_u64(&rest, 10, &pid) ||
	    pid > INT32_MAX || !(text_take(&rest, "|") || *line.data == 'E'))
		return false;
	marker->pid = negative ? 0 : pid;
	return parse_atrace_fields(*line.data, rest, marker);
}

static bool take_duration(struct text *rest, double unit_ns, struct marker_text *marker)
{
	double count;

	if (!text_take_real(rest, &count) || fabs(count * unit_ns) > (double)TIME_LIMIT / 4)
		return false;
	marker->form = FORM_WHOLE_SPAN;
	marker->duration_ns = llround(count * unit_ns);
	return true;
}

/* "NAME (KEY=NUMBER)". */
static bool parse_gpuvis(struct text line, struct marker_text *marker)
{
	const char *bracket = text_ends(line, ")") ? memrchr(line.data, '(', line.size) : NULL;
	struct text rest;

	if (!bracket)
		return false;
	marker->name = text_trim(text_between(line.data, bracket));
	rest = text_between(bracket + 1, text_end(line));
	if (text_take(&rest, "lduration="))
		return take_duration(&rest, 1, marker);
	if (text_take(&rest, "duration="))
		return take_duration(&rest, NS_PER_MS, marker);
	marker->form = text_starts(rest, "begin_ctx=") ? FORM_BEGIN : FORM_END;
	marker->track = text_of(GPUVIS_TRACK);
	return (text_take(&rest, "begin_ctx=") || text_take(&rest, "end_ctx=")) &&
	       take_integer(&rest, &marker->cookie);
}

struct marker_text marker_text_parse(struct text line)
{
	struct marker_text atrace = { .pid = PID_UNKNOWN }, gpuvis = atrace;
	struct marker_text *marker = parse_atrace(line, &atrace)   ? &atrace
				     : parse_gpuvis(line, &gpuvis) ? &gpuvis
								   : NULL;

	if (!marker)
		return (struct marker_text){ FORM_FREE_TEXT, PID_UNKNOWN, line };
	if (marker->form == FORM_END)
		marker->name.size = 0;
	return *marker;
}
