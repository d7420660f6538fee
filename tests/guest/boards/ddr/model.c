/* The i.MX8MP DDR performance monitor's registers, as a QEMU plugin.
 *
 * The registers live in guest RAM, which a file backs. The model advances before each instruction
 * of the kernel's module area, so it sees every write the driver makes. Overflow is not modelled:
 * the slow clock keeps reads valid while they are under 2.6 s apart.
 *
 * DDR_TRAFFIC lists the bus masters, blank-separated: ID:READ:WRITE[:PERIOD_MS:DUTY[:SPREAD]].
 * Rates are mean bytes per second; with a period, the bytes move in its first DUTY share.
 * With a SPREAD (0 to 1), each period's bytes differ from the mean by up to that share. */
#include <fcntl.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define REGISTERS_IN_RAM 0x1f000000
#define MODULES_START 0xffff800000000000ull
#define MODULES_END 0xffff800080000000ull
#define CLOCK_HZ 100e6

enum { COUNTERS = 4, MAX_MASTERS = 64 };
enum { REG_COUNT = 0x20 / 4, REG_FILTER = 0x30 / 4 };
enum { CONTROL_KEEP = 2, CONTROL_ENABLE = 4 };
enum { READ_CYCLES = 0x2a, WRITE_CYCLES = 0x2b, AXID_READ = 0x41, AXID_WRITE = 0x42 };

static struct master {
	int id;
	double read, write, period, duty, spread;
} masters[MAX_MASTERS];
static int master_count;
static volatile uint32_t *registers;
static uint32_t control[COUNTERS], filter;
static double count[COUNTERS], bytes[COUNTERS], last_time;
static char lock;

/* Debian's QEMU supports plugins but ships no header. */
int qemu_plugin_version = 1;
int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*callback)(uint64_t, void *));
void qemu_plugin_register_vcpu_insn_exec_cb(void *instruction, void (*callback)(unsigned, void *),
					    int flags, void *data);
uint64_t qemu_plugin_tb_vaddr(void *block);
size_t qemu_plugin_tb_n_insns(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t index);

/* Periods' worth of its mean rate that a master has moved before period n. The noise is a
 * sliding sum, so single periods vary while the long-run rate stays the programmed one. */
static double periods_before(const struct master *m, uint64_t n)
{
	double noise = 0;

	for (uint64_t i = n; m->spread && i < n + 8; i++) {
		uint64_t hash = (i * 256 + m->id) * 0x9e3779b97f4a7c15ull;

		hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ull;
		noise += ldexp(hash >> 40, -24);
	}
	return n + m->spread * noise;
}

/* Seconds' worth of its mean rate that a master has moved by time t. */
static double progress(const struct master *m, double t)
{
	if (m->period <= 0)
		return t;

	double n = floor(t / m->period), done = fmin((t / m->period - n) / m->duty, 1);
	double before = periods_before(m, n), after = periods_before(m, n + 1);

	return (before + done * (after - before)) * m->period;
}

static double moved(int writes, uint32_t match, double from, double to)
{
	double sum = 0;

	for (const struct master *m = masters; m < masters + master_count; m++)
		if (!((m->id ^ match) & (match >> 16)))
			sum += (writes ? m->write : m->read) *
			       (progress(m, to) - progress(m, from));
	return sum;
}

static void advance(double from, double to)
{
	for (int i = 0; i < COUNTERS; i++) {
		unsigned event = control[i] >> 24;

		if (!(control[0] & control[i] & CONTROL_ENABLE))
			continue;
		if (i == 0) {
			count[i] += (to - from) * CLOCK_HZ;
		} else if (event == AXID_READ || event == AXID_WRITE) {
			double amount = moved(event == AXID_WRITE, filter, from, to);

			bytes[i] += amount;
			count[i] += amount / 64;
		} else if (event == READ_CYCLES || event == WRITE_CYCLES) {
			count[i] += moved(event == WRITE_CYCLES, 0, from, to) / 16;
		} else {
			count[i] += (to - from) * 1e6;
		}
	}
}

static void exchange_registers(void)
{
	filter = registers[REG_FILTER];
	for (int i = 0; i < COUNTERS; i++) {
		control[i] = registers[i];
		if (!(control[i] & CONTROL_KEEP))
			count[i] = bytes[i] = 0;
		registers[REG_COUNT + i] = (uint32_t)(uint64_t)count[i];
		if (i)
			registers[REG_FILTER + i] = (uint32_t)fmin(bytes[i], UINT32_MAX);
	}
}

static void on_instruction(unsigned cpu, void *data)
{
	struct timespec ts;

	while (__atomic_test_and_set(&lock, __ATOMIC_ACQUIRE))
		;
	clock_gettime(CLOCK_MONOTONIC, &ts);
	double now = ts.tv_sec + ts.tv_nsec * 1e-9;
	if (last_time)
		advance(last_time, now);
	last_time = now;
	exchange_registers();
	__atomic_clear(&lock, __ATOMIC_RELEASE);
}

static void on_translation(uint64_t id, void *block)
{
	uint64_t address = qemu_plugin_tb_vaddr(block);

	if (address < MODULES_START || address >= MODULES_END)
		return;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, i),
						       on_instruction, 0, NULL);
}

int qemu_plugin_install(uint64_t id, void *info, int argc, char **argv)
{
	char *list = getenv("DDR_TRAFFIC");
	const char *ram = getenv("GUEST_RAM");

	if (!list || !ram)
		return 1;
	for (char *word = strtok(list, " "); word && master_count < MAX_MASTERS;
	     word = strtok(NULL, " ")) {
		struct master *m = &masters[master_count++];
		int fields = sscanf(word, "%i:%lf:%lf:%lf:%lf:%lf", &m->id, &m->read, &m->write,
				    &m->period, &m->duty, &m->spread);

		if (fields != 3 && fields < 5) {
			fprintf(stderr,
				"DDR_TRAFFIC: '%s' is not "
				"ID:READ:WRITE[:PERIOD_MS:DUTY[:SPREAD]]\n",
				word);
			return 1;
		}
		m->period /= 1e3;
	}
	registers = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(ram, O_RDWR),
			 REGISTERS_IN_RAM);
	if (registers == MAP_FAILED)
		return 1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
