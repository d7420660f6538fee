#include <jansson.h>
#include <unistd.h>

#include "base/root.h"
#include "cli/command.h"
#include "cli/libevent.h"
#include "cli/memory.h"
#include "cli/terminal.h"

/* Any thread may come here, with any lock held. What is left behind is what a kill leaves. */
void out_of_memory(void)
{
	terminal_abandon();
	write_all(STDERR_FILENO, text_of("socscope: out of memory; free some, raise the limit, or "
					 "lower --buffer or --ring if it was recording\n"));
	_exit(STATUS_FAILED);
}

static void *allocate(size_t size)
{
	return xrealloc(NULL, size);
}

void memory_check_libraries(void)
{
	json_set_alloc_funcs(allocate, free);
	event_set_mem_functions(allocate, xrealloc, free);
}
