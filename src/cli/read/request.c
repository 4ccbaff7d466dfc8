#include "read/request.h"

void request_set_network(input_request *request, const fp_network *net) {
    request->net = net;
    request->width = fp_network_input_width(net);
    request->features = features_describe(net);
}

void request_free(input_request *request) {
    features_free(&request->features);
    span_list_free(&request->columns);
    span_list_free(&request->keep);
}
