/*
 * The static builds' getnameinfo() (tools/static.ld). libevent names each HTTP peer, which would
 * bring in glibc's whole resolver. `serve` never looks at the name.
 */
#include <netdb.h>

typeof(getnameinfo) unnamed_peer;

int unnamed_peer(const struct sockaddr *address, socklen_t size, char *host, socklen_t host_size,
		 char *service, socklen_t service_size, int flags)
{
	if (host_size)
		*host = '\0';
	if (service_size)
		*service = '\0';
	return 0;
}
