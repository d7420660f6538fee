#include <time.h>

#include "source/kernel_log/line.h"
#include "timeline/clock.h"

/* What may come before the kernel's own stamp: a level, or the prefix of a logger. */
enum { MAX_PREFIX = 128, MAX_DATE = 64, MICROSECOND_DIGITS = 6, LAST_YEAR = 2100 };

static const struct {
	const char *format;
	bool kernels_only; /* otherwise it is syslog's, whose lines say whose they are */
} dates[] = {
	{ "[%a %b %d %H:%M:%S %Y", true }, /* dmesg -T */
	{ "[%b%d %H:%M", true },	   /* dmesg -H */
	{ "%m-%d %H:%M:%S", true },	   /* logcat -b kernel */
	{ "%Y-%m-%dT%H:%M:%S" },	   { "%b %d %H:%M:%S" }, { "%a %Y-%m-%d %H:%M:%S" },
};

/* "12.345678". Other programs' logs have fewer digits. */
static bool take_seconds(struct text *rest, int64_t *ns)
{
	struct text at = text_trim(*rest), fraction;
	uint64_t seconds, microseconds;

	if (!text_take_u64(&at, 10, &seconds) || seconds > UINT32_MAX || !text_take(&at, "."))
		return false;
	fraction = at;
	if (!text_take_u64(&at, 10, &microseconds) || fraction.size - at.size != MICROSECOND_DIGITS)
		return false;
	*ns = seconds * NS_PER_S + microseconds * NS_PER_US;
	*rest = at;
	return true;
}

/* "6,339,5140900,-;", as /dev/kmsg has it. */
static bool take_record(struct text *rest, struct log_line *line)
{
	struct text at = *rest;
	uint64_t number;

	for (int i = 0; i < 3; i++)
		if (!text_take_u64(&at, 10, &number) || !text_take(&at, ","))
			return false;
	if (!text_find(text_head(at, MAX_PREFIX), ";") || number > TIME_LIMIT / NS_PER_US)
		return false;
	text_take_past(&at, ";");
	*line = (struct log_line){ STAMP_BOOT, number * NS_PER_US };
	*rest = at;
	return true;
}

/* The last such stamp among the prefixes is the kernel's: a serial logger's comes before it. */
static bool take_stamp(struct text *rest, struct log_line *line)
{
	const char *limit = text_end(text_head(*rest, MAX_PREFIX));

	for (struct text at = *rest; text_take_past(&at, "[") && at.data <= limit;) {
		bool delta = (at = text_trim(at), text_take(&at, "+"));
		int64_t ns;

		if (!take_seconds(&at, &ns) || !(text_starts(at, "]") || text_starts(at, " <")) ||
		    !text_take_past(&at, "]"))
			continue;
		*line = (struct log_line){ delta ? STAMP_DELTA : STAMP_BOOT, ns };
		*rest = at;
		/* Later brackets belong to the message. */
		limit = text_end(text_head(at, 2));
	}
	/* With CONFIG_PRINTK_CALLER, the thread or the CPU follows at once. */
	if (line->stamp && text_starts(*rest, "["))
		text_take_past(rest, "]");
	return line->stamp;
}

/* Returns whether the line must go on to say that it is the kernel's. */
static bool take_date(struct text *rest, struct log_line *line)
{
	char head[MAX_DATE];

	text_copy(*rest, head, sizeof(head));
	for (size_t i = 0; i < ARRAY_SIZE(dates); i++) {
		/* Some forms have no year. This one has a 29 February. */
		struct tm date = { .tm_year = 2000 - 1900 };
		const char *end = strptime(head, dates[i].format, &date);
		bool by_dmesg = dates[i].kernels_only;
		int64_t digit_ns = NS_PER_S;

		if (!end || date.tm_year < 1970 - 1900 || date.tm_year > LAST_YEAR - 1900)
			continue;
		*line = (struct log_line){ STAMP_WALL, timegm(&date) * NS_PER_S };
		by_dmesg |= *end == ',' && strspn(end + 1, "0123456789") == MICROSECOND_DIGITS;
		if (*end == '.' || *end == ',')
			while (is_digit(*++end))
				line->time_ns += (*end - '0') * (digit_ns /= 10);
		*rest = text_after(*rest, end - head + strcspn(end, " "));
		return !by_dmesg;
	}
	return false;
}

/* What dmesg -x and -r put first. */
static void take_level(struct text *rest)
{
	if (text_starts(*rest, "kern  :")) {
		text_take_past(rest, ":");
		text_take_past(rest, ":");
	} else if (rest->size > 2 && rest->data[0] == '<' && rest->data[2] == '>') {
		*rest = text_after(*rest, 3);
	}
	*rest = text_trim(*rest);
}

/* dmesg -J gives each member a line. */
static bool take_member(struct text *rest, struct log_line *line)
{
	if (text_take(rest, "\"time\":")) {
		line->stamp = take_seconds(rest, &line->time_ns) ? STAMP_BOOT : STAMP_NONE;
		rest->size = 0;
		return true;
	}
	if (!text_take(rest, "\"msg\": \""))
		return false;
	rest->size -= text_ends(*rest, "\"");
	return true;
}

struct log_line log_line_parse(struct text text, struct buffer *scratch)
{
	struct text rest = text_trim(plain_line(text, scratch)), after;
	struct log_line line = { 0 };

	take_level(&rest);
	if (!take_record(&rest, &line) && !take_member(&rest, &line) && !take_stamp(&rest, &line) &&
	    take_date(&rest, &line) && !text_find(text_head(rest, MAX_PREFIX), " kernel: "))
		return (struct log_line){ 0 };
	after = text_head(rest, MAX_PREFIX);
	if (text_take_past(&after, " kernel: "))
		rest = text_between(after.data, text_end(rest));
	line.message = text_trim(rest);
	return line;
}
