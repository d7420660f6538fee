#include <unistd.h>

#include "symbols/kallsyms.h"

/* The list gives no sizes, and what follows the last symbol of a module is not that symbol. */
#define MAX_FUNCTION_SIZE (64 * KIB)
#define READ_SIZE (64 * KIB)
#define NO_FUNCTION UINT32_MAX

struct kallsym {
	uint64_t address;
	uint32_t label; /* an offset in `names`, or NO_FUNCTION if it only ends the one before */
};

/* The linker marks where sections of code begin and end. */
static bool is_mark(struct text name)
{
	return *name.data == '_' &&
	       (text_ends(name, "_text_start") || text_ends(name, "_text_end") ||
		text_is(name, "_text") || text_is(name, "_stext") || text_is(name, "_etext") ||
		text_is(name, "_sinittext") || text_is(name, "_einittext"));
}

static bool is_function(char type, struct text name)
{
	return (type == 't' || type == 'T' || type == 'w' || type == 'W') && !is_mark(name);
}

static void add_line(struct kallsyms *kallsyms, struct text line)
{
	struct kallsym symbol = { .label = NO_FUNCTION };
	struct text type, name, module;

	/* kptr_restrict shows every address as 0. Names with a $ mark places within functions. */
	if (!text_take_u64(&line, 16, &symbol.address) || !symbol.address ||
	    !text_take_word(&line, &type) || !text_take_word(&line, &name) ||
	    text_starts(name, "$") || text_starts(name, ".L"))
		return;
	if (text_is(name, "_text"))
		kallsyms->text_address = symbol.address;
	else if (text_is(name, "_stext"))
		kallsyms->stext_address = symbol.address;
	/* BPF programs come and go unannounced, and others take their addresses. */
	if (is_function(*type.data, name) && !text_ends(line, "[bpf]")) {
		symbol.label = kallsyms->names.size;
		buffer_put_text(&kallsyms->names, name);
		if (text_take_word(&line, &module)) {
			buffer_putc(&kallsyms->names, ' ');
			buffer_put_text(&kallsyms->names, module);
		}
		buffer_putc(&kallsyms->names, '\0');
	} else if (!line.size && kallsyms->symbols &&
		   arrlast(kallsyms->symbols).label == NO_FUNCTION) {
		return; /* Most are data. Outside modules they come in order, so the first will do.
			 */
	}
	arrput(kallsyms->symbols, symbol);
}

void kallsyms_add(struct kallsyms *kallsyms, struct text lines)
{
	for (struct text line; text_take_line(&lines, &line);)
		add_line(kallsyms, line);
}

/* Of aliases, the one that was listed first comes last, and is found. The kernel prints it too. */
static int by_address(const void *left, const void *right)
{
	const struct kallsym *a = left, *b = right;

	return a->address != b->address ? ORDER(a->address, b->address) : ORDER(b->label, a->label);
}

void kallsyms_sort(struct kallsyms *kallsyms)
{
	array_sort(kallsyms->symbols, by_address);
}

/* In pieces, as the text is twice the size of what is kept of it. */
void kallsyms_read(struct kallsyms *kallsyms, int fd, size_t limit)
{
	struct buffer text = { 0 };
	ssize_t got;

	for (size_t total = 0;
	     total < limit && (got = read(fd, buffer_reserve(&text, READ_SIZE), READ_SIZE)) > 0;
	     total += got) {
		const char *last = memrchr(text.data, '\n', text.size += got);
		size_t whole = last ? last + 1 - text.data : 0;

		kallsyms_add(kallsyms, (struct text){ text.data, whole });
		memmove(text.data, text.data + whole, text.size -= whole);
	}
	kallsyms_sort(kallsyms);
	buffer_free(&text);
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	arrfree(kallsyms->symbols);
	buffer_free(&kallsyms->names);
}

const char *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	size_t count = array_count_up_to(kallsyms->symbols, address, address);
	const struct kallsym *symbol = count ? &kallsyms->symbols[count - 1] : NULL;

	if (!symbol || symbol->label == NO_FUNCTION ||
	    address - symbol->address >= MAX_FUNCTION_SIZE)
		return NULL;
	return kallsyms->names.data + symbol->label;
}

void kallsyms_split(struct text label, struct text *name, struct text *object)
{
	struct text word = { 0 };

	*name = word;
	*object = text_of(KERNEL_OBJECT);
	text_take_word(&label, &word);
	text_take_until(&word, '+', name);
	if (text_take_word(&label, &word) && text_take(&word, "["))
		text_take_until(&word, ']', object);
}
