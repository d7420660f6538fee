/*
 * Preloaded into the program, this sets its wall clock alone. STEPPED_CLOCK names a symbolic link
 * whose target is the number of seconds to add.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int result = ((typeof(&clock_gettime))dlsym(RTLD_NEXT, "clock_gettime"))(clock_id, tp);
	const char *link = getenv("STEPPED_CLOCK");
	char seconds[24] = "";

	if (clock_id == CLOCK_REALTIME && link && readlink(link, seconds, sizeof(seconds) - 1) > 0)
		tp->tv_sec += strtol(seconds, NULL, 10);
	return result;
}
