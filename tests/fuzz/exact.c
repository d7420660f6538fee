/*
 * Readers work on slices of large buffers and blocks, where ASan cannot see them overrun. The
 * linker puts these in between, to hand on copies of the exact size that live no longer than
 * promised.
 */
#include "base/arena.h"
#include "pipeline/pipeline.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
typeof(arena_alloc) __wrap_arena_alloc;
typeof(arena_text) __wrap_arena_text;
typeof(input_peek) __real_input_peek, __wrap_input_peek;
typeof(pipeline_push) __real_pipeline_push, __wrap_pipeline_push;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

void *__wrap_arena_alloc(struct arena *arena, size_t size)
{
	char *memory = xcalloc(1, size);

	arrput(arena->blocks, memory);
	return memory;
}

char *__wrap_arena_text(struct arena *arena, struct text text)
{
	return text_copy(text, __wrap_arena_alloc(arena, text.size + 1), text.size + 1);
}

/* Frees the copy before. */
static struct text exact_copy(char **copy, struct text text)
{
	free(*copy);
	*copy = text.size ? memcpy(xrealloc(NULL, text.size), text.data, text.size) : NULL;
	return text.size ? (struct text){ *copy, text.size } : text;
}

struct text __wrap_input_peek(struct input *input, size_t size)
{
	static char *copy;

	return exact_copy(&copy, __real_input_peek(input, size));
}

int __wrap_pipeline_push(struct pipeline *pipeline, size_t input, const struct packet *packet,
			 struct error *error)
{
	static char *copy;
	struct packet exact = *packet;

	exact.data = exact_copy(&copy, packet->data);
	return __real_pipeline_push(pipeline, input, &exact, error);
}
