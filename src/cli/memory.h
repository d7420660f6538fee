/* What the program does when memory runs out. It defines out_of_memory() of base/util.h. */
#pragma once

/* Otherwise jansson would blame the file, and libevent return NULL where nobody expects it. */
void memory_check_libraries(void);
