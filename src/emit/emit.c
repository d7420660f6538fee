/*
 * Each thread has a ring of its own for each provider, so events need no lock. A ring outlives its
 * thread, and passes to the next one that needs it.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emit/ring_files.h"
#include "socscope/emit.h"

enum { MAX_PROVIDERS = 16, MAX_RINGS = 256 };
/* Providers are numbered from 1. Those past the limit share one number, which gets no rings. */
enum { SURPLUS_PROVIDER = MAX_PROVIDERS + 1 };

struct ring {
	_Alignas(64) struct writer writer;
	unsigned idle_for; /* its provider's number while no thread has it, else 0 */
};

struct thread {
	struct ring *rings[SURPLUS_PROVIDER + 1];
	uint32_t failed; /* a bit for each provider that could get no ring */
	uint32_t tid;
	volatile bool busy; /* set during an emit, so that a signal handler does not re-enter */
};

/* The state that is reset in the child after fork(). */
static struct {
	struct ring rings[MAX_RINGS];
	unsigned ring_count;
	uint64_t started_ns;
	struct ring_file_label *label; /* of any ring; it counts the dropped events */
} process;

/* Hashes, because the library that held a schema may have been unloaded. */
static uint64_t schema_hashes[MAX_PROVIDERS];
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t thread_key;
static bool has_thread_key;
static __thread struct thread thread;

#define load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define replace(place, old, value) __sync_bool_compare_and_swap(place, old, value)

static void release_rings(void *unused)
{
	thread.busy = true;
	for (unsigned number = 1; number <= MAX_PROVIDERS; number++) {
		if (thread.rings[number])
			store(&thread.rings[number]->idle_for, number);
		thread.rings[number] = NULL;
	}
	thread.busy = false;
}

static void forget_parent(void)
{
	memset(&process, 0, sizeof(process));
	thread = (struct thread){ 0 };
}

static void set_up(void)
{
	has_thread_key = pthread_atfork(NULL, NULL, forget_parent) == 0 &&
			 pthread_key_create(&thread_key, release_rings) == 0;
}

/* Early, so that a child forgets its parent's rings before other fork handlers can emit. */
__attribute__((constructor)) static void on_load(void)
{
	pthread_once(&once, set_up);
}

/* The rings stay mapped, since other threads may still be writing. */
__attribute__((destructor)) static void on_unload(void)
{
	if (load(&process.started_ns))
		socscope_ring_sweep(process.started_ns);
	if (has_thread_key) {
		store(&has_thread_key, false);
		pthread_key_delete(thread_key);
	}
}

static unsigned number_schema(const char *schema)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325); /* FNV-1a */

	while (*schema)
		hash = (hash ^ (uint8_t)*schema++) * UINT64_C(0x100000001b3);
	hash |= 1;
	for (unsigned i = 0; i < MAX_PROVIDERS; i++)
		if (replace(&schema_hashes[i], 0, hash) || load(&schema_hashes[i]) == hash)
			return i + 1;
	return SURPLUS_PROVIDER;
}

static struct ring *create_ring(const char *schema)
{
	struct ring_file_label *label;
	unsigned index;

	do
		index = load(&process.ring_count);
	while (index < MAX_RINGS && !replace(&process.ring_count, index, index + 1));
	if (index == MAX_RINGS)
		return NULL;
	if (replace(&process.started_ns, 0, now_ns()))
		socscope_ring_sweep(0);
	label = socscope_ring_create(&process.rings[index].writer, schema,
				     load(&process.started_ns), index);
	if (!label) {
		replace(&process.ring_count, index + 1, index);
		return NULL;
	}
	replace(&process.label, NULL, label);
	return &process.rings[index];
}

static struct ring *find_ring(const char *schema, unsigned number)
{
	pthread_once(&once, set_up);
	if (number == SURPLUS_PROVIDER || !load(&has_thread_key) ||
	    pthread_setspecific(thread_key, &thread) != 0)
		return NULL;
	thread.tid = syscall(SYS_gettid);
	for (struct ring *ring = process.rings; ring < process.rings + load(&process.ring_count);
	     ring++)
		if (load(&ring->idle_for) == number && replace(&ring->idle_for, number, 0))
			return ring;
	return create_ring(schema);
}

__attribute__((cold, noinline)) static struct ring *take_ring(struct socscope_provider *provider)
{
	unsigned number = load(&provider->reserved);
	int saved_errno, cancel_state;

	if (!number) {
		number = number_schema(provider->schema);
		store(&provider->reserved, number);
	}
	if (thread.rings[number] || thread.failed & 1U << number)
		return thread.rings[number];
	saved_errno = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	thread.rings[number] = find_ring(provider->schema, number);
	if (!thread.rings[number])
		thread.failed |= 1U << number;
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved_errno;
	return thread.rings[number];
}

__attribute__((cold, noinline)) static void count_dropped(void)
{
	struct ring_file_label *label = load(&process.label);

	if (label)
		__atomic_fetch_add(&label->dropped, 1, __ATOMIC_RELAXED);
}

__attribute__((visibility("default"))) void
socscope_emit(struct socscope_provider *provider, uint32_t type, const void *fields, size_t size)
{
	struct thread *self = &thread;
	struct ring *ring;

	if (self->busy) {
		count_dropped();
		return;
	}
	self->busy = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	ring = self->rings[__atomic_load_n(&provider->reserved, __ATOMIC_RELAXED)];
	if (!ring)
		ring = take_ring(provider);
	if (ring && size <= ring->writer.max_payload - sizeof(self->tid)) {
		char *payload =
			writer_reserve(&ring->writer, type, size + sizeof(self->tid), now_ns());

		memcpy(payload + size, &self->tid, sizeof(self->tid));
		if (size)
			memcpy(payload, fields, size);
		writer_commit(&ring->writer);
	} else {
		count_dropped();
	}
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	self->busy = false;
}
