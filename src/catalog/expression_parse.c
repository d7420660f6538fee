/* The grammar of perf's metric language, by recursive descent. */
#include <ctype.h>
#include <math.h>

#include "base/buffer.h"
#include "catalog/expression.h"
#include "catalog/steps.h"

#define DIGITS "0123456789"

struct parser {
	struct builder builder;
	const char *text, *at;
	unsigned nesting;
	struct buffer name;
};

static const struct {
	char symbol;
	int precedence;
	enum operation operation;
} operators[] = {
	{ '|', 1, OP_OR },	  { '^', 2, OP_XOR },	   { '&', 3, OP_AND },
	{ '<', 4, OP_LESS },	  { '>', 4, OP_GREATER },  { '+', 5, OP_ADD },
	{ '-', 5, OP_SUBTRACT },  { '*', 6, OP_MULTIPLY }, { '/', 6, OP_DIVIDE },
	{ '%', 6, OP_REMAINDER },
};

static const struct function {
	const char *name;
	enum operation operation;
	enum operand_kind kind; /* for OP_OPERAND, whose argument is a name */
} functions[] = {
	{ "min", OP_MIN },
	{ "max", OP_MAX },
	{ "d_ratio", OP_RATIO },
	{ "source_count", OP_OPERAND, OPERAND_SOURCE_COUNT },
	{ "has_event", OP_OPERAND, OPERAND_HAS_EVENT },
	{ "strcmp_cpuid_str", OP_OPERAND, OPERAND_CPUID },
};

static char peek(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t\r\n");
	return *parser->at;
}

static int expected(struct parser *parser, const char *what)
{
	if (!peek(parser))
		return error_set(parser->builder.error, "expected %s at the end", what);
	return error_set(parser->builder.error, "expected %s at character %td, before '%.16s'",
			 what, parser->at - parser->text + 1, parser->at);
}

static bool take(struct parser *parser, char symbol)
{
	if (peek(parser) != symbol)
		return false;
	parser->at++;
	return true;
}

static size_t word_length(const char *at)
{
	for (size_t length = 0;; length++) {
		if (at[length] == '\\' && at[length + 1] && strchr("-,=", at[length + 1]))
			length++;
		else if (!at[length] ||
			 (!isalnum((unsigned char)at[length]) && !strchr("_.:@?", at[length])))
			return length;
	}
}

static size_t number_length(const char *at)
{
	size_t length = strspn(at, DIGITS), exponent;

	if (at[length] == '.' && (length || is_digit(at[1])))
		length += 1 + strspn(at + length + 1, DIGITS);
	if (!length || at[length] != 'e')
		return length;
	exponent = length + 1 + (at[length + 1] == '-');
	return is_digit(at[exponent]) ? exponent + strspn(at + exponent, DIGITS) : length;
}

static bool at_word(struct parser *parser, const char *word)
{
	peek(parser);
	return text_is((struct text){ parser->at, word_length(parser->at) }, word);
}

static bool take_word(struct parser *parser, const char *word)
{
	if (!at_word(parser, word))
		return false;
	parser->at += strlen(word);
	return true;
}

static int parse_name(struct parser *parser, enum operand_kind kind)
{
	const char *end;

	if (at_word(parser, "if") || at_word(parser, "else") || !word_length(parser->at))
		return expected(parser, "a name or a number");
	parser->name.size = 0;
	if (kind == OPERAND_LITERAL)
		buffer_putc(&parser->name, '#');
	for (end = parser->at + word_length(parser->at); parser->at < end; parser->at++) {
		char c = *parser->at == '@' ? '/' : *parser->at;

		if (c != '\\')
			buffer_putc(&parser->name,
				    kind == OPERAND_LITERAL ? tolower((unsigned char)c) : c);
	}
	return builder_operand(&parser->builder, kind, buffer_string(&parser->name));
}

static int parse_binary(struct parser *parser, int precedence);
static int parse_conditional(struct parser *parser);

static int closed(struct parser *parser, int result)
{
	return result < 0 || take(parser, ')') ? result : expected(parser, "')'");
}

static int parse_call(struct parser *parser, const struct function *function)
{
	struct step step = { function->operation };

	if (!take(parser, '('))
		return expected(parser, "'('");
	if (function->operation == OP_OPERAND)
		return closed(parser, parse_name(parser, function->kind));
	step.a = parse_binary(parser, 0);
	if (step.a < 0)
		return -1;
	step.b = take(parser, ',') ? parse_binary(parser, 0) : expected(parser, "','");
	/* perf's take two values, but Arm's take any number. */
	while (step.b >= 0 && step.operation != OP_RATIO && take(parser, ',')) {
		step.a = builder_step(&parser->builder, step);
		step.b = step.a < 0 ? -1 : parse_binary(parser, 0);
	}
	return closed(parser, builder_step(&parser->builder, step));
}

/* The longest token wins, so "3d" is a name. */
static int parse_word(struct parser *parser)
{
	struct text number = { parser->at, number_length(parser->at) };
	double value;

	if (number.size && number.size >= word_length(parser->at)) {
		parser->name.size = 0;
		buffer_put_text(&parser->name, number);
		parser->at += number.size;
		value = strtod(buffer_string(&parser->name), NULL);
		return builder_constant(&parser->builder, value);
	}
	if (take_word(parser, "NaN"))
		return builder_constant(&parser->builder, NAN);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (take_word(parser, functions[i].name))
			return parse_call(parser, &functions[i]);
	return parse_name(parser, OPERAND_NAME);
}

static int nested(struct parser *parser, int (*parse)(struct parser *parser))
{
	int result;

	if (parser->nesting == EXPRESSION_MAX_NESTING)
		return error_set(parser->builder.error, "nested deeper than the limit of %d levels",
				 EXPRESSION_MAX_NESTING);
	parser->nesting++;
	result = parse(parser);
	parser->nesting--;
	return result;
}

static int parse_unary(struct parser *parser)
{
	int inner;

	if (take(parser, '('))
		return closed(parser, parse_conditional(parser));
	if (take(parser, '#'))
		return parse_name(parser, OPERAND_LITERAL);
	if (!take(parser, '-'))
		return parse_word(parser);
	inner = nested(parser, parse_unary);
	return builder_step(&parser->builder, (struct step){ OP_NEGATE, inner, inner });
}

/* Takes the operators that bind tighter than `precedence`. */
static int parse_binary(struct parser *parser, int precedence)
{
	int left = nested(parser, parse_unary);

	while (left >= 0) {
		size_t i = 0;
		int right;

		while (i < ARRAY_SIZE(operators) && operators[i].symbol != peek(parser))
			i++;
		if (i == ARRAY_SIZE(operators) || operators[i].precedence <= precedence)
			break;
		parser->at++;
		right = parse_binary(parser, operators[i].precedence);
		left = builder_step(&parser->builder,
				    (struct step){ operators[i].operation, left, right });
	}
	return left;
}

static int parse_conditional(struct parser *parser)
{
	struct step step = { OP_CHOOSE, parse_binary(parser, 0) };

	if (step.a < 0 || !take_word(parser, "if"))
		return step.a;
	step.c = parse_binary(parser, 0);
	if (step.c < 0)
		return -1;
	step.b = take_word(parser, "else") ? nested(parser, parse_conditional)
					   : expected(parser, "'else'");
	return builder_step(&parser->builder, step);
}

const struct expression *expression_compile(struct arena *arena, const char *text,
					    struct error *error)
{
	struct parser parser = { { arena, error }, text, text };
	int result = parse_conditional(&parser);

	if (result >= 0 && peek(&parser))
		result = expected(&parser, "an operator");
	buffer_free(&parser.name);
	return builder_finish(&parser.builder, result, text);
}
