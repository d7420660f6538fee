/*
 * What libsocscope-emit and the recorder agree on. Not installed.
 *
 * A ring file is an eventlib region with one ring. Between the region's header and the ring lie a
 * `struct ring_file_label` and the schema. Ticks are CLOCK_MONOTONIC in ns, and each payload is
 * followed by the u32 id of its thread.
 *
 * Locks say who is there, as they end with their process however it dies. The writer locks its
 * file. A recorder locks a byte of the directory for each user whose rings it can read.
 */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define RING_FILE_DIRECTORY "/dev/shm"
#define RING_FILE_PREFIX "socscope-"
#define RING_FILE_SUFFIX ".ring"   /* given once the file is whole and locked */
#define RING_FILE_MAGIC 0x31434f53 /* "SOC1" */
#define RING_FILE_FIRST_USER_BYTE ((off_t)RING_FILE_MAGIC << 32)

enum {
	RING_FILE_LABEL_OFFSET = 24,
	RING_FILE_MAX_SCHEMA = 256 * 1024,
	RING_FILE_MAX_KIB = 8192, /* of the ring itself */
	RING_FILE_GRACE_S = 5,	  /* by when every recorder has opened a new file */
};

struct ring_file_label {
	uint32_t magic;
	uint32_t pid;
	uint64_t process_ns; /* when the process made its first ring; pids come round again */
	uint64_t created_ns;
	uint64_t dropped; /* events of the process that got into no ring */
	uint32_t schema_size;
	char program[28];
};

/* Whether someone other than `fd` holds that byte. In doubt, someone does. */
static inline bool ring_file_is_locked(int fd, off_t byte)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_OFD_GETLK, &lock) < 0 || lock.l_type != F_UNLCK;
}

static inline bool ring_file_has_writer(int fd)
{
	return ring_file_is_locked(fd, 0);
}

static inline bool ring_file_is_new(const struct stat *file)
{
	time_t age = time(NULL) - file->st_mtime;

	return age > -RING_FILE_GRACE_S && age < RING_FILE_GRACE_S;
}

/* Whether a recorder may not have seen the file yet, and would miss it if it were removed. */
static inline bool ring_file_is_awaited(int directory, const struct stat *file)
{
	return ring_file_is_new(file) &&
	       ring_file_is_locked(directory, RING_FILE_FIRST_USER_BYTE + file->st_uid);
}
