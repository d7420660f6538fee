#include "source/ftrace/text/line.h"
#include "source/ftrace/encoding.h"

#define MARK_WRITE "tracing_mark_write"

enum { NAME_COLUMNS = 16, MAX_FLAGS = 8 };

static bool is_word_character(char c)
{
	return (uint8_t)((c | 0x20) - 'a') < 26 || is_digit(c) || c == '_';
}

static inline void skip_blanks(struct text *text)
{
	const char *at = text->data, *end = text_end(*text);

	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	*text = text_between(at, end);
}

/* As text_take_u64(), but inline and short of overflow: this runs for every line of a trace. */
static inline size_t take_digits(struct text *text, uint64_t *value)
{
	size_t count = 0, most = MIN(text->size, 19);
	uint64_t sum = 0;

	for (unsigned digit; count < most && (digit = (uint8_t)text->data[count] - '0') < 10;
	     count++)
		sum = sum * 10 + digit;
	*text = (struct text){ text->data + count, text->size - count };
	*value = sum;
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

static inline bool take_time(struct text *rest, struct text_line *line)
{
	static const uint32_t ns_per_digit[] = { 100000000, 10000000, 1000000, 100000, 10000,
						 1000,	    100,      10,      1 };
	struct text text = *rest;
	uint64_t fraction;

	if (!take_digits(&text, &line->raw_time))
		return false;
	line->counts_ticks = !take_character(&text, '.');
	if (!line->counts_ticks) {
		size_t decimals = take_digits(&text, &fraction);

		if (!decimals || decimals > 9)
			return false;
		line->raw_time = line->raw_time * NS_PER_S + fraction * ns_per_digit[decimals - 1];
	}
	if (!take_character(&text, ':'))
		return false;
	*rest = text;
	return true;
}

/* The third of the flags says in which kind of interrupt the event came. */
static enum irq_context context_of(struct text flags)
{
	if (flags.size < 3)
		return IRQ_CONTEXT_UNKNOWN;
	if (flags.data[2] == '.')
		return IRQ_CONTEXT_NONE;
	return flags.data[2] == 's' ? IRQ_CONTEXT_SOFT : IRQ_CONTEXT_HARD;
}

/* From just after the bracket that opens the CPU's number. */
static bool parse_from_cpu(struct text rest, struct text_line *line)
{
	size_t length = 0;
	uint64_t cpu;

	if (!take_digits(&rest, &cpu) || cpu >= FTRACE_MAX_CPUS || !take_character(&rest, ']'))
		return false;
	line->cpu = cpu;
	line->context = IRQ_CONTEXT_UNKNOWN;
	skip_blanks(&rest);
	if (!take_time(&rest, line)) {
		while (length < MIN(rest.size, MAX_FLAGS) && rest.data[length] != ' ')
			length++;
		line->context = context_of(text_head(rest, length));
		rest = text_after(rest, length);
		skip_blanks(&rest);
		if (!take_time(&rest, line))
			return false;
	}
	skip_blanks(&rest);
	for (length = 0; length < rest.size && is_word_character(rest.data[length]);)
		length++;
	line->event = text_head(rest, length);
	line->body = text_after(rest, length);
	/* This one is a function's name, so the compiler or the sym-offset option may add to it. */
	if ((length && take_character(&line->body, ':')) ||
	    (text_is(line->event, MARK_WRITE) && !text_starts(line->body, " <-") &&
	     text_take_past(&line->body, ": ")))
		return true;
	line->event.size = 0;
	line->body = rest;
	return true;
}

static struct text without_last_blanks(struct text text)
{
	while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
		text.size--;
	return text;
}

static inline struct text trimmed(struct text text)
{
	skip_blanks(&text);
	return without_last_blanks(text);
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

struct owner text_line_thread(const struct text_line *line, struct text *name)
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
	before = text_between(before.data, mark);
	before = trimmed(text_after(before, before.size - MIN(before.size, NAME_COLUMNS)));
	if (!text_is(before, "<...>"))
		*name = before;
	return owner;
}

OUT_OF_LINE static void parse_other_number(struct field *field)
{
	struct text digits = field->bytes, rest;
	bool negative = take_character(&digits, '-'), hex;
	uint64_t number;

	if (!digits.size || !is_digit(*digits.data))
		return;
	rest = digits;
	hex = text_starts(digits, "0x");
	take_digits(&rest, &number);
	/* Leading zeros may mean hexadecimal, as in pointers and masks. */
	if ((rest.size && !text_to_u64(digits, &number)) ||
	    (!hex && digits.size > 1 && *digits.data == '0') || (negative && number > INT64_MAX))
		return;
	field->type = negative ? FIELD_SIGNED : hex ? FIELD_HEX : FIELD_UNSIGNED;
	field->number = negative ? -number : number;
}

void text_field_parse(struct field *field)
{
	struct text rest = field->bytes;
	uint64_t number;
	size_t count = take_digits(&rest, &number);

	if (count && !rest.size && *field->bytes.data != '0') {
		field->type = FIELD_UNSIGNED;
		field->number = number;
	} else if (count || text_starts(rest, "-")) {
		parse_other_number(field);
	}
}

/*
 * The label that ends at `mark`, as in "label=", "label =" or, before a digit, "label:". It must
 * follow a blank in `rest`, or be `first` in the line. Empty if there is none.
 */
static inline struct text label_before(struct text rest, const char *mark, bool first)
{
	const char *end = mark, *start;
	char next = mark + 1 < text_end(rest) ? mark[1] : '\0';

	if (*mark == ':' && !is_digit(next))
		return (struct text){ 0 };
	if (*mark == '=' && end > rest.data && end[-1] == ' ' && next != '=')
		end--;
	for (start = end; start > rest.data && (is_word_character(start[-1]) || start[-1] == '-');)
		start--;
	if (is_digit(*start) || *start == '-' || (start == rest.data ? !first : start[-1] != ' '))
		return (struct text){ 0 };
	return text_between(start, end);
}

/* Takes a value, up to the next label outside braces, and that label, which is empty at the end. */
static inline struct text take_value(struct text *rest, struct text *next_label, bool first)
{
	static const bool is_mark[256] = { ['='] = true, [':'] = true, ['{'] = true, ['}'] = true };
	const char *at = rest->data, *end = text_end(*rest);
	struct text value = *rest;
	size_t depth = 0;

	for (next_label->size = 0; at < end && !next_label->size; at++) {
		if (!is_mark[(uint8_t)*at])
			continue;
		if (*at == '{')
			depth++;
		else if (*at == '}')
			depth -= depth != 0;
		else if (!depth)
			*next_label = label_before(*rest, at, first);
	}
	*rest = text_between(at, end);
	if (!next_label->size)
		return trimmed(value);
	value = trimmed(text_between(value.data, next_label->data));
	if (value.size && value.data[value.size - 1] == ',')
		value.size--;
	else if (value.size && value.data[value.size - 1] == '>' && text_ends(value, "==>"))
		value = trimmed(text_head(value, value.size - strlen("==>")));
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
	fields[0] = field_text(labels[0], text_between(rest->data, colon));
	fields[1] = field_text(labels[1], text_between(colon + 1, bracket));
	*rest = text_between(bracket + strlen(" ["), text_end(*rest));
	text_take_until(rest, ']', &priority);
	fields[2] = field_text(labels[2], priority);
	return true;
}

static size_t plugin_fields(const struct text_line *line, struct text body, struct field *fields)
{
	static const char *const prev[] = { "prev_comm", "prev_pid", "prev_prio" };
	static const char *const next[] = { "next_comm", "next_pid", "next_prio" };
	static const char *const woken[] = { "comm", "pid", "prio" };
	struct text rest = body, state;

	if (text_starts(line->event, "sched_wakeup") && !text_starts(rest, "comm="))
		return take_plugin_thread(&rest, woken, fields) ? 3 : 0;
	if (!text_is(line->event, "sched_switch") || text_starts(rest, "prev_comm=") ||
	    !take_plugin_thread(&rest, prev, fields) || !text_take_word(&rest, &state) ||
	    !text_take(&rest, " ==> ") || !take_plugin_thread(&rest, next, fields + 4))
		return 0;
	fields[3] = field_text("prev_state", state);
	return 7;
}

size_t text_line_split(const struct text_line *line, struct field *fields)
{
	struct text rest = text_trim(line->body), label, value;
	size_t count = plugin_fields(line, rest, fields);

	if (count)
		return count;
	/* What a person wrote has no labels. */
	if (text_ends(line->event, "print") || text_is(line->event, "bputs") ||
	    text_is(line->event, MARK_WRITE) || text_is(line->event, "0")) {
		fields[0] = field_text("text", rest);
		return 1;
	}
	value = take_value(&rest, &label, true);
	if (value.size)
		fields[count++] = field_text("text", value);
	while (label.size && count < LINE_MAX_FIELDS) {
		struct text name = label;

		/* The last field that there is room for holds all that remains. */
		value = count + 1 == LINE_MAX_FIELDS ? rest : take_value(&rest, &label, false);
		fields[count++] = (struct field){ name, FIELD_TEXT, .bytes = value };
	}
	return count;
}

size_t text_line_fields(const struct text_line *line, struct field *fields)
{
	size_t count = text_line_split(line, fields);

	for (size_t i = 0; i < count; i++)
		if (!text_is(fields[i].name, "text"))
			text_field_parse(&fields[i]);
	return count;
}
