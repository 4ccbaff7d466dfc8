/* Runs a recurrent policy in a control loop, feeding its state back without allocating.
 *
 *     recurrent MODEL ACTION STATE...
 *
 * The names are the model's outputs. Its inputs are the observation and then the states, in the
 * same order. Here each observation is all ones. */
#include <fwdprop.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST = 4096 };

int main(int count, char **words) {
    fp_options *options = NULL;
    fp_network *net = NULL;
    fp_workspace *workspace = NULL;
    if (count < 4 || fp_options_create(&options) != FWDPROP_OK ||
        fp_options_set_outputs(options, (const char *const *)words + 2, (size_t)count - 2) !=
            FWDPROP_OK ||
        fp_network_load(words[1], options, &net) != FWDPROP_OK ||
        fp_workspace_create(net, &workspace) != FWDPROP_OK) {
        puts(count < 4 ? "usage: recurrent MODEL ACTION STATE..." : fp_last_error());
        return 1;
    }
    const size_t observed = fp_network_port_width(net, FWDPROP_INPUT, 0);
    const size_t actions = fp_network_port_width(net, FWDPROP_OUTPUT, 0);
    const size_t state = fp_network_output_width(net) - actions;
    if (fp_network_input_width(net) != observed + state || observed + state + actions > WIDEST) {
        puts("the states that go in don't match those that come out, or are too wide");
        return 1;
    }
    static float x[WIDEST]; /* the state starts at zero */
    static float y[WIDEST];
    for (int tick = 0; tick < 5; tick++) {
        for (size_t i = 0; i < observed; i++) {
            x[i] = 1;
        }
        fp_forward_with_workspace(net, workspace, x, 1, y);
        memcpy(x + observed, y + actions, state * sizeof *x);
        printf("%.6f\n", y[0]);
    }
    fp_workspace_free(workspace);
    fp_network_free(net);
    fp_options_free(options);
}
