/*
 * Gives a recorder what no ordinary program does.
 *
 *   awkward MILLISECONDS NAME OFFSET [FILE...]
 *
 * It takes that name, maps the files as code, and prints a line. It then computes and sleeps by
 * turns, with a forged stack: a caller at OFFSET in each file, and then a secret.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { FRAMES = 100, MAPPED_SIZE = 1 << 20 };

/* As x86-64 and arm64 both have it. */
struct frame {
	struct frame *caller;
	uintptr_t address;
};

static volatile unsigned sink;

static __attribute__((noinline)) void spin_below(struct frame *forged, long milliseconds)
{
	volatile struct frame *own = __builtin_frame_address(0);
	struct frame *caller = own->caller;

	own->caller = forged;
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000)) {
		for (int i = 0; i < 3000000; i++)
			sink = sink * 3 + 1;
		usleep(100);
	}
	own->caller = caller;
}

int main(int argc, char **argv)
{
	struct frame frames[FRAMES];

	if (argc < 4 || argc > FRAMES || prctl(PR_SET_NAME, argv[2]) < 0)
		return 1;
	for (int i = 0; i < FRAMES; i++) {
		frames[i].caller = i + 1 < FRAMES ? &frames[i + 1] : NULL;
		memcpy(&frames[i].address, "#SECRET#", sizeof(frames[i].address));
	}
	for (int i = 4; i < argc; i++) {
		char *code = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
				  open(argv[i], O_RDONLY), 0);

		if (code == MAP_FAILED)
			return 1;
		frames[i - 4].address = (uintptr_t)code + strtoul(argv[3], NULL, 16) + 1;
	}
	if (write(STDOUT_FILENO, "\n", 1) < 0)
		return 1;
	spin_below(frames, strtol(argv[1], NULL, 10));
	return 0;
}
