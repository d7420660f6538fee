/* printk:console has the kernel's log on the trace's own clock. */
#include "dialect/board_faults.h"
#include "source/tracepoints/translators.h"

static void on_console(void *state, const struct hit *hit)
{
	struct router *router = state;
	struct text message = hit->line.size ? hit->line : hit_text(hit, 0),
		    rest = text_trim(message);
	const struct fault_kind *kind;
	struct error error;

	if (catalog_load_faults(router->context->catalog, &error) < 0)
		outlet_note(router->outlet, "%s", error.text);
	/* Older kernels leave the line's own stamp in. */
	if (text_take(&rest, "[") && text_trim(rest).size && is_digit(*text_trim(rest).data) &&
	    text_take_past(&rest, "]"))
		message = rest;
	kind = catalog_logged_fault(router->context->catalog, message);
	if (kind)
		outlet_fault(router->outlet, hit->time_ns,
			     (struct fault){ kind, "the kernel", text_trim(message) });
}

void console_subscribe(struct router *router)
{
	static const struct wanted_field fields[] = { { "msg" }, { 0 } };

	router_subscribe(router, (struct subscription){ "console", fields, on_console, router });
}
