#include "platform/threads.h"

#include <pthread.h>

void fpi_thread_name(const char *name) { (void)pthread_setname_np(name); }
