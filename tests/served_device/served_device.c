/*
 * Preloaded into the program, this lets a test play a character device. Opening a path that is a
 * socket connects to it, and each read or seek becomes a request that tests/served.py answers.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(function, name) ((typeof(&(function)))dlsym(RTLD_NEXT, name))

enum { REQUEST_OPEN, REQUEST_READ, REQUEST_SEEK };
enum { MAX_FDS = 1024 };

static bool served[MAX_FDS];

static bool is_served(int fd)
{
	return fd >= 0 && fd < MAX_FDS && served[fd];
}

/* The answer is a count of bytes, which follow, or a negated errno. */
static ssize_t ask(int fd, int32_t request, int32_t argument, void *data)
{
	int32_t question[] = { request, argument }, answer = -EIO;

	send(fd, question, sizeof(question), MSG_NOSIGNAL);
	recv(fd, &answer, sizeof(answer), MSG_WAITALL);
	if (answer < 0) {
		errno = -answer;
		return -1;
	}
	return answer ? recv(fd, data, answer, MSG_WAITALL) : 0;
}

/* By way of a descriptor, since the path may be too long for a socket's address. */
static int open_served(const char *path, int flags)
{
	int place = NEXT(open, "open64")(path, O_PATH | O_CLOEXEC);
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), number = 0;
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", place);
	if (fd < 0 || fd >= MAX_FDS ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    ask(fd, REQUEST_OPEN, flags, NULL) < 0)
		number = errno;
	close(place);
	if (fd < 0 || fd >= MAX_FDS || number) {
		close(fd);
		errno = number;
		return -1;
	}
	served[fd] = true;
	return fd;
}

int open(const char *file, int oflag, ...)
{
	struct stat status;
	va_list arguments;
	mode_t mode;

	if (stat(file, &status) == 0 && S_ISSOCK(status.st_mode))
		return open_served(file, oflag);
	va_start(arguments, oflag);
	mode = oflag & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	return NEXT(open, "open64")(file, oflag, mode);
}

ssize_t read(int fd, void *buf, size_t nbytes)
{
	return is_served(fd) ? ask(fd, REQUEST_READ, nbytes, buf)
			     : NEXT(read, "read")(fd, buf, nbytes);
}

off_t lseek(int fd, off_t offset, int whence)
{
	return is_served(fd) ? ask(fd, REQUEST_SEEK, whence, NULL)
			     : NEXT(lseek, "lseek64")(fd, offset, whence);
}

int close(int fd)
{
	if (is_served(fd))
		served[fd] = false;
	return NEXT(close, "close")(fd);
}
