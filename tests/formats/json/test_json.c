#include "support/networks.h"

#include <errno.h>
#include <jansson.h>
#include <locale.h>
#include <stdio.h>

/* Single quotes stand for double ones. */
static fp_status load(const char *text, fp_network **out) {
    const size_t size = strlen(text);
    char *json = must_allocate(size, 1);
    for (size_t i = 0; i < size; i++) {
        json[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    }
    const fp_status status = fp_network_load_memory(json, size, NULL, out);
    free(json);
    return status;
}

static void check_and_free(fp_network *net, const float *x, size_t rows, const float *expected,
                           double tolerance) {
    float *y = forward_to_new(net, x, rows);
    assert_floats_near(y, expected, rows * fp_network_output_width(net), tolerance);
    free(y);
    fp_network_free(net);
}

TEST(the_worked_examples) {
    fp_network *net = NULL;
    ASSERT_OK(fp_network_load(PROJECT_ROOT "/examples/xor.json", NULL, &net));
    assert_int_equal(fp_network_step_count(net), 2);
    check_and_free(net, FLOATS(0, 0, 0, 1, 1, 0, 1, 1), 4,
                   FLOATS(0.5677F, 0.5886F, 0.5628F, 0.5835F), 5e-5);
    ASSERT_OK(fp_network_load(PROJECT_ROOT "/examples/sender_bias.json", NULL, &net));
    check_and_free(net, FLOATS(45, 30000, 3), 1, FLOATS(0.398174F), 1e-6);
    ASSERT_OK(fp_network_load(PROJECT_ROOT "/examples/receiver_bias.json", NULL, &net));
    check_and_free(net, FLOATS(1, 0, 1), 1, FLOATS(0.474F), 5e-4);
}

TEST(ways_to_write_one_network) {
    static const char *const TEXTS[] = {
        "{'layers': [{'weights': [[1], [10]], 'bias': [0.5]}]}",
        "{'layers': [{'weights': [[1, 10]], 'transposed': true, 'bias': 0.5}]}",
        "{'layers': [{'weights': [[1.0], [1E+1]], 'sender_bias': [1, -0.5], 'activation': "
        "'ReLU'}]}",
        "\xef\xbb\xbf\r\n\t{'comment': 'caf\xc3\xa9 \\' [[[',\r\n'layers': [{'weights': [[1], "
        "[10]], 'bias': [0.5], 'comment': 1}]}\r\n",
        "{'min': [0, 2], 'max': [2, 2], 'layers': [{'weights': [[2], [10]], 'bias': [20.5]}]}"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        fp_network *net = NULL;
        ASSERT_OK(load(TEXTS[i], &net));
        check_and_free(net, FLOATS(3, 4), 1, FLOATS(43.5F), 0);
    }
}

TEST(labels_and_decisions) {
    fp_network *net = NULL;
    ASSERT_OK(load("{'layers': [{'weights': [[1, 2]]}], 'labels': ['no', 's\\u00ed']}", &net));
    assert_int_equal(fp_network_label_kind(net), FWDPROP_LABELS_TEXT);
    assert_int_equal(fp_network_decision(net), FWDPROP_DECISION_ARGMAX);
    assert_string_equal(fp_network_label(net, 1), "s\xc3\xad");
    fp_network_free(net);
    ASSERT_OK(load(
        "{'layers': [{'weights': [[1]]}], 'labels': [-1, 9007199254740993], 'decision': 'sign'}",
        &net));
    assert_int_equal(fp_network_label_kind(net), FWDPROP_LABELS_INTEGER);
    assert_int_equal(fp_network_decision(net), FWDPROP_DECISION_SIGN);
    assert_string_equal(fp_network_label(net, 1), "9007199254740993");
    fp_network_free(net);
}

TEST(feature_names) {
    fp_network *net = NULL;
    ASSERT_OK(load("{'layers': [{'weights': [[1], [2]]}], 'feature_names': ['age', 'a b']}", &net));
    assert_string_equal(fp_network_feature_name(net, 1), "a b");
    fp_network_free(net);
}

TEST(tiny_numbers_are_refused_only_where_they_matter) {
    static const char *const REFUSED[][2] = {
        {"{'layers': [{'weights': [[1e-40], [0]]}]}", "layer 1: \"weights\" holds 1e-40"},
        {"{'layers': [{'weights': [[1]], 'bias': 1e-300, 'activation': 'log'}]}",
         "\"bias\" holds 1e-300"},
        {"{'layers': [{'weights': [[1]]}], 'min': 0, 'max': 1e-50}", "\"max\", item 1"},
        {"{'layers': [{'weights': [[1]]}], 'min': 1e9, 'max': 1000000010}", "too close"}};
    fp_network *net = NULL;
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        ASSERT_FAILS(load(REFUSED[i][0], &net), FWDPROP_ERROR_UNSUPPORTED, REFUSED[i][1]);
    }
    static const char *const LOADED[] = {
        "{'layers': [{'weights': [[1e-300], [0.5]], 'bias': 1e-50}]}",
        "{'layers': [{'weights': [[1e-300], [1e-50]], 'bias': 2}]}",
        "{'layers': [{'weights': [[0], [1]]}], 'min': [1e-50, 1e-50], 'max': [1e-50, 2]}"};
    for (size_t i = 0; i < COUNT_OF(LOADED); i++) {
        ASSERT_OK(load(LOADED[i], &net));
        check_and_free(net, FLOATS(3, 4), 1, FLOATS(2), 0);
    }
}

TEST(mistakes_name_their_line_or_key) {
    static const char *const CASES[][2] = {
        {"// mine\n{}", "no // comments"},
        {"{\n// mine\n}", "no // comments"},
        {"{}", "\"layers\" must be a list"},
        {"{'layer': []}", "unknown key \"layer\""},
        {"{'layers': [[[1]]]}", "layer 1: expected an object"},
        {"{'layers': [{'weights': [[1]]}, {'weights': [[1]], 'biases': [1]}]}",
         "layer 2: unknown key \"biases\""},
        {"{'layers': [{'weights': [1, 2]}]}", "must be a list of rows"},
        {"{'layers': [{'weights': [[1, 2], [0,5, 2]]}]}", "row 2 is a list of 3 number(s)"},
        {"{'layers': [{'weights': [[1, '2']]}]}", "row 1: item 2 is text in quotes"},
        {"{'layers': [{'weights': [[1e39]]}]}", "too large for float32"},
        {"{'layers': [{'weights': [[1, 2]]}, {'weights': [[1, 2]]}]}",
         "layer 2: \"weights\" takes 1 input(s)"},
        {"{'layers': [{'weights': [[1, 2]], 'bias': [1]}]}", "\"bias\": expected 2 number(s)"},
        {"{'layers': [{'weights': [[1, 2]], 'sender_bias': [1, 2]}]}",
         "\"sender_bias\": expected 1 number(s)"},
        {"{'layers': [{'weights': [[1]], 'bias': 1, 'sender_bias': 1}]}", "not both"},
        {"{'layers': [{'weights': [[1]], 'activation': 'rel'}]}",
         "layer 1: unknown activation \"rel\""},
        {"{'layers': [{'weights': [[1]], 'transposed': 'yes'}]}", "not true or false"},
        {"{'layers': [{'weights': [[1]]}], 'min': [0]}", "\"max\" is missing"},
        {"{'layers': [{'weights': [[1]]}], 'min': [2], 'max': [1]}", "min not above max"},
        {"{'layers': [{'weights': [[1]]}], 'labels': [0, 'a']}", "\"labels\", item 2"},
        {"{'layers': [{'weights': [[1]]}], 'decision': 'max'}", "\"decision\" must be"},
        {"{'layers': [{'weights': [[1], [1]], 'sender_bias': [3e38, 3e38]}]}", "the sum of"},
        {"{'layers': [{'weights': [[1]]}], 'feature_names': 'a'}",
         "\"feature_names\": expected a list"},
        {"{'layers': [{'weights': [[1]]}], 'feature_names': [1]}", "item 1 is not text"},
        {"{'layers': [{'weights': [[1]]}], 'feature_names': []}", "0 feature names for 1 inputs"},
        {"{'a': 1, 'a': 2}", "line 1, column 12: not valid JSON: duplicate"},
        {"\n{'layers': [\n  {'weights': [[1],]}]}", "line 3, column 20"},
        {"{'layers': [{'weights':\n[[.5]]}]}", "line 2, column 3"},
        {"{'layers': [{'weights': [[1]]}]", "end of file"},
        {"{'layers': [{'weights': [[1]]}]} 1", "end of file expected"},
        {"{'comment': 'caf\xe9'}", "save it as UTF-8"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        fp_network *net = NULL;
        ASSERT_FAILS(load(CASES[i][0], &net), FWDPROP_ERROR_FORMAT, CASES[i][1]);
    }
}

TEST(limits_are_checked_before_parsing) {
    static const struct {
        const char *unit;
        size_t repeats;
    } CASES[] = {{"[", 100}, {"[],", 1 << 20}, {" ", 17 << 20}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *text = must_allocate(CASES[i].repeats * strlen(CASES[i].unit) + 16, 1);
        char *end = stpcpy(text, "{'layers': [");
        for (size_t j = 0; j < CASES[i].repeats; j++) {
            end = stpcpy(end, CASES[i].unit);
        }
        fp_network *net = NULL;
        ASSERT_FAILS(load(text, &net), FWDPROP_ERROR_LIMIT, "past the limit");
        free(text);
    }
}

/* Every token is too long for the buffer that jansson's own parser starts with. */
static const char LONG_TOKENS[] =
    "{'layers': [{'weights': "
    "[[0.0000000000000000000000000000000000000000000000000000000000000000025e65]]}],"
    "'labels': ['fourteen bytes', "
    "'abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnopqrstuvwxyz0123456789']}";

static void check_long_tokens(fp_network *net) {
    assert_int_equal(strlen(fp_network_label(net, 0)), 14);
    assert_int_equal(strlen(fp_network_label(net, 1)), 72);
    check_and_free(net, FLOATS(4), 1, FLOATS(1), 0);
}

TEST(a_thread_keeps_its_own_locale) {
    assert_non_null(setlocale(LC_ALL, GERMAN_LOCALE));
    fp_network *net = NULL;
#if defined(_WIN32) /* it has no uselocale */
    ASSERT_OK(load(LONG_TOKENS, &net));
    assert_non_null(setlocale(LC_ALL, "C"));
#else
    const locale_t german = duplocale(LC_GLOBAL_LOCALE);
    assert_non_null(setlocale(LC_ALL, "C"));
    uselocale(german);
    ASSERT_OK(load(LONG_TOKENS, &net));
    assert_ptr_equal(uselocale(LC_GLOBAL_LOCALE), german);
    freelocale(german);
#endif
    check_long_tokens(net);
}

static size_t allocations;
static size_t first_failure;
static size_t last_failure;
static size_t largest_block = SIZE_MAX;

static void *failing_malloc(size_t size) {
    allocations++;
    if ((allocations >= first_failure && allocations <= last_failure) || size > largest_block) {
        errno = ENOMEM;
        return NULL;
    }
    return malloc(size);
}

static void load_or_run_out_of_memory(void) {
    fp_network *net = NULL;
    allocations = 0;
    const fp_status status = load(LONG_TOKENS, &net);
    if (status == FWDPROP_OK) {
        check_long_tokens(net);
    } else {
        ASSERT_FAILS(status, FWDPROP_ERROR_MEMORY, "out of memory");
    }
}

TEST(a_failed_allocation_never_changes_a_token) {
    json_set_alloc_funcs(failing_malloc, free);
    load_or_run_out_of_memory();
    const size_t needed = allocations;
    assert_true(needed > 10);
    for (first_failure = 1; first_failure <= needed; first_failure++) {
        for (size_t more = 0; more < 200; more += 1 + more) {
            last_failure = first_failure + more;
            load_or_run_out_of_memory();
        }
    }
    last_failure = 0;
    for (largest_block = 0; largest_block < 300; largest_block++) {
        load_or_run_out_of_memory();
    }
    json_set_alloc_funcs(malloc, free);
}

RUN_TESTS(cmocka_unit_test(the_worked_examples), cmocka_unit_test(ways_to_write_one_network),
          cmocka_unit_test(labels_and_decisions), cmocka_unit_test(feature_names),
          cmocka_unit_test(tiny_numbers_are_refused_only_where_they_matter),
          cmocka_unit_test(mistakes_name_their_line_or_key),
          cmocka_unit_test(limits_are_checked_before_parsing),
          cmocka_unit_test(a_thread_keeps_its_own_locale),
          cmocka_unit_test(a_failed_allocation_never_changes_a_token))
