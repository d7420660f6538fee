#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "source/fdinfo/clients.h"
#include "source/fdinfo/encoding.h"
#include "source/fdinfo/nodes.h"
#include "timeline/clock.h"

/*
 * Scanning /proc is expensive, so it waits for some process to open a device: young processes are
 * then scanned at once, and the others in turn. A slow scan in between finds descriptors that were
 * inherited or passed on. All skip processes that have not run, and so have no new descriptors.
 */
#define PROMPT_PERIOD_NS (40 * NS_PER_MS)
#define ALERT_PERIOD_NS (900 * NS_PER_MS)
#define QUIET_PERIOD_NS (5 * NS_PER_S)
#define YOUTH_NS (30 * NS_PER_S) /* a process this young is the likeliest to have opened it */

/* How many descriptors and folders one scan may read, apart from those of new processes. */
enum { ALERT_BUDGET = 1000, QUIET_BUDGET = 200 };

struct process {
	uint32_t pid;
	int64_t young_until_ns;
	uint64_t scan;	       /* the number of its last scan; 0 for none */
	int64_t run_ns;	       /* its CPU time then; 0 if unknown */
	int64_t rest_until_ns; /* the slow scan skips it until then, to keep within the budget */
	bool hidden;
};

struct open_file {
	uint32_t pid;
	uint32_t fd;
	char device[64];
};

struct clients {
	struct root root;
	char *prefix;
	atomic_bool excess;
	atomic_bool has_files; /* among `found` or `files` */
	bool absent;	       /* of the thread that starts the others */

	/* The scanning thread's own. */
	DIR *proc;
	bool own_pids;		   /* /proc is in our own pid namespace */
	struct process *processes; /* stb_ds array, by pid */
	struct process *listed;	   /* the next one */
	size_t next;		   /* where the round goes on */
	size_t spent;		   /* cost above the budget, which later scans must make up for */
	uint32_t newest_pid;	   /* at the last listing; 0 if unknown */
	int opens;
	bool opened; /* since the last scan of all */
	int64_t prompted_ns;
	uint64_t scan;	      /* counts them */
	uint64_t opened_scan; /* the last that followed an open */
	bool behind;	      /* some processes were not scanned since then */
	int64_t scanned_ns;
	struct buffer scan_text;

	pthread_mutex_t lock;
	struct open_file *found; /* stb_ds array; may repeat what `files` has */
	size_t hidden_count;

	/* The reading thread's own. */
	struct open_file *files; /* stb_ds array, by pid and fd */
	int closes;
	struct buffer text;
	struct buffer name;
};

static bool parse_id(const char *name, uint32_t *id)
{
	uint64_t number;

	if (!text_to_u64(text_of(name), &number) || number > UINT32_MAX)
		return false;
	*id = number;
	return true;
}

static bool read_fdinfo(struct clients *clients, const struct open_file *file, struct buffer *text)
{
	char path[64];
	bool whole;

	snprintf(path, sizeof(path), "/proc/%u/fdinfo/%u", file->pid, file->fd);
	whole = root_read(&clients->root, path, FDINFO_SIZE_LIMIT, text) == 0;
	if (!text_find(buffer_text(text), "drm-driver:"))
		return false;
	if (text->size > FDINFO_SIZE_LIMIT)
		clients->excess = true;
	return whole;
}

/*
 * This bypasses the root's observer, so that a bundle does not list every open file. A copied tree
 * may have no links; then the fdinfo text decides.
 */
static bool may_be_drm(const struct clients *clients, DIR *descriptors, uint32_t fd)
{
	char path[64], target[256];
	ssize_t size;

	snprintf(path, sizeof(path), "%s%u", *clients->prefix ? "../fd/" : "", fd);
	size = readlinkat(dirfd(descriptors), path, target, sizeof(target) - 1);
	if (size < 0)
		return *clients->prefix;
	target[size] = '\0';
	return strstr(target, "/dev/dri/") || strstr(target, "/dev/accel/");
}

static DIR *open_descriptors(const struct clients *clients, struct process *process)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "%u/%s", process->pid, *clients->prefix ? "fdinfo" : "fd");
	fd = openat(dirfd(clients->proc), path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	process->hidden = fd < 0 && errno == EACCES;
	return fd < 0 ? NULL : fdopendir(fd);
}

/* Far cheaper than any file in /proc. 0 if unknown. */
static int64_t cpu_time(const struct clients *clients, uint32_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (!clients->own_pids || clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static bool has_run(const struct clients *clients, struct process *process)
{
	int64_t before_ns = process->run_ns;

	process->run_ns = cpu_time(clients, process->pid);
	return !process->run_ns || process->run_ns != before_ns;
}

/* Returns the cost. */
static size_t scan_process(struct clients *clients, struct process *process)
{
	DIR *descriptors;
	size_t cost = 1;

	process->scan = clients->scan;
	if (!has_run(clients, process))
		return 0;
	descriptors = open_descriptors(clients, process);
	if (!descriptors)
		return cost;
	for (const struct dirent *entry; (entry = readdir(descriptors)); cost++) {
		struct open_file file = { process->pid };

		if (!parse_id(entry->d_name, &file.fd) ||
		    !may_be_drm(clients, descriptors, file.fd) ||
		    !read_fdinfo(clients, &file, &clients->scan_text))
			continue;
		node_name_device(&clients->root, file.pid, file.fd, file.device,
				 sizeof(file.device));
		pthread_mutex_lock(&clients->lock);
		clients->has_files = true;
		if (arrlen(clients->found) < FDINFO_MAX_FILES)
			arrput(clients->found, file);
		else
			clients->excess = true;
		pthread_mutex_unlock(&clients->lock);
	}
	closedir(descriptors);
	process->rest_until_ns =
		clients->scanned_ns + (int64_t)cost * QUIET_PERIOD_NS / QUIET_BUDGET;
	return cost;
}

static int compare_processes(const void *a, const void *b)
{
	return ORDER(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

/* loadavg ends with the last pid given out. */
static bool may_have_new_processes(struct clients *clients)
{
	uint32_t before = clients->newest_pid;
	char line[128];

	if (root_read_line(&clients->root, "/proc/loadavg", line, sizeof(line)) < 0 ||
	    !strrchr(line, ' ') || !parse_id(strrchr(line, ' ') + 1, &clients->newest_pid))
		return true;
	return !before || clients->newest_pid != before;
}

static void list_processes(struct clients *clients, int64_t now_ns)
{
	struct process *before = clients->processes, *now = clients->listed;

	arrsetlen(now, 0);
	rewinddir(clients->proc);
	for (const struct dirent *entry; (entry = readdir(clients->proc));) {
		struct process process = { .young_until_ns = before ? now_ns + YOUTH_NS : 0 },
			       *known = NULL;

		if (!parse_id(entry->d_name, &process.pid))
			continue;
		if (before)
			known = bsearch(&process, before, arrlenu(before), sizeof(process),
					compare_processes);
		arrput(now, known ? *known : process);
	}
	array_sort(now, compare_processes);
	clients->processes = now;
	clients->listed = before;
}

/* Scans processes round-robin, starting where the last scan stopped. */
static void scan_in_turn(struct clients *clients, bool alert)
{
	size_t budget = alert ? ALERT_BUDGET : QUIET_BUDGET;
	size_t count = arrlenu(clients->processes);

	for (size_t i = 0; i < count && clients->spent < budget; i++) {
		struct process *process = &clients->processes[clients->next++ % count];

		if (process->scan != clients->scan &&
		    (alert || clients->scanned_ns >= process->rest_until_ns))
			clients->spent += scan_process(clients, process);
	}
	clients->spent -= MIN(clients->spent, budget);
	clients->next %= MAX(count, 1);
}

static void scan_young(struct clients *clients, int64_t now_ns)
{
	clients->scan++;
	clients->prompted_ns = now_ns;
	list_processes(clients, now_ns);
	array_each(process, clients->processes)
		if (!process->scan || now_ns < process->young_until_ns)
			scan_process(clients, process);
}

static void scan_all(struct clients *clients, int64_t now_ns)
{
	bool opened = clients->opened;
	size_t hidden = 0;

	clients->scan++;
	clients->scanned_ns = now_ns;
	clients->opened = false;
	clients->opened_scan = opened ? clients->scan : clients->opened_scan;
	if (!clients->behind && may_have_new_processes(clients))
		list_processes(clients, now_ns);
	array_each(process, clients->processes)
		if (!process->scan)
			scan_process(clients, process);
	scan_in_turn(clients, opened || clients->behind);
	clients->behind = false;
	array_each(process, clients->processes) {
		clients->behind |= process->scan < clients->opened_scan;
		hidden += process->hidden;
	}
	pthread_mutex_lock(&clients->lock);
	clients->hidden_count = hidden;
	pthread_mutex_unlock(&clients->lock);
}

static bool scan_of_all_is_due(const struct clients *clients, int64_t now_ns)
{
	return now_ns - clients->scanned_ns >=
	       (clients->opened || clients->behind ? ALERT_PERIOD_NS : QUIET_PERIOD_NS);
}

bool clients_skip_scan(struct clients *clients)
{
	int waiting;

	clients->absent = !clients->has_files && !scan_of_all_is_due(clients, monotonic_now()) &&
			  ioctl(clients->opens, FIONREAD, &waiting) == 0 && !waiting;
	return clients->absent;
}

bool clients_are_absent(const struct clients *clients)
{
	return clients->absent;
}

void clients_scan(struct clients *clients)
{
	int64_t now_ns = monotonic_now();

	if (now_ns - clients->prompted_ns >= PROMPT_PERIOD_NS &&
	    (clients->opens < 0 || nodes_take_events(clients->opens))) {
		clients->opened = true;
		scan_young(clients, now_ns);
	}
	if (scan_of_all_is_due(clients, now_ns))
		scan_all(clients, now_ns);
}

static bool has_own_pids(const struct root *root)
{
	char self[16];
	uint32_t pid;

	return !*root->prefix && root_readlink(root, "/proc/self", self, sizeof(self)) == 0 &&
	       parse_id(self, &pid) && pid == (uint32_t)getpid();
}

struct clients *clients_open(const struct root *root)
{
	int fd = root_open(root, "/proc", O_RDONLY | O_DIRECTORY);
	struct buffer first = { 0 };
	struct clients *clients;

	if (fd < 0)
		return NULL;
	clients = xcalloc(1, sizeof(*clients));
	pthread_mutex_init(&clients->lock, NULL);
	clients->proc = fdopendir(fd);
	clients->prefix = xstrdup(root->prefix);
	clients->root = *root;
	clients->opens = nodes_watch(root, IN_OPEN);
	clients->closes = nodes_watch(root, IN_CLOSE);
	clients->own_pids = has_own_pids(root);
	scan_all(clients, monotonic_now());
	clients_read(clients, &first);
	buffer_free(&first);
	/*
	 * Threads may outlive the root, and its observer is not thread-safe, so use a copy without
	 * it.
	 */
	clients->root = (struct root){ clients->prefix };
	return clients;
}

void clients_close(struct clients *clients)
{
	if (!clients)
		return;
	closedir(clients->proc);
	close(clients->opens);
	close(clients->closes);
	free(clients->prefix);
	arrfree(clients->processes);
	arrfree(clients->listed);
	arrfree(clients->found);
	arrfree(clients->files);
	buffer_free(&clients->scan_text);
	buffer_free(&clients->text);
	buffer_free(&clients->name);
	free(clients);
}

static int compare_files(const void *a, const void *b)
{
	const struct open_file *first = a, *second = b;

	return first->pid != second->pid ? ORDER(first->pid, second->pid)
					 : ORDER(first->fd, second->fd);
}

static void take_found(struct clients *clients)
{
	pthread_mutex_lock(&clients->lock);
	while (arrlen(clients->found)) {
		struct open_file file = arrpop(clients->found);
		size_t count = arrlenu(clients->files), at = 0;

		while (at < count && compare_files(&clients->files[at], &file) < 0)
			at++;
		if (at < count && compare_files(&clients->files[at], &file) == 0)
			clients->files[at] = file;
		else if (count < FDINFO_MAX_FILES)
			arrins(clients->files, at, file);
		else
			clients->excess = true;
	}
	pthread_mutex_unlock(&clients->lock);
}

void clients_read(struct clients *clients, struct buffer *packet)
{
	size_t kept = 0;
	char path[64];

	take_found(clients);
	buffer_put_u32(packet, clients_hidden_count(clients));
	buffer_put_u32(packet, nodes_take_events(clients->closes));
	array_each(file, clients->files) {
		if (!read_fdinfo(clients, file, &clients->text))
			continue;
		if (!kept || clients->files[kept - 1].pid != file->pid) {
			snprintf(path, sizeof(path), "/proc/%u/comm", file->pid);
			root_read(&clients->root, path, KIB, &clients->name);
		}
		buffer_put_u32(packet, file->pid);
		buffer_put_u32(packet, file->fd);
		buffer_put_sized(packet, text_trim(buffer_text(&clients->name)));
		buffer_put_sized(packet, text_of(file->device));
		buffer_put_sized(packet, buffer_text(&clients->text));
		clients->files[kept++] = *file;
	}
	arrsetlen(clients->files, kept);
	pthread_mutex_lock(&clients->lock);
	clients->has_files = kept || arrlen(clients->found);
	pthread_mutex_unlock(&clients->lock);
}

size_t clients_file_count(const struct clients *clients)
{
	return arrlenu(clients->files);
}

size_t clients_hidden_count(struct clients *clients)
{
	size_t count;

	pthread_mutex_lock(&clients->lock);
	count = clients->hidden_count;
	pthread_mutex_unlock(&clients->lock);
	return count;
}

bool clients_take_excess(struct clients *clients)
{
	return atomic_exchange(&clients->excess, false);
}
