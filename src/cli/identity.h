/* What a board says about itself. A member is empty if it does not. */
#pragma once

#include "base/root.h"

struct identity {
	char model[128];
	char compatible[512]; /* its entries, parted by blanks */
	char soc[64];	      /* the last of those */
	char kernel[80];
};

struct identity identity_read(const struct root *root);
