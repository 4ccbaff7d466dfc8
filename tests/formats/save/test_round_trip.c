/* A saved network loads back to the same steps, names and labels. */
#include "api/objects.h"
#include "engines/random_graph.h"
#include "formats/onnx/writing/save.h"
#include "model/classes.h"
#include "model/compare.h"
#include "model/formula.h"
#include "model/interface.h"
#include "model/passes/simplify.h"

#include <stdio.h>

/* Simplifies and finishes `model`. */
static fp_network *reload(fpi_model *model, const char *context) {
    void *bytes = NULL;
    size_t size = 0;
    fp_network *net = NULL;
    ASSERT_OK(fpi_model_simplify(model));
    ASSERT_OK(fpi_model_name_ports(model));
    ASSERT_OK(fpi_model_finish_classes(model));
    ASSERT_OK(fpi_model_save_memory(model, &bytes, &size));
    char steps[2][DESCRIPTION_SIZE];
    describe_model(model, steps[0]);
    if (fp_network_load_memory(bytes, size, NULL, &net) != FWDPROP_OK) {
        FAIL("%s: \"%s\": %s", context, steps[0], fp_last_error());
    }
    free(bytes);
    describe_model(&net->model, steps[1]);
    if (!have_same_steps(model, &net->model)) {
        FAIL("%s: \"%s\" came back changed, as \"%s\"", context, steps[0], steps[1]);
    }
    assert_int_equal(fp_network_decision(net), model->classes.decision);
    return net;
}

static void add_port(fpi_model *model, fp_side side, const char *name, size_t width) {
    ASSERT_OK(fpi_model_add_port(model, side, name, strlen(name), width));
}

static void split_in_two(random_source *random, fpi_model *model, fp_side side, size_t width) {
    const size_t first = random_below(random, width);
    if (first > 0) {
        add_port(model, side, side == FWDPROP_INPUT ? "a" : "c", first);
        add_port(model, side, side == FWDPROP_INPUT ? "b" : "d", width - first);
    }
}

TEST(random_graphs) {
    for (uint64_t seed = 1; seed <= 1000; seed++) {
        random_source random = {seed};
        fpi_model model = {0};
        char context[32];
        (void)snprintf(context, sizeof context, "seed %zu", (size_t)seed);
        random_graph(&random, &model);
        if (seed % 2 == 0) {
            split_in_two(&random, &model, FWDPROP_INPUT, model.input_width);
            split_in_two(&random, &model, FWDPROP_OUTPUT, fpi_model_output_width(&model));
        }
        fp_network_free(reload(&model, context));
        fpi_model_clear(&model);
    }
}

TEST(corners) {
    static const char *const FORMULAS[] = {"x",
                                           "x 0 less",
                                           "x 0 less sigmoid",
                                           "x x sin C where",
                                           "x dense clip:-inf:1",
                                           "x clip:2:1",
                                           "x dense leaky_relu:0",
                                           "x dense selu:2:3",
                                           "x silu silu",
                                           "x dense max_normalize",
                                           "x layer_norm 2 mul",
                                           "x C concat:2",
                                           "x dense softmax log",
                                           "x nan add"};
    for (size_t i = 0; i < COUNT_OF(FORMULAS); i++) {
        fpi_model model = {0};
        model_of_formula(FORMULAS[i], 0, &model);
        fp_network_free(reload(&model, FORMULAS[i]));
        fpi_model_clear(&model);
    }
}

TEST(names_survive_and_never_collide) {
    static const char *const NAMES[][2] = {
        {"x", "x"}, {"Gemm_5", "Gemm_5"}, {"constant_3", "constant_3"}, {"x", "x_1"}, {"", "_2"}};
    fpi_model model = {0};
    model_of_formula("x dense relu", 0, &model);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        add_port(&model, FWDPROP_INPUT, NAMES[i][0], 1);
    }
    add_port(&model, FWDPROP_OUTPUT, "h\xc3\xb6he", 2);
    add_port(&model, FWDPROP_OUTPUT, "constant_4", 3);
    fp_network *net = reload(&model, "names");
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        assert_string_equal(fp_network_port_name(net, FWDPROP_INPUT, i), NAMES[i][1]);
    }
    assert_string_equal(fp_network_port_name(net, FWDPROP_OUTPUT, 0), "h\xc3\xb6he");
    assert_int_equal(fp_network_port_width(net, FWDPROP_OUTPUT, 1), 3);
    fp_network_free(net);
    fpi_model_clear(&model);
}

TEST(labels_and_decisions_survive) {
    static const char *const LABELS[][FORMULA_WIDTH] = {
        [FWDPROP_LABELS_INTEGER] = {"-9223372036854775808", "0", "7", "7", "9007199254740993"},
        [FWDPROP_LABELS_TEXT] = {"", "1", "\"a\", \\b", "line\nbreak\x01", "\xf0\x9f\x90\x88"}};
    for (fp_decision decision = FWDPROP_DECISION_NONE; decision <= FWDPROP_DECISION_SIGN;
         decision++) {
        const fp_label_kind last =
            decision == FWDPROP_DECISION_NONE ? FWDPROP_LABELS_NONE : FWDPROP_LABELS_TEXT;
        for (fp_label_kind kind = FWDPROP_LABELS_NONE; kind <= last; kind++) {
            const size_t count = kind == FWDPROP_LABELS_NONE ? 0 : FORMULA_WIDTH;
            fpi_model model = {0};
            model_of_formula("x dense", 0, &model);
            ASSERT_OK(fpi_classes_set_rule(&model.classes, decision));
            ASSERT_OK(fpi_classes_set_labels(&model.classes, kind, LABELS[kind], count));
            fp_network *net = reload(&model, "labels");
            assert_int_equal(fp_network_label_kind(net), kind);
            assert_int_equal(fp_network_label_count(net), count);
            for (size_t i = 0; i < count; i++) {
                assert_string_equal(fp_network_label(net, i), LABELS[kind][i]);
            }
            fp_network_free(net);
            fpi_model_clear(&model);
        }
    }
}

TEST(what_onnx_can_not_hold_is_refused) {
    void *bytes = NULL;
    size_t size = 0;
    fpi_model model = {0};
    model_of_formula("x dense", 0, &model);
    ASSERT_OK(fpi_model_name_ports(&model));

    /* Only the declared size is looked at. */
    model.steps[0].weights->inputs <<= 27;
    ASSERT_FAILS(fpi_model_save_memory(&model, &bytes, &size), FWDPROP_ERROR_LIMIT, "2 GB");
    model.steps[0].weights->inputs >>= 27;

    ASSERT_OK(fpi_classes_set_labels(&model.classes, FWDPROP_LABELS_TEXT,
                                     (const char *[]){"a", "caf\xe9"}, 2));
    ASSERT_FAILS(fpi_model_save_memory(&model, &bytes, &size), FWDPROP_ERROR_ARGUMENT,
                 "label 2 is not UTF-8");
    fpi_model_clear(&model);
}

RUN_TESTS(cmocka_unit_test(random_graphs), cmocka_unit_test(corners),
          cmocka_unit_test(names_survive_and_never_collide),
          cmocka_unit_test(labels_and_decisions_survive),
          cmocka_unit_test(what_onnx_can_not_hold_is_refused))
