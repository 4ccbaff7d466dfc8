#include "platform/gate.h"

#include "platform/compiler.h"
#include "platform/threads.h"

#include <pthread.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t has_room;
    pthread_cond_t is_empty;
    size_t inside;
    size_t forks_waiting;
} caller_gate;

#define OPEN_GATE                                                                                  \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, 0, 0 }

static caller_gate gate = OPEN_GATE;

static void shut_for_fork(void) {
    pthread_mutex_lock(&gate.mutex);
    gate.forks_waiting++;
    while (gate.inside > 0) {
        pthread_cond_wait(&gate.is_empty, &gate.mutex);
    }
}

static void open_in_parent(void) {
    gate.forks_waiting--;
    pthread_cond_broadcast(&gate.has_room);
    pthread_mutex_unlock(&gate.mutex);
}

static void open_in_child(void) { gate = (caller_gate)OPEN_GATE; }

/* This runs after the guarded library's constructor, so at a fork our handler runs before its. */
FPI_CONSTRUCTOR static void register_fork_handlers(void) {
    (void)fpi_at_fork(shut_for_fork, open_in_parent, open_in_child);
}

void fpi_gate_enter(size_t limit) {
    pthread_mutex_lock(&gate.mutex);
    while (gate.forks_waiting > 0 || gate.inside == limit) {
        pthread_cond_wait(&gate.has_room, &gate.mutex);
    }
    gate.inside++;
    pthread_mutex_unlock(&gate.mutex);
}

void fpi_gate_leave(void) {
    pthread_mutex_lock(&gate.mutex);
    if (--gate.inside == 0 && gate.forks_waiting > 0) {
        pthread_cond_broadcast(&gate.is_empty);
    }
    pthread_cond_signal(&gate.has_room);
    pthread_mutex_unlock(&gate.mutex);
}
