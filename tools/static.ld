/* What the static builds leave out, beside tools/trim-zstd. See docs/performance.md. */

/* No thread is cancelled and nothing throws. */
SECTIONS {
	/DISCARD/ : { *(EXCLUDE_FILE(*crt*.o) .eh_frame) *(.gcc_except_table*) }
} INSERT AFTER .text;

/*
 * Name lookups, which a static glibc cannot do without its shared libraries anyway. libevent makes
 * them only for an address given as text, and glob() only for GLOB_TILDE.
 */
getaddrinfo = abort;
freeaddrinfo = abort;
gai_strerror = abort;
getifaddrs = abort;
freeifaddrs = abort;
if_nametoindex = abort;
getprotobynumber = abort;
getservbyname = abort;
__getlogin_r = abort;
__getpwnam_r = abort;
getnameinfo = unnamed_peer;
