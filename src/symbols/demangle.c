#include <libiberty/demangle.h>
#include <setjmp.h>

#undef ARRAY_SIZE /* libiberty has one too */
#include "symbols/demangle.h"

#define MAX_DEMANGLED_SIZE (16 * KIB)

enum { MAX_REFERENCES_WITH_PACKS = 32 };

struct printer {
	struct buffer *out;
	size_t limit;
	jmp_buf too_long;
};

/* Each reference to an earlier part can double the name. This demangler holds nothing to free. */
static void print(const char *piece, size_t size, void *state)
{
	struct printer *printer = state;

	if (printer->out->size + size > printer->limit)
		longjmp(printer->too_long, 1);
	buffer_put(printer->out, piece, size);
}

/* Its search for a parameter pack follows those references too, and prints nothing meanwhile. */
static bool may_take_for_ever(const char *name)
{
	size_t references = 0;

	if (!strstr(name, "Dp") && !strstr(name, "sp") && !strstr(name, "sZ"))
		return false;
	for (const char *at = name; (at = strchr(at, 'S')); at++)
		references += at[strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
	return references > MAX_REFERENCES_WITH_PACKS;
}

static bool try_demangling(const char *name, struct buffer *out)
{
	struct printer printer = { out, out->size + MAX_DEMANGLED_SIZE };

	if (setjmp(printer.too_long))
		return false;
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, print, &printer);
}

void demangle(const char *name, struct buffer *out)
{
	size_t start = out->size;

	if (!may_take_for_ever(name) && try_demangling(name, out))
		return;
	out->size = start;
	buffer_puts(out, name);
}
