/*
 * Spends known shares of its time in known functions, none of them the C library's.
 *
 *   workload MILLISECONDS [LIBRARY]
 *
 * Of that much CPU time, heavy() takes three quarters and light() one. With a LIBRARY, which it
 * loads only then, all goes to that library's plugin_run(). With no MILLISECONDS, it sleeps a few
 * times in doze().
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noinline))

static volatile unsigned sink;

static KEPT void heavy(void)
{
	for (int i = 0; i < 300000; i++)
		sink = sink * 3 + 1;
}

static KEPT void light(void)
{
	for (int i = 0; i < 100000; i++)
		sink = sink * 3 + 1;
}

static KEPT void work(void)
{
	heavy();
	light();
	sink++; /* or light() would be a tail call */
}

static KEPT void doze(void)
{
	for (int i = 0; i < 20; i++)
		nanosleep(&(struct timespec){ 0, 10000000 }, NULL);
}

int main(int argc, char **argv)
{
	void (*run)(void) = work;

	if (argc < 2) {
		doze();
		return 0;
	}
	if (argc > 2) {
		void *library = dlopen(argv[2], RTLD_NOW);

		if (!library)
			return 1;
		run = (void (*)(void))dlsym(library, "plugin_run");
	}
	while (clock() < strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000))
		run();
	return 0;
}
