/* Inside an expression: a list of steps, each using only earlier ones. The last is the result. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "catalog/operand.h"

struct expression;

enum operation {
	OP_CONSTANT,
	OP_OPERAND,
	OP_NEGATE,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_LESS,
	OP_GREATER,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_MIN,
	OP_MAX,
	OP_RATIO,
	OP_CHOOSE, /* a if c else b */
};

struct step {
	enum operation operation;
	int a, b, c; /* earlier steps; for OP_OPERAND, `a` is the operand */
	double constant;
};

/* Each function that adds a step returns its index, or -1 with the error set. */
struct builder {
	struct arena *arena;
	struct error *error;
	struct step *steps;
	struct operand *operands;
};

/* A negative input, left by an earlier failure, fails this step too. */
int builder_step(struct builder *builder, struct step step);
int builder_constant(struct builder *builder, double constant);
int builder_operand(struct builder *builder, enum operand_kind kind, const char *name);
/* Frees the builder. NULL if `result` is negative. */
const struct expression *builder_finish(struct builder *builder, int result, const char *text);
