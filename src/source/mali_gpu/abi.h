/*
 * The ioctls of the panfrost and kbase drivers, as far as counters need them. No distribution has
 * kbase's headers. All layouts are the same for 32- and 64-bit programs.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>

enum {
	PANFROST_PARAM_PRODUCT = 0,
	PANFROST_PARAM_CORE_MASK = 2,
	PANFROST_PARAM_L2_FEATURES = 8,
	PANFROST_PARAM_MEM_FEATURES = 11,
};

struct panfrost_param {
	uint32_t param;
	uint32_t pad;
	uint64_t value;
};

struct panfrost_enable {
	uint32_t enable;
	uint32_t set;
};

#define PANFROST_GET_PARAM _IOWR('d', 0x44, struct panfrost_param)
#define PANFROST_PERFCNT_ENABLE _IOW('d', 0x46, struct panfrost_enable)
#define PANFROST_PERFCNT_DUMP _IOW('d', 0x47, uint64_t)

struct kbase_version {
	uint16_t major;
	uint16_t minor;
};

enum { KBASE_CONTEXT_MONITORS = 2 };

enum {
	KBASE_PROPERTY_SLICES = 15,
	KBASE_PROPERTY_CORE_MASK = 25,
	KBASE_PROPERTY_L2_FEATURES = 29,
	KBASE_PROPERTY_GPU_ID = 55,
};

struct kbase_properties {
	uint64_t buffer;
	uint32_t size;
	uint32_t flags;
};

/* Each bit of a mask covers four words. The masks are not in the order of the blocks. */
struct vinstr_setup {
	uint32_t buffers;
	uint32_t front_end;
	uint32_t core;
	uint32_t tiler;
	uint32_t memory;
};

struct vinstr_buffer {
	uint64_t end_ns;
	uint32_t cause;
	uint32_t index;
};

union kinstr_setup {
	struct {
		uint32_t count;
		uint32_t item_size;
		uint64_t requests;
	} in;
	struct {
		uint32_t item_size;
		uint32_t map_size;
	} out;
};

#define KBASE_VERSION_JM _IOWR(0x80, 0, struct kbase_version)
#define KBASE_VERSION_CSF _IOWR(0x80, 52, struct kbase_version)
#define KBASE_SET_FLAGS _IOW(0x80, 1, uint32_t)
#define KBASE_GET_PROPERTIES _IOW(0x80, 3, struct kbase_properties)
#define KBASE_VINSTR_SETUP _IOW(0x80, 8, struct vinstr_setup)
#define KBASE_KINSTR_SETUP _IOWR(0x80, 57, union kinstr_setup)

#define VINSTR_BUFFER_SIZE _IOR(0xbe, 0x01, uint32_t)
#define VINSTR_DUMP _IOW(0xbe, 0x10, uint32_t)
#define VINSTR_GET _IOR(0xbe, 0x20, struct vinstr_buffer)
#define VINSTR_PUT _IOW(0xbe, 0x21, struct vinstr_buffer)

/* The types of the items in kinstr_prfcnt's lists. */
enum {
	KINSTR_END = 0,
	KINSTR_REQUEST_MODE = 0x1000,
	KINSTR_REQUEST_ENABLE = 0x1001,
	KINSTR_SAMPLE = 0x2000,
	KINSTR_BLOCK = 0x2002,
};

enum { KINSTR_MANUAL = 0 };
enum { KINSTR_START = 1, KINSTR_SAMPLE_NOW = 3 };
enum { KINSTR_SAMPLE_FAILED = 1 << 30 };

struct kinstr_request {
	uint16_t type;
	uint16_t version;
	uint32_t pad;
	union {
		uint8_t mode;
		struct {
			uint8_t block;
			uint8_t set;
			uint8_t pad[6];
			uint64_t mask[2]; /* a bit for each word */
		} enable;
	};
};

struct kinstr_metadata {
	uint16_t type;
	uint16_t version;
	uint32_t pad;
	union {
		struct {
			uint64_t start_ns;
			uint64_t end_ns;
			uint64_t sequence;
			uint64_t tag;
			uint32_t flags;
		} sample;
		struct {
			uint8_t type;
			uint8_t index;
			uint8_t set;
			uint8_t pad;
			uint32_t state;
			uint32_t offset; /* in the map, of its u64 words */
		} block;
	};
};

struct kinstr_command {
	uint16_t command;
	uint16_t pad[3];
	uint64_t tag;
};

struct kinstr_access {
	uint64_t sequence;
	uint64_t offset; /* in the map, of the sample's metadata */
};

#define KINSTR_COMMAND _IOW(0xbf, 0x00, struct kinstr_command)
#define KINSTR_GET _IOR(0xbf, 0x01, struct kinstr_access)
#define KINSTR_PUT _IOW(0xbf, 0x10, struct kinstr_access)
