#include "output/profile/folded.h"
#include "output/function_name.h"

/* The format has no escapes. */
static void replace(struct buffer *out, size_t from, char old, char new)
{
	for (size_t i = from; i < out->size; i++)
		if (out->data[i] == old)
			out->data[i] = new;
}

/* A line that ends in two numbers would be read as the difference of two profiles. */
static void join_last_number(struct buffer *out, size_t from)
{
	size_t end = out->size;

	while (end > from && strchr("0123456789. ", out->data[end - 1]))
		end--;
	replace(out, end, ' ', '_');
}

static void put_call(struct buffer *out, const struct function *function)
{
	struct buffer name = { 0 };
	size_t from = out->size + 1;

	put_function_name(&name, function);
	buffer_putc(out, ';');
	put_visible(out, buffer_text(&name));
	replace(out, from, ';', ':');
	join_last_number(out, from);
	buffer_free(&name);
}

static void put_line(struct buffer *out, const struct stack_count *count, enum weight_unit unit)
{
	const char *thread = count->key.thread;
	const struct function **calls = NULL;
	size_t from = out->size;

	put_visible(out, text_of(thread && *thread ? thread : "[unknown]"));
	replace(out, from, ';', ':');
	replace(out, from, ' ', '_');
	for (const struct stack *call = count->key.stack; call; call = call->caller)
		arrput(calls, call->function);
	if (!calls)
		put_call(out, NULL);
	while (arrlen(calls))
		put_call(out, arrpop(calls));
	arrfree(calls);
	buffer_putc(out, ' ');
	/* A timer's samples weigh the same, but a counter's period varies a thousandfold. */
	buffer_put_decimal(out, unit == WEIGHT_EVENTS ? count->weight : count->samples);
	buffer_putc(out, '\n');
}

static void write_batch(struct stack_counts *counts, const struct stack_count *batch, size_t size)
{
	struct writer *writer = container_of(counts, struct folded, counts)->writer;

	for (size_t i = 0; i < size; i++) {
		put_line(&writer->buffer, &batch[i], counts->event->unit);
		writer_drain(writer);
	}
}

void folded_begin(struct folded *folded, struct pipeline *pipeline, const char *event,
		  struct writer *writer)
{
	*folded = (struct folded){ { write_batch, .wanted = event }, writer };
	stack_counts_begin(&folded->counts, pipeline);
}

void folded_end(struct folded *folded)
{
	stack_counts_end(&folded->counts);
}
