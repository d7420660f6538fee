#include "source/ftrace/text/line.h"
#include "source/ftrace/encoding.h"

enum { NAME_COLUMNS = 16, MAX_FLAGS = 8 };

static bool is_word_character(char c)
{
	return (uint8_t)((c | 0x20) - 'a') < 26 || is_digit(c) || c == '_';
}

static void skip_blanks(struct text *text)
{
	while (text->size && (*text->data == ' ' || *text->data == '\t')) {
		text->data++;
		text->size--;
	}
}

/* As text_take_u64(), but inline and short of overflow: this runs for every line of a trace. */
static inline size_t take_digits(struct text *text, uint64_t *value)
{
	size_t count = 0, most = MIN(text->size, 19);

	for (*value = 0; count < most && is_digit(text->data[count]); count++)
		*value = *value * 10 + (text->data[count] - '0');
	text->data += count;
	text->size -= count;
	return count;
}

static inline bool take_character(struct text *text, char c)
{
	if (!text->size || *text->data != c)
		return false;
	text->data++;
	text->size--;
	return true;
}

static bool take_time(struct text *rest, struct text_line *line)
{
	struct text text = *rest;
	uint64_t fraction;

	if (!take_digits(&text, &line->raw_time))
		return false;
	line->counts_ticks = !take_character(&text, '.');
	if (!line->counts_ticks) {
		size_t decimals = take_digits(&text, &fraction);

		if (!decimals || decimals > 9)
			return false;
		for (; decimals < 9; decimals++)
			fraction *= 10;
		line->raw_time = line->raw_time * NS_PER_S + fraction;
	}
	if (!take_character(&text, ':'))
		return false;
	*rest = text;
	return true;
}

/* From just after the bracket that opens the CPU's number. */
static bool parse_from_cpu(struct text rest, struct text_line *line)
{
	size_t length = 0;
	uint64_t cpu;

	if (!take_digits(&rest, &cpu) || cpu >= FTRACE_MAX_CPUS || !take_character(&rest, ']'))
		return false;
	line->cpu = cpu;
	skip_blanks(&rest);
	if (!take_time(&rest, line)) {
		while (length < MIN(rest.size, MAX_FLAGS) && rest.data[length] != ' ')
			length++;
		rest = text_after(rest, length);
		skip_blanks(&rest);
		if (!take_time(&rest, line))
			return false;
	}
	skip_blanks(&rest);
	for (length = 0; length < rest.size && is_word_character(rest.data[length]);)
		length++;
	if (length == rest.size || rest.data[length] != ':')
		length = 0;
	line->event = text_head(rest, length);
	line->body = text_after(rest, length ? length + 1 : 0);
	return true;
}

static struct text without_last_blanks(struct text text)
{
	while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
		text.size--;
	return text;
}

bool text_line_parse(struct text text, struct text_line *line)
{
	struct text rest = text;

	for (const char *bracket; rest.size && (bracket = memchr(rest.data, '[', rest.size));) {
		struct text before = without_last_blanks(text_between(text.data, bracket));

		rest = text_between(bracket + 1, text_end(text));
		line->before_cpu = before;
		if (before.size &&
		    (is_digit(before.data[before.size - 1]) || text_ends(before, ")")) &&
		    parse_from_cpu(rest, line))
			return true;
	}
	return false;
}

struct owner text_line_owner(const struct text_line *line, struct text *name)
{
	struct text before = line->before_cpu, number;
	struct owner owner = NO_OWNER;
	const char *mark = memrchr(before.data, '(', before.size);
	uint64_t id;

	*name = text_of("");
	if (mark && text_ends(before, ")")) {
		number = text_trim(text_between(mark + 1, text_end(before)));
		if (take_digits(&number, &id) && id <= INT32_MAX)
			owner.pid = id;
		before = text_between(before.data, mark);
	}
	mark = memrchr(before.data, '-', before.size);
	number = mark ? text_between(mark + 1, text_end(before)) : *name;
	if (!take_digits(&number, &id) || id > INT32_MAX)
		return owner;
	owner.tid = id;
	owner.pid = owner.pid == PID_UNKNOWN ? owner.tid : owner.pid;
	before = text_between(before.data, mark);
	before = text_trim(text_after(before, before.size - MIN(before.size, NAME_COLUMNS)));
	if (!text_is(before, "<...>"))
		*name = before;
	return owner;
}

static struct field field_of(struct text name, struct text value)
{
	struct field field = { name, FIELD_TEXT, .bytes = value };
	struct text digits = value;
	bool negative = take_character(&digits, '-'), hex = text_starts(digits, "0x");
	uint64_t number;

	/* Leading zeros may mean hexadecimal, as in pointers and masks. */
	if (!text_to_u64(digits, &number) || (!hex && digits.size > 1 && *digits.data == '0') ||
	    (negative && number > INT64_MAX))
		return field;
	field.type = negative ? FIELD_SIGNED : hex ? FIELD_HEX : FIELD_UNSIGNED;
	field.number = negative ? -number : number;
	return field;
}

/* Takes "label=", "label =" or, before a digit, "label:". */
static bool take_label(struct text *rest, struct text *label)
{
	struct text after;
	size_t length = 0;

	while (length < rest->size &&
	       (is_word_character(rest->data[length]) || rest->data[length] == '-'))
		length++;
	after = text_after(*rest, length);
	if (!length || is_digit(*rest->data) || *rest->data == '-' || text_starts(after, " =="))
		return false;
	if (!text_take(&after, "=") && !text_take(&after, " =") &&
	    !(text_take(&after, ":") && after.size && is_digit(*after.data)))
		return false;
	*label = text_head(*rest, length);
	*rest = after;
	return true;
}

/* Takes a value, up to the next label outside braces, and that label, which is empty at the end. */
static struct text take_value(struct text *rest, struct text *next_label, bool at_word)
{
	struct text value = *rest;
	size_t depth = 0;

	*next_label = text_of("");
	for (value.size = 0; rest->size && !(at_word && !depth && take_label(rest, next_label));
	     value.size++) {
		char c = *rest->data;

		depth += c == '{';
		depth -= c == '}' && depth;
		at_word = c == ' ';
		*rest = text_after(*rest, 1);
	}
	value = text_trim(value);
	if (next_label->size && text_ends(value, ","))
		value.size--;
	else if (next_label->size && text_ends(value, "==>"))
		value = text_trim(text_head(value, value.size - strlen("==>")));
	return value;
}

/* Takes "name:pid [priority]", as trace-cmd's scheduler plugin prints a thread. */
static bool take_plugin_thread(struct text *rest, const char *const labels[3], struct field *fields)
{
	const char *bracket = text_find(*rest, " [");
	const char *colon = bracket ? memrchr(rest->data, ':', bracket - rest->data) : NULL;
	struct text priority = { 0 };

	if (!colon)
		return false;
	fields[0] = (struct field){ text_of(labels[0]), FIELD_TEXT,
				    .bytes = text_between(rest->data, colon) };
	fields[1] = field_of(text_of(labels[1]), text_between(colon + 1, bracket));
	*rest = text_between(bracket + strlen(" ["), text_end(*rest));
	text_take_until(rest, ']', &priority);
	fields[2] = field_of(text_of(labels[2]), priority);
	return true;
}

static size_t plugin_fields(const struct text_line *line, struct field *fields)
{
	static const char *const prev[] = { "prev_comm", "prev_pid", "prev_prio" };
	static const char *const next[] = { "next_comm", "next_pid", "next_prio" };
	static const char *const woken[] = { "comm", "pid", "prio" };
	struct text rest = text_trim(line->body), state;

	if (text_starts(line->event, "sched_wakeup") && !text_starts(rest, "comm="))
		return take_plugin_thread(&rest, woken, fields) ? 3 : 0;
	if (!text_is(line->event, "sched_switch") || text_starts(rest, "prev_comm=") ||
	    !take_plugin_thread(&rest, prev, fields) || !text_take_word(&rest, &state) ||
	    !text_take(&rest, " ==> ") || !take_plugin_thread(&rest, next, fields + 4))
		return 0;
	fields[3] = field_of(text_of("prev_state"), state);
	return 7;
}

size_t text_line_fields(const struct text_line *line, struct field *fields)
{
	struct text rest = text_trim(line->body), label, value;
	size_t count = plugin_fields(line, fields);

	if (count)
		return count;
	/* What a person wrote has no labels. */
	if (text_ends(line->event, "print") || text_is(line->event, "bputs") ||
	    text_is(line->event, "tracing_mark_write")) {
		fields[0] = field_text("text", rest);
		return 1;
	}
	value = take_value(&rest, &label, true);
	if (value.size)
		fields[count++] = field_text("text", value);
	while (label.size && count < LINE_MAX_FIELDS) {
		struct text name = label;

		fields[count++] = field_of(name, take_value(&rest, &label, false));
	}
	return count;
}
