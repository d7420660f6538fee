/* Turns what a packet says of a location into a function. Start from { outlet, symfs }. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf_file.h"
#include "timeline/outlet.h"

struct stored_object {
	struct text path;
	struct build_id build_id;
};

struct namer {
	const struct outlet *outlet;
	const char *symfs; /* or NULL */
	struct demangled *demangled;
	struct found_file *files; /* below `symfs` */
	size_t memory;		  /* of those */
	bool named_any;		  /* from those */
	bool lacked_any;
	struct buffer text;
};

void namer_free(struct namer *namer);
/* `object` may be NULL, and `name` empty. NULL past the registry's limit. */
const struct function *namer_function(struct namer *namer, const struct stored_object *object,
				      uint64_t address, struct text name);
/* Says so if --symfs was of no use. */
void namer_finish(struct namer *namer);
