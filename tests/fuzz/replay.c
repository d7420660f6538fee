/* replay TARGET FILE...: runs all of a target's commands on each file. Alone, lists the targets. */
#include <stdio.h>

#include "base/root.h"
#include "fuzz.h"

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 1 && target_at(i); i++)
		puts(target_at(i)->name);
	for (int i = 2; i < argc; i++) {
		struct buffer input = { 0 };

		fprintf(stderr, "replaying %s\n", argv[i]);
		if (root_read(&(struct root){ "" }, argv[i], 16 * MIB, &input) < 0) {
			perror(argv[i]);
			return 1;
		}
		target_run(target_named(argv[1]), buffer_text(&input), true);
		buffer_free(&input);
	}
	return 0;
}
