/* Our parser against jansson's, on texts that are nearly JSON. */
#include "formats/json/parse.h"
#include "support/random.h"
#include "support/testing.h"

/* Returns whether the text is valid. The parser gets no byte to spare after it. */
static bool check_agreement(const char *text, size_t size) {
    unsigned char *exact = must_allocate(size, 1);
    memcpy(exact, text, size);
    json_t *ours = NULL;
    const fp_status status = fpi_json_parse(exact, size, &ours);
    json_t *theirs = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
    const bool is_valid = theirs != NULL;
    if (is_valid ? !json_equal(ours, theirs) : status != FWDPROP_ERROR_FORMAT || ours != NULL) {
        FAIL("%.*s is %s: %s", (int)size, text, is_valid ? "valid" : "invalid", fp_last_error());
    }
    json_decref(ours);
    json_decref(theirs);
    free(exact);
    return is_valid;
}

static const char *const SAMPLES[] = {
    "{\"a\": [1, -0, 2.5e-3, 1E+30], \"b\": {\"\": null, \"ab\": [true, false, [], {}]}}",
    "[9223372036854775807, -9223372036854775808, 1e308, 1e-330, -0.0]",
    "[\"\\\"\\\\\\/\\b\\f\\n\\r\\t\", \"\\u0001\\u007f\\u0080\\u07FF\\u0800\\uffff\"]",
    " {\"\\ud800\\udc00\\uDBFF\\uDFFF\":\t\"\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\"}\r\n"};

TEST(every_prefix) {
    for (size_t i = 0; i < COUNT_OF(SAMPLES); i++) {
        assert_true(check_agreement(SAMPLES[i], strlen(SAMPLES[i])));
        for (size_t size = 1; size < strlen(SAMPLES[i]); size++) {
            (void)check_agreement(SAMPLES[i], size);
        }
    }
}

TEST(random_edits) {
    static const char BYTES[] = "{}[]\",:\\/ \n\f+-.0189abcdeEfux\x01\x7f\x80\xc0\xed\xff";
    random_source random = {1};
    size_t valid = 0;
    for (size_t trial = 0; trial < 40000; trial++) {
        char text[128];
        size_t size = (size_t)(stpcpy(text, SAMPLES[trial % COUNT_OF(SAMPLES)]) - text);
        for (size_t edits = 1 + random_below(&random, 2); edits > 0; edits--) {
            const size_t at = random_below(&random, size);
            const size_t removed = random_below(&random, 2);
            const size_t added = random_below(&random, 2);
            memmove(text + at + added, text + at + removed, size - at - removed);
            memset(text + at, BYTES[random_below(&random, sizeof BYTES - 1)], added);
            size += added - removed;
        }
        valid += check_agreement(text, size);
    }
    assert_in_range(valid, 10000, 30000);
}

TEST(a_nul_does_not_end_the_text) {
    assert_false(check_agreement("[]\0", 3));
    assert_false(check_agreement("[\"\0\"]", 5));
    assert_false(check_agreement("[\"\\\0\"]", 6));
}

RUN_TESTS(cmocka_unit_test(every_prefix), cmocka_unit_test(random_edits),
          cmocka_unit_test(a_nul_does_not_end_the_text))
