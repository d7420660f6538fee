/*
 * For static builds. libevent names each HTTP peer, and glibc's getnameinfo() would bring in the
 * whole resolver for it. `serve` never looks at the name.
 */
#include <netdb.h>

int getnameinfo(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
		char *service, socklen_t service_size, int flags)
{
	if (host_size)
		*host = '\0';
	if (service_size)
		*service = '\0';
	return 0;
}
