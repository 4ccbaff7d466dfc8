/* Finds the petal length at which a flower is as likely versicolor as not, by Newton's method. The
 * loop allocates nothing. */
#include <fwdprop.h>
#include <stdio.h>

enum { CLASSES = 3, VERSICOLOR = 1, PETAL_LENGTH = 2 };

int main(void) {
    const size_t chosen = PETAL_LENGTH;
    fp_network *net = NULL;
    fp_network *jacobian = NULL;
    fp_workspace *workspace = NULL;
    if (fp_network_load("examples/iris.onnx", NULL, &net) != FWDPROP_OK ||
        fp_network_derive(net, FWDPROP_JACOBIAN, &chosen, 1, 0, &jacobian) != FWDPROP_OK ||
        fp_workspace_create(jacobian, &workspace) != FWDPROP_OK) {
        puts(fp_last_error());
        return 1;
    }
    float flower[] = {6.2F, 2.9F, 5.0F, 1.6F};
    float result[2 * CLASSES]; /* the probabilities, and then their slopes */
    float error = 1;
    for (int step = 0; step < 20 && error * error > 1e-10F; step++) {
        fp_forward_with_workspace(jacobian, workspace, flower, 1, result);
        error = result[VERSICOLOR] - 0.5F;
        flower[PETAL_LENGTH] -= error / result[CLASSES + VERSICOLOR];
    }
    printf("%.2f cm\n", flower[PETAL_LENGTH]);
    fp_workspace_free(workspace);
    fp_network_free(jacobian);
    fp_network_free(net);
    return error * error <= 1e-10F ? 0 : 1;
}
