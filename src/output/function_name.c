#include "output/function_name.h"

void put_function_name(struct buffer *out, const struct function *function)
{
	const char *object = function && function->object ? function->object : "unknown";

	if (function && function->name)
		buffer_puts(out, function->name);
	else
		buffer_printf(out, *object == '[' ? "%s" : "[%s]", object);
}
