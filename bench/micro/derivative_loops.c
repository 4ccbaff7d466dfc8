/* The loops that derivatives.py times from C. It links them with the code that CasADi generates. */
#include <fwdprop.h>

int peer(const float **arguments, float **results, long long *integers, float *work, int memory);
int prepare(const void *model, int size);
void run_ours(int calls);
void run_theirs(int calls);

enum { ROOM = 1 << 20 };
static fp_network *net;
static float x[ROOM], y[ROOM], work[ROOM];
static long long integers[ROOM];

int prepare(const void *model, int size) {
    for (int i = 0; i < ROOM; i++) {
        x[i] = 0.5F;
    }
    return (int)fp_network_load_memory(model, (size_t)size, NULL, &net);
}

void run_ours(int calls) {
    for (int i = 0; i < calls; i++) {
        fp_forward(net, x, 1, y);
    }
}

void run_theirs(int calls) {
    /* The generated code uses the rest of these lists as room of its own. */
    const float *arguments[64] = {x};
    float *results[64] = {y, y + ROOM / 2};
    for (int i = 0; i < calls; i++) {
        peer(arguments, results, integers, work, 0);
    }
}
