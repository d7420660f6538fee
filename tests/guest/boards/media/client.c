/* client DEVICE ROUTINE [FIRST-LAST:ACTIONS]...
 * Takes 120 frames at 30 fps, and prints their numbers as v4l2-ctl does. It does ROUTINE with each,
 * and also the ACTIONS of each range that the frame is in. Actions are parted by commas:
 *
 *   filter=MS, denoise=MS  compute, in a function of that name
 *   sleep=MS, poll=MS      sleep, or wait in vain
 *   save=KIB               write to /slow, and fsync
 *   touch=MIB              use fresh memory
 *   pipe.ACTION            have the process "helper" do it, and wait for the answer
 *   tcp.ACTION             the same, over the loopback device
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "streaming.h"

enum { FRAMES = 120, ACTION_SIZE = 64 };
/* In virtual time, a turn of the loops below takes 12 ns. */
enum { TURNS_PER_MS = 83000 };

static int to_helper = -1, from_helper = -1;

static __attribute__((noinline)) void filter(int ms)
{
	for (volatile int i = 0; i < ms * TURNS_PER_MS; i++)
		;
}

static __attribute__((noinline)) void denoise(int ms)
{
	for (volatile int i = ms * TURNS_PER_MS; i > 0; i--)
		;
}

static __attribute__((noinline)) void save(int kib)
{
	static const char block[1024];
	int fd = checked(open("/slow/saved", O_WRONLY | O_CREAT | O_APPEND, 0600));

	while (kib--)
		checked(write(fd, block, sizeof(block)));
	fsync(fd);
	close(fd);
}

static __attribute__((noinline)) void touch(int mib)
{
	size_t size = (size_t)mib << 20;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += 4096)
		memory[at] = 1;
	munmap(memory, size);
}

static __attribute__((noinline)) void ask(const char *action)
{
	char message[ACTION_SIZE] = "";

	snprintf(message, sizeof(message), "%s", action);
	checked(write(to_helper, message, sizeof(message)));
	checked(read(from_helper, message, 1));
}

static void act(const char *action)
{
	int amount = strchr(action, '=') ? atoi(strchr(action, '=') + 1) : 0;

	if (strchr(action, '.'))
		ask(strchr(action, '.') + 1);
	else if (!strncmp(action, "filter", 6))
		filter(amount);
	else if (!strncmp(action, "denoise", 7))
		denoise(amount);
	else if (!strncmp(action, "sleep", 5))
		usleep(amount * 1000);
	else if (!strncmp(action, "poll", 4))
		poll(NULL, 0, amount);
	else if (!strncmp(action, "save", 4))
		save(amount);
	else if (!strncmp(action, "touch", 5))
		touch(amount);
}

static void act_all(const char *actions)
{
	char *copy = strdup(actions), *rest = copy;

	for (const char *action; (action = strsep(&rest, ","));)
		act(action);
	free(copy);
}

static void connect_over_tcp(int *ends)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = checked(socket(AF_INET, SOCK_STREAM, 0)), on = 1;
	socklen_t size = sizeof(address);

	checked(bind(listener, (struct sockaddr *)&address, size));
	checked(listen(listener, 1));
	checked(getsockname(listener, (struct sockaddr *)&address, &size));
	ends[0] = checked(socket(AF_INET, SOCK_STREAM, 0));
	checked(connect(ends[0], (struct sockaddr *)&address, size));
	ends[1] = checked(accept(listener, NULL, NULL));
	for (int i = 0; i < 2; i++)
		setsockopt(ends[i], IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

static void start_helper(int over_tcp)
{
	int requests[2], answers[2];
	char action[ACTION_SIZE];

	if (over_tcp) {
		connect_over_tcp(requests);
		answers[0] = requests[1];
		answers[1] = requests[0];
	} else {
		checked(pipe(requests));
		checked(pipe(answers));
	}
	to_helper = requests[1];
	from_helper = answers[0];
	if (checked(fork()))
		return;
	prctl(PR_SET_NAME, "helper");
	close(to_helper);
	while (read(requests[0], action, sizeof(action)) > 0) {
		act(action);
		checked(write(answers[1], "", 1));
	}
	exit(0);
}

int main(int argc, char **argv)
{
	int fd;

	if (argc < 3)
		return 2;
	start_helper(strstr(argv[argc - 1], "tcp.") != NULL);
	fd = start_camera(argv[1]);
	for (int frame = 0; frame < FRAMES; frame++) {
		struct v4l2_buffer filled = buffer(0);
		int first, last;

		checked(ioctl(fd, VIDIOC_DQBUF, &filled));
		printf("%s cap dqbuf: seq: %u\n", argv[1], filled.sequence);
		act_all(argv[2]);
		for (int i = 3; i < argc; i++)
			if (sscanf(argv[i], "%d-%d:", &first, &last) == 2 && frame >= first &&
			    frame <= last)
				act_all(strchr(argv[i], ':') + 1);
		checked(ioctl(fd, VIDIOC_QBUF, &filled));
	}
	return 0;
}
