#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "base/root.h"
#include "source/stacks/kernel_symbols.h"
#include "timeline/clock.h"

#define CHECK_PERIOD_NS (2 * NS_PER_S)
#define FIRST_SIZE (64 * KIB)

struct refresh_job {
	struct job job;
	uint32_t modules;
	bool changed;
	struct kallsyms kallsyms;
};

/* A line is "name size users dependents state address", and the middle changes all the time. */
static uint32_t sum_modules(void)
{
	struct buffer list = { 0 };
	struct text rest, line, word;
	uint32_t sum = 0;

	root_read(&(struct root){ "" }, "/proc/modules", MIB, &list);
	for (rest = buffer_text(&list); text_take_line(&rest, &line);)
		for (int i = 0; text_take_word(&line, &word); i++)
			if (i == 0 || text_starts(word, "0x"))
				sum = crc32(sum, (const Bytef *)word.data, word.size);
	buffer_free(&list);
	return sum;
}

static void read_kallsyms(struct kallsyms *kallsyms, size_t limit)
{
	int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	kallsyms_read(kallsyms, fd, limit);
	close(fd);
}

void kernel_symbols_load(struct kernel_symbols *symbols)
{
	symbols->modules = sum_modules();
	symbols->checked_ns = monotonic_now();
	read_kallsyms(&symbols->kallsyms, KALLSYMS_MAX_SIZE);
}

bool kernel_symbols_are_shown(void)
{
	struct kallsyms first = { 0 };
	bool shown;

	read_kallsyms(&first, FIRST_SIZE);
	shown = first.symbols;
	kallsyms_free(&first);
	return shown;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	kallsyms_free(&symbols->kallsyms);
	job_release(symbols->job);
}

static void refresh(struct job *job)
{
	struct refresh_job *self = container_of(job, struct refresh_job, job);
	uint32_t modules = sum_modules();

	self->changed = modules != self->modules;
	self->modules = modules;
	if (self->changed)
		read_kallsyms(&self->kallsyms, KALLSYMS_MAX_SIZE);
}

static void free_job(struct job *job)
{
	struct refresh_job *self = container_of(job, struct refresh_job, job);

	kallsyms_free(&self->kallsyms);
	free(self);
}

static void take_answer(struct kernel_symbols *symbols)
{
	struct refresh_job *self = container_of(symbols->job, struct refresh_job, job);
	struct kallsyms former = symbols->kallsyms;

	if (self->changed) {
		symbols->kallsyms = self->kallsyms;
		symbols->modules = self->modules;
		self->kallsyms = former;
	}
	job_release(symbols->job);
	symbols->job = NULL;
}

void kernel_symbols_refresh(struct kernel_symbols *symbols, struct loader *loader, int64_t now_ns)
{
	struct refresh_job *self;

	if (symbols->job && job_was_done_by(symbols->job, now_ns))
		take_answer(symbols);
	if (symbols->job || !symbols->kallsyms.symbols ||
	    now_ns - symbols->checked_ns < CHECK_PERIOD_NS)
		return;
	self = xcalloc(1, sizeof(*self));
	*self = (struct refresh_job){ { refresh, free_job }, symbols->modules };
	symbols->checked_ns = now_ns;
	symbols->job = &self->job;
	loader_submit(loader, symbols->job);
}
