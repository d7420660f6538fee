#include <errno.h>
#include <unistd.h>

#include "base/root.h"
#include "base/spool.h"
#include "base/temporary.h"
#include "base/varint.h"
#include "base/zstd_frames.h"

/*
 * Records gather in memory, and go to the file as a sorted run of packed blocks. A block is its
 * two sizes and a zstd frame; it unpacks to records, each after the step in
 * time from the one before, and its size.
 */
#define RUN_SIZE (6 * MIB)
#define BLOCK_SIZE (32 * KIB)
/* Each run has a block in memory while they are merged, and a large record makes a large block. */
#define MAX_BLOCKS_SIZE (384 * MIB)

enum { MAX_RUNS = 8192, BLOCK_HEADER_SIZE = 8 };

struct entry {
	int64_t time_ns;
	uint32_t offset;
	uint32_t size;
};

struct run {
	uint64_t offset; /* of its next block */
	uint64_t end;
	struct buffer block;
	struct cursor rest; /* of the block */
	int64_t time_ns;
	struct text record;
};

struct spool {
	struct buffer records;
	struct entry *entries;
	struct entry *spare; /* for sorting */
	bool reading;
	size_t taken; /* of the entries, when there is no run */

	int fd;
	uint64_t file_size;
	size_t blocks_size; /* the sum of each run's largest */
	struct run *runs;
	struct run **heap; /* of those that have a record, the earliest first */
	struct buffer block, packed;
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
};

struct spool *spool_new(void)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->fd = -1;
	return spool;
}

static void free_entries(struct spool *spool)
{
	buffer_free(&spool->records);
	arrfree(spool->entries);
	arrfree(spool->spare);
}

void spool_free(struct spool *spool)
{
	if (!spool)
		return;
	if (spool->fd >= 0)
		close(spool->fd);
	array_each(run, spool->runs)
		buffer_free(&run->block);
	arrfree(spool->runs);
	arrfree(spool->heap);
	free_entries(spool);
	buffer_free(&spool->block);
	buffer_free(&spool->packed);
	ZSTD_freeCCtx(spool->compressor);
	ZSTD_freeDCtx(spool->decompressor);
	free(spool);
}

static struct text record_of(const struct spool *spool, const struct entry *entry)
{
	return (struct text){ spool->records.data + entry->offset, entry->size };
}

static void merge(const struct entry *from, size_t at, size_t middle, size_t end, struct entry *to)
{
	size_t left = at, right = middle;

	while (left < middle && right < end)
		to[at++] = from[left].time_ns <= from[right].time_ns ? from[left++] : from[right++];
	memcpy(to + at, from + left, (middle - left) * sizeof(*to));
	memcpy(to + right, from + right, (end - right) * sizeof(*to));
}

/* A natural merge sort: traces are long stretches in order, which qsort() makes no use of. */
static void sort_entries(struct spool *spool)
{
	size_t count = arrlenu(spool->entries), *ends = NULL;

	for (size_t i = 1; i <= count; i++)
		if (i == count || spool->entries[i].time_ns < spool->entries[i - 1].time_ns)
			arrput(ends, i);
	arrsetlen(spool->spare, count);
	while (arrlenu(ends) > 1) {
		struct entry *from = spool->entries;
		size_t merged = 0;

		for (size_t i = 0, at = 0; i < arrlenu(ends); i += 2) {
			size_t end = ends[MIN(i + 1, arrlenu(ends) - 1)];

			merge(from, at, ends[i], end, spool->spare);
			at = ends[merged++] = end;
		}
		arrsetlen(ends, merged);
		spool->entries = spool->spare;
		spool->spare = from;
	}
	arrfree(ends);
}

static int write_block(struct spool *spool)
{
	struct buffer *packed = &spool->packed;
	size_t packed_size;

	packed->size = 0;
	buffer_fill(packed, 0, BLOCK_HEADER_SIZE);
	packed_size = zstd_pack(spool->compressor, buffer_text(&spool->block), packed);
	store_u32(packed->data, packed_size);
	store_u32(packed->data + sizeof(uint32_t), spool->block.size);
	spool->block.size = 0;
	spool->file_size += packed->size;
	return write_all(spool->fd, buffer_text(packed));
}

static int write_run(struct spool *spool, struct error *error)
{
	struct run run = { spool->file_size };
	uint64_t last_ns = 0;
	size_t largest = 0;

	if (arrlen(spool->runs) == MAX_RUNS)
		return error_set(error, "its events are past the limit of %zu GiB",
				 MAX_RUNS * (RUN_SIZE / MIB) / KIB);
	if (spool->fd < 0) {
		spool->fd = temporary_open();
		if (spool->fd < 0)
			return temporary_failed(error, "sort it");
		spool->compressor = ZSTD_createCCtx();
		spool->decompressor = ZSTD_createDCtx();
		if (!spool->compressor || !spool->decompressor)
			out_of_memory();
	}
	sort_entries(spool);
	array_each(entry, spool->entries) {
		buffer_put_varint(&spool->block, entry->time_ns - last_ns);
		buffer_put_delimited(&spool->block, record_of(spool, entry));
		last_ns = entry->time_ns;
		largest = MAX(largest, spool->block.size);
		if ((spool->block.size >= BLOCK_SIZE || entry == &arrlast(spool->entries)) &&
		    write_block(spool) < 0)
			return temporary_failed(error, "sort it");
	}
	spool->blocks_size += largest;
	if (spool->blocks_size > MAX_BLOCKS_SIZE)
		return error_set(error, "sorting its large events would pass the limit of %zu MiB",
				 MAX_BLOCKS_SIZE / MIB);
	run.end = spool->file_size;
	arrput(spool->runs, run);
	arrdeln(spool->entries, 0, arrlen(spool->entries));
	spool->records.size = 0;
	return 0;
}

int spool_put(struct spool *spool, int64_t time_ns, struct text record, struct error *error)
{
	if (record.size > SPOOL_MAX_RECORD)
		return error_set(error, "an event is past the limit of %zu MiB",
				 SPOOL_MAX_RECORD / MIB);
	if (spool->records.size + 2 * sizeof(struct entry) * arrlenu(spool->entries) >= RUN_SIZE &&
	    write_run(spool, error) < 0)
		return -1;
	arrput(spool->entries, ((struct entry){ time_ns, spool->records.size, record.size }));
	buffer_reserve(&spool->records, record.size);
	buffer_put_text(&spool->records, record);
	return 0;
}

static bool read_exactly(int fd, void *data, size_t size, uint64_t *offset)
{
	ssize_t got = pread(fd, data, size, *offset);

	*offset += size;
	return got == (ssize_t)size;
}

static bool read_block(struct spool *spool, struct run *run)
{
	char header[BLOCK_HEADER_SIZE], *packed;
	size_t packed_size, size;

	errno = EIO; /* for the failures that set none */
	if (!read_exactly(spool->fd, header, sizeof(header), &run->offset))
		return false;
	packed_size = load_u32(header);
	size = load_u32(header + sizeof(uint32_t));
	spool->packed.size = 0;
	packed = buffer_reserve(&spool->packed, packed_size);
	run->rest = (struct cursor){ { buffer_reserve(&run->block, size), size } };
	return read_exactly(spool->fd, packed, packed_size, &run->offset) &&
	       zstd_unpack(spool->decompressor, (struct text){ packed, packed_size },
			   run->block.data, size);
}

/* Returns 1 with the run's next record in place, 0 at its end, or -1. */
static int advance(struct spool *spool, struct run *run)
{
	if (!run->rest.rest.size && run->offset == run->end)
		return 0;
	if (!run->rest.rest.size && !read_block(spool, run))
		return -1;
	run->time_ns = (int64_t)(run->time_ns + cursor_varint(&run->rest));
	run->record = cursor_delimited(&run->rest);
	return 1;
}

static bool comes_before(const struct run *a, const struct run *b)
{
	return a->time_ns != b->time_ns ? a->time_ns < b->time_ns : a < b;
}

static void sift_down(struct run **heap, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < arrlenu(heap); at = child) {
		struct run *parent = heap[at];

		child += child + 1 < arrlenu(heap) && comes_before(heap[child + 1], heap[child]);
		if (comes_before(parent, heap[child]))
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

static int start_reading(struct spool *spool, struct error *error)
{
	spool->reading = true;
	if (!spool->runs) {
		sort_entries(spool);
		return 0;
	}
	if (write_run(spool, error) < 0)
		return -1;
	free_entries(spool);
	array_each(run, spool->runs) {
		if (advance(spool, run) < 0)
			return temporary_failed(error, "sort it");
		arrput(spool->heap, run);
	}
	for (size_t at = arrlenu(spool->heap); at--;)
		sift_down(spool->heap, at);
	return 0;
}

static int drop_earliest(struct spool *spool, struct error *error)
{
	int result = arrlen(spool->heap) ? advance(spool, spool->heap[0]) : 1;

	if (result < 0)
		return temporary_failed(error, "sort it");
	if (result == 0)
		arrdelswap(spool->heap, 0);
	sift_down(spool->heap, 0);
	return 0;
}

int spool_next(struct spool *spool, int64_t *time_ns, struct text *record, struct error *error)
{
	if ((spool->reading ? drop_earliest(spool, error) : start_reading(spool, error)) < 0)
		return -1;
	if (arrlen(spool->heap)) {
		*time_ns = spool->heap[0]->time_ns;
		*record = spool->heap[0]->record;
		return 1;
	}
	if (spool->taken < arrlenu(spool->entries)) {
		const struct entry *entry = &spool->entries[spool->taken++];

		*time_ns = entry->time_ns;
		*record = record_of(spool, entry);
		return 1;
	}
	return 0;
}
