#include "analysis/causes/stack_rules.h"
#include "dialect/board_waits.h"
#include "dialect/dialect.h"

/* Matching globs is slow, so it is done once for each function. */
struct function_facts {
	bool known;
	bool is_plumbing;
	const struct wait_rule *rule;
};

static struct function_facts facts_of(struct stack_rules *rules, const struct function *function)
{
	struct function_facts *facts = array_slot(rules->facts, function->id);
	struct error ignored; /* tests load every built-in file */

	if (facts->known || !rules->catalog)
		return *facts;
	if (!rules->loaded)
		dialect_load_board(rules->catalog, NULL, "waits", &ignored);
	rules->loaded = facts->known = true;
	facts->rule = function->name ? catalog_wait_rule(rules->catalog, function->name) : NULL;
	facts->is_plumbing = function->in_kernel || facts->rule ||
			     catalog_is_plumbing(rules->catalog, function->name, function->object);
	return *facts;
}

bool is_kernel_plumbing(struct stack_rules *rules, const struct function *function)
{
	return function->in_kernel && facts_of(rules, function).known &&
	       catalog_is_plumbing(rules->catalog, function->name, NULL);
}

static enum link_kind kind_named(const char *name)
{
	enum link_kind kind = LINK_KINDS - 1;

	while (kind != LINK_UNKNOWN && strcmp(link_kind_name(kind), name) != 0)
		kind--;
	return kind;
}

OUT_OF_LINE static struct stack_meaning work_out_meaning(struct stack_rules *rules,
							 const struct stack *stack)
{
	const struct wait_rule *first = NULL;
	const struct function *function = NULL;

	for (; stack; stack = stack->caller) {
		const struct wait_rule *rule = facts_of(rules, stack->function).rule;

		if (rule && (!first || rule->rank < first->rank)) {
			first = rule;
			function = stack->function;
		}
	}
	return first ? (struct stack_meaning){ kind_named(first->kind), first->detail, function }
		     : (struct stack_meaning){ 0 };
}

struct stack_meaning stack_meaning(struct stack_rules *rules, const struct stack *stack)
{
	struct known_meaning *known;

	if (!stack)
		return (struct stack_meaning){ 0 };
	known = &rules->meanings[stack->id % RECENT_MEANINGS];
	if (known->stack != stack)
		*known = (struct known_meaning){ stack, work_out_meaning(rules, stack) };
	return known->meaning;
}

/* The innermost call from here on that is the program's own; NULL if there is none. */
static const struct stack *own_call(struct stack_rules *rules, const struct stack *stack,
				    bool named)
{
	while (stack && (facts_of(rules, stack->function).is_plumbing ||
			 !(named ? stack->function->name
				 : stack->function->name ?: stack->function->object)))
		stack = stack->caller;
	return stack;
}

static const struct function *function_of(const struct stack *stack)
{
	return stack ? stack->function : NULL;
}

/* Leaves out what is NULL, nameless or repeated. */
static void list_calls(struct code_place *place, const struct function *const *functions)
{
	size_t count = 0;

	for (size_t i = 0; i < LINK_MAX_CALLS; i++)
		if (functions[i] && (functions[i]->name || functions[i]->object) &&
		    (!count || functions[i] != place->calls[count - 1]))
			place->calls[count++] = functions[i];
}

struct code_place place_of_sleep(struct stack_rules *rules, const struct stack *stack)
{
	const struct stack *own = own_call(rules, stack, false);
	const struct function *entry = NULL, *system_call = NULL, *in_kernel = NULL;
	const struct wait_rule *first = NULL;
	struct code_place place = { 0 };

	for (; stack != own; stack = stack->caller) {
		const struct wait_rule *rule = facts_of(rules, stack->function).rule;

		if (!stack->function->in_kernel && stack->function->name && (own || !entry))
			entry = stack->function;
		if (stack->function->in_kernel &&
		    strstr(empty_if_null(stack->function->name), "sys_"))
			system_call = stack->function;
		if (stack->function->in_kernel && rule && (!first || rule->rank < first->rank)) {
			first = rule;
			in_kernel = stack->function;
		}
	}
	place.function = function_of(own) ?: entry ?: in_kernel;
	if (own && !own->function->name)
		place.caller = function_of(own_call(rules, own, true));
	list_calls(&place, (const struct function *[]){
				   own ? function_of(own_call(rules, own->caller, true)) : NULL,
				   function_of(own), entry ?: system_call, in_kernel });
	return place;
}

struct code_place place_of_call(struct stack_rules *rules, const struct stack *stack,
				const struct stack *at)
{
	const struct stack *caller;
	struct code_place place;

	if (!at->function->name)
		at = own_call(rules, at, false) ?: at;
	caller = own_call(rules, at->caller, true);
	place = (struct code_place){ at->function };
	if (own_call(rules, at, true) != at)
		place.caller = function_of(caller);
	list_calls(&place,
		   (const struct function *[]){
			   caller ? function_of(own_call(rules, caller->caller, true)) : NULL,
			   function_of(caller), at->function, stack->function });
	return place;
}

void stack_rules_free(struct stack_rules *rules)
{
	arrfree(rules->facts);
}
