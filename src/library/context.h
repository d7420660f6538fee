#pragma once

#include <locale.h>

#include "socscope/socscope.h"
#include "source/source.h"

struct socscope_context {
	struct context inner;
	struct error error;
	/* Set during each call that parses, as the caller's locale may write 1.5 as 1,5. */
	locale_t locale;
};
