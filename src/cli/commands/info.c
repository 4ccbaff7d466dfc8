#include "commands/commands.h"

#include <string.h>

static void print_ports(const fp_network *net, fp_side side, const char *title, size_t width) {
    printf("%-13s%zu", title, width);
    const size_t count = fp_network_port_count(net, side);
    for (size_t i = 0; i < count; i++) {
        printf(i == 0 ? " (" : ", ");
        print_visibly(stdout, fp_network_port_name(net, side, i));
        if (count > 1) {
            printf(": %zu", fp_network_port_width(net, side, i));
        }
    }
    printf(count > 0 ? ")\n" : "\n");
}

/* `name_at` gives NULL past the last name. */
static void print_names(const fp_network *net, const char *title,
                        const char *(*name_at)(const fp_network *, size_t)) {
    for (size_t i = 0; name_at(net, i) != NULL; i++) {
        printf("%-*s", i == 0 ? 13 : 0, i == 0 ? title : ", ");
        print_visibly(stdout, name_at(net, i));
        printf("%s", name_at(net, i + 1) == NULL ? "\n" : "");
    }
}

static void print_metadata(const fp_network *net) {
    for (size_t i = 0; fp_network_metadata_key(net, i) != NULL; i++) {
        printf("%-13s", i == 0 ? "Metadata:" : "");
        print_visibly(stdout, fp_network_metadata_key(net, i));
        printf(" = ");
        print_visibly(stdout, fp_network_metadata_value(net, i));
        printf("\n");
    }
}

static const char *describe_classes(const fp_network *net) {
    const bool is_known = fp_network_decision_is_known(net);
    switch (fp_network_decision(net)) {
    case FWDPROP_DECISION_ARGMAX:
        return is_known ? "the largest output" : "not stated; the model may be a regressor";
    case FWDPROP_DECISION_THRESHOLD:
        return "output above 0.5";
    case FWDPROP_DECISION_SIGN:
        return "output above 0";
    case FWDPROP_DECISION_COMPUTED:
        return "computed by the model's own nodes";
    case FWDPROP_DECISION_NONE:
        break;
    }
    return is_known ? "none (a regressor)" : why_no_classes(net);
}

static void print_steps(const fp_network *net) {
    int kind_width = 13;
    for (size_t step = 0; step < fp_network_step_count(net); step++) {
        const int length = (int)strlen(fp_network_step_kind(net, step));
        kind_width = length > kind_width ? length : kind_width;
    }
    printf("\nStep  %-*s  Width  Activation    Reads\n", kind_width, "Kind");
    for (size_t step = 0; step < fp_network_step_count(net); step++) {
        printf("%4zu  %-*s %6zu  %-12s ", step + 1, kind_width, fp_network_step_kind(net, step),
               fp_network_step_width(net, step), fp_network_step_activation(net, step));
        for (size_t i = 0; i < fp_network_step_source_count(net, step); i++) {
            const size_t value = fp_network_step_source(net, step, i);
            printf(i > 0 ? ", " : " ");
            if (value == 0) {
                printf("input");
            } else {
                printf("step %zu", value);
            }
        }
        const char *precision = fp_network_step_precision(net, step);
        if (strcmp(precision, "float32") != 0) {
            printf(", in %s", precision);
        }
        printf("\n");
    }
}

static void print_engines(const fp_network *net) {
    printf("\nVector unit: %s\n\n     Rows  Engine  Threads\n", fp_network_isa(net));
    for (size_t rows = 1; rows <= 1000000; rows *= 100) {
        printf("%9zu  %-6s  %7zu\n", rows, fp_network_engine(net, rows),
               fp_network_threads(net, rows));
    }
}

bool command_info(const fp_network *net) {
    print_ports(net, FWDPROP_INPUT, "Inputs:", fp_network_input_width(net));
    print_names(net, "Features:", fp_network_feature_name);
    print_ports(net, FWDPROP_OUTPUT, "Outputs:", fp_network_output_width(net));
    printf("Parameters:  %zu\n", fp_network_parameter_count(net));
    printf("Class:       ");
    print_visibly(stdout, describe_classes(net));
    printf("\n");
    print_names(net, "Labels:", fp_network_label);
    print_metadata(net);
    print_steps(net);
    print_engines(net);
    return true;
}
