/* What the end of a file's name promises of its format. */
#pragma once

/* The name that -f has for it, even if no command writes it; or NULL if it promises nothing. */
const char *format_of_name(const char *path);
