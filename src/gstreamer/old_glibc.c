/*
 * The arm64 plugin is copied to boards whose C library is older than the one that it was built
 * with, such as JetPack's. These stand in for the only functions that have a newer version.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__aarch64__) && defined(__GLIBC__)

#define FIRST_VERSION(name)                                                                        \
	extern typeof(name) first_##name;                                                          \
	__asm__(".symver first_" #name "," #name "@GLIBC_2.17")

FIRST_VERSION(pthread_key_create);
FIRST_VERSION(pthread_key_delete);
FIRST_VERSION(pthread_once);
FIRST_VERSION(pthread_setspecific);

int pthread_key_create(pthread_key_t *key, void (*destroy)(void *))
{
	return first_pthread_key_create(key, destroy);
}

int pthread_key_delete(pthread_key_t key)
{
	return first_pthread_key_delete(key);
}

int pthread_once(pthread_once_t *once, void (*function)(void))
{
	return first_pthread_once(once, function);
}

int pthread_setspecific(pthread_key_t key, const void *value)
{
	return first_pthread_setspecific(key, value);
}

int fstatat(int directory, const char *name, struct stat *status, int flags)
{
	return syscall(SYS_newfstatat, directory, name, status, flags);
}

/* The emitter only ever locks. */
int fcntl(int fd, int command, ...)
{
	struct flock *lock;
	va_list arguments;

	va_start(arguments, command);
	lock = va_arg(arguments, struct flock *);
	va_end(arguments);
	return syscall(SYS_fcntl, fd, command, lock);
}

#endif
