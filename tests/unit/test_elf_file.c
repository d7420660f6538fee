#include <unistd.h>

#include "symbols/elf_file.h"
#include "unit.h"

static void opens_none_of_the_kernels_files(void **state)
{
	/* Like all of sysfs, this claims to be a regular file of one page. */
	const char *path = "/sys/devices/system/cpu/online";
	struct stat status;

	if (access(path, R_OK) < 0)
		skip();
	assert_int_equal(open_regular_file(path, &status), -1);
	assert_true(S_ISREG(status.st_mode) && status.st_size);
}

static void files_share_their_room_and_give_it_back(void **state)
{
	struct elf_room room = { ELF_MAX_SYMBOLS_SIZE };
	int fd = open_regular_file("/proc/self/exe", &(struct stat){ 0 });
	struct elf_file *first = elf_file_read(fd, &room), *second;

	assert_non_null(first->functions);
	room.size = room.taken;
	second = elf_file_read(fd, &room);
	assert_true(second->too_large && !second->functions);
	elf_file_free(first);
	elf_file_free(second);
	assert_int_equal(room.taken, 0);
	close(fd);
}

static void a_table_stops_growing_when_the_room_is_full(void **state)
{
	struct elf_room room = { KIB };
	struct elf_file *table = elf_table_begin(0, 0, &room);

	for (uint64_t address = 0; address < 1000; address++)
		elf_table_add(table, address, 1, text_of("f"));
	elf_table_end(table);
	assert_true(table->too_large && text_is(elf_file_function(table, 1), "f"));
	assert_int_equal(elf_file_function(table, 999).size, 0);
	elf_file_free(table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opens_none_of_the_kernels_files),
		cmocka_unit_test(files_share_their_room_and_give_it_back),
		cmocka_unit_test(a_table_stops_growing_when_the_room_is_full),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
