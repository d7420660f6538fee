#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "output/encode/tar.h"

enum { BLOCK_SIZE = 512, LONG_NAME = 'L', LONG_TARGET = 'K' };

struct header {
	char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8];
	char type, target[100], magic[8], unused[247];
};

static void put_entry(struct buffer *archive, char type, const char *path, struct text target,
		      struct text contents)
{
	struct header header = { .user = "0", .group = "0", .type = type, .magic = "ustar  " };
	unsigned checksum = 0;

	text_copy(text_of(path), header.name, sizeof(header.name));
	text_copy(target, header.target, sizeof(header.target));
	snprintf(header.mode, sizeof(header.mode), "%07o", type == TAR_FILE ? 0644 : 0755);
	snprintf(header.size, sizeof(header.size), "%011zo", contents.size);
	snprintf(header.time, sizeof(header.time), "%011" PRIo64, (uint64_t)time(NULL));
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		checksum += ((const uint8_t *)&header)[i];
	snprintf(header.checksum, sizeof(header.checksum), "%06o", checksum);
	buffer_put(archive, &header, sizeof(header));
	buffer_put_text(archive, contents);
	buffer_fill(archive, '\0', -contents.size % BLOCK_SIZE);
}

/* A name that is too long for its field is stored in an extra entry before this one. */
static void put_if_long(struct buffer *archive, char type, struct text name)
{
	struct buffer terminated = { 0 };

	if (name.size < sizeof((struct header){ 0 }.name))
		return;
	buffer_put_text(&terminated, name);
	buffer_putc(&terminated, '\0');
	put_entry(archive, type, "././@LongLink", text_of(""), buffer_text(&terminated));
	buffer_free(&terminated);
}

void tar_put(struct buffer *archive, enum tar_type type, const char *path, struct text data)
{
	struct text target = type == TAR_LINK ? data : text_of("");

	put_if_long(archive, LONG_TARGET, target);
	put_if_long(archive, LONG_NAME, text_of(path));
	put_entry(archive, type, path, target, type == TAR_FILE ? data : text_of(""));
}

void tar_end(struct buffer *archive)
{
	buffer_fill(archive, '\0', 2 * BLOCK_SIZE);
}
