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
	struct elf_room room;	  /* for those */
	bool named_any;		  /* from those */
	bool lacked_any;
	struct buffer text;
};

void namer_free(struct namer *namer);
/* `object` may be NULL, and `name` empty. NULL past the registry's limit. */
const struct function *namer_function(struct namer *namer, const struct stored_object *object,
				      uint64_t address, struct text name);
/* Likewise, for the code at an offset in the object's file. */
const struct function *namer_function_at(struct namer *namer, const struct stored_object *object,
					 uint64_t offset);
/*
 * Frames in a row with no name, in one object, say no more than one does. Nor does a link register
 * that points into the function that runs. Past the registry's limits, only the innermost is kept,
 * if even that.
 */
const struct stack *namer_stack(const struct namer *namer, const struct function **functions,
				size_t depth, size_t link_at);
/* Says so if --symfs was of no use. */
void namer_finish(struct namer *namer);
