/* The symbols that simpleperf stores for each file that a sample was in. Start from { 0 }. */
#pragma once

#include "source/stacks/perf_record.h"
#include "symbols/elf_file.h"

struct simpleperf_files {
	struct buffer section;
	bool is_protobuf;		 /* as it is from Android 13 on */
	struct simpleperf_file *by_path; /* stb_ds map */
};

void simpleperf_files_free(struct simpleperf_files *files);
/* Returns false if the section is damaged. */
bool simpleperf_files_read(struct simpleperf_files *files, struct text section, bool is_protobuf);
/* For the caller to free. NULL if there are none. */
struct elf_file *simpleperf_symbols(struct simpleperf_files *files, const char *path,
				    struct elf_room *room);
/* Sets the offset of a mapping so that it leads to its file's symbols. */
void simpleperf_place(struct simpleperf_files *files, struct perf_mapping *mapping);
