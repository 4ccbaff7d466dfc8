#include <fwdprop.h>
#include <stdio.h>

int main(void) {
    const float flowers[2][4] = {{5.1F, 3.5F, 1.4F, 0.2F}, {6.7F, 3.0F, 5.2F, 2.3F}};
    float probabilities[2][3];
    int64_t classes[2];
    fp_network *net = NULL;
    if (fp_network_load("examples/iris.onnx", NULL, &net) != FWDPROP_OK ||
        fp_classify(net, NULL, flowers[0], 4, 1, 2, probabilities[0], classes) != FWDPROP_OK) {
        puts(fp_last_error());
        return 1;
    }
    for (int i = 0; i < 2; i++) {
        printf("%s %.2f\n", fp_network_label(net, (size_t)classes[i]),
               probabilities[i][classes[i]]);
    }
    fp_network_free(net);
}
