/* A name in a formula, whose value the caller gives. */
#pragma once

enum operand_kind {
	OPERAND_NAME,	      /* without escapes, and `pmu@a\=1@` as `pmu/a=1/` */
	OPERAND_LITERAL,      /* #num_cpus: in lower case, with its '#' */
	OPERAND_SOURCE_COUNT, /* source_count(name) */
	OPERAND_HAS_EVENT,    /* has_event(name) */
	OPERAND_CPUID,	      /* strcmp_cpuid_str(name) */
};

struct operand {
	enum operand_kind kind;
	const char *name;
};
