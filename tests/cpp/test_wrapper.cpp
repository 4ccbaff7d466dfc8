#include <fwdprop.hpp>

#include <cmath>
#include <csetjmp>
#include <cstdarg>
#include <cstring>
#include <optional>

extern "C" {
#include <cmocka.h>
}

namespace {

using fwdprop::Builder;
using fwdprop::Network;
using fwdprop::Options;
using fwdprop::Table;
using Floats = std::vector<float>;

bool are_near(const Floats &actual, const Floats &expected) {
    bool is_near = actual.size() == expected.size();
    for (std::size_t i = 0; is_near && i < actual.size(); i++) {
        is_near = std::abs(actual[i] - expected[i]) < 1e-5F;
    }
    return is_near;
}

template <typename Call> bool throws(fp_status status, const char *cause, Call call) {
    try {
        call();
    } catch (const fwdprop::Error &error) {
        return error.status() == status && std::strstr(error.what(), cause) != nullptr;
    }
    return false;
}

Network classifier(const Options &options = Options()) {
    return Builder(2).dense(2, 2, {1, 2, 3, -4}).labels({"left", "right"}).build(options);
}

void traces_the_unit_form_example(void **) {
    const Network net =
        Builder(3)
            .min_max({20, 10000, 0}, {70, 90000, 4})
            .dense(3, 2, {0.2F, -0.3F, 0.4F, 0.1F, -0.5F, 0.2F}, {0.1F, -0.2F, 0.3F}, "sigmoid",
                   FWDPROP_DENSE_SENDER_BIAS)
            .dense(2, 1, {-0.3F, -0.2F}, {-0.4F, 0.25F}, "sigmoid", FWDPROP_DENSE_SENDER_BIAS)
            .build();
    const std::vector<fwdprop::Stage> stages = net.trace({45, 30000, 3});
    const fwdprop::Stage &hidden = stages[stages.size() - 2];
    assert_true(hidden.kind == "dense" && hidden.activation == "sigmoid" && hidden.width == 2);
    assert_true(are_near(hidden.z, {0.025F, 0.225F}));
    assert_true(are_near(hidden.a, {0.50625F, 0.556014F}));
    assert_true(are_near(stages.back().a, {0.398174F}));
}

void builds_every_kind_of_layer(void **) {
    const Network net = Builder(2)
                            .elementwise("mul", {1, -1})
                            .layer_norm(2, {2, 1}, {0, 1}, 0)
                            .dense(2, 1, {0.125F, 5}, {}, "", FWDPROP_DENSE_TRANSPOSED)
                            .activation("relu")
                            .complement()
                            .decision(FWDPROP_DECISION_ARGMAX)
                            .build();
    assert_true(are_near(net.forward({3, 3}), {0.75F, 0.25F}));
    assert_true(net.forward({}).empty());
}

void predicts_after_a_round_trip(void **) {
    const std::vector<std::byte> bytes = classifier().save_memory();
    const Network net = Network::load_memory(bytes.data(), bytes.size());
    assert_true(net.labels() == std::vector<std::string>({"left", "right"}));
    assert_true(net.predict({1, 0, 0, 1, NAN, 0}) == std::vector<std::int32_t>({1, 0, -1}));
}

void applies_options(void **) {
    const char *engine = HAS_BLAS ? "blas" : "fused";
    const Network net = classifier(Options().engine(engine).threads(1).isa("portable"));
    assert_string_equal(fp_network_engine(net.get(), 1), engine);
    assert_string_equal(fp_network_isa(net.get()), "portable");
    const Network other = classifier(Options().environment({"FWDPROP_ISA=portable"}));
    assert_string_equal(fp_network_isa(other.get()), "portable");
}

void options_replace_the_classes(void **) {
    const Network net = classifier(
        Options().decision(FWDPROP_DECISION_SIGN).labels({"7", "9"}, FWDPROP_LABELS_INTEGER));
    assert_true(net.decision() == FWDPROP_DECISION_SIGN && net.decision_is_known());
    assert_true(net.labels() == std::vector<std::string>({"7", "9"}));
    const auto [scores, classes] = net.classify({1, 0, 0, 1});
    assert_true(are_near(scores, {1, 2, 3, -4}));
    assert_true(classes == std::vector<std::int64_t>({1, 1, 1, 0}));
    assert_false(Builder(1).dense(1, 2, {1, 2}).build().decision_is_known());
}

void matches_columns(void **) {
    const Network net = classifier(Options().feature_names({"age", "income"}));
    assert_true(net.feature_names() == std::vector<std::string>({"age", "income"}));
    assert_true(net.match_columns({"Income", "id", "age"}) == std::vector<std::size_t>({2, 0}));
    assert_true(throws(FWDPROP_ERROR_ARGUMENT, "income", [&] {
        net.match_columns({"age", "id"});
    }));
    assert_true(classifier().feature_names().empty());
    assert_false(classifier().match_columns({"age", "id"}).has_value());
}

void a_workspace_keeps_its_network(void **) {
    std::optional<Network> net = classifier();
    fwdprop::Workspace workspace(*net);
    net.reset();
    const Floats x = {1, 10};
    Floats y(2);
    workspace.forward(x.data(), 1, y.data());
    assert_true(are_near(y, {31, -38}));
}

// Gives (time - 2^30, a number for the colour).
Network typed_model(const Options &options = Options().outputs({"y"})) {
    return Network::load(PROJECT_ROOT "/tests/cpp/typed.onnx", options);
}

void runs_tables_of_numbers_and_text(void **) {
    const Network net = typed_model();
    const std::vector<double> times = {1073741824.5, 1073741827};
    const std::vector<std::string> colours = {"red", "blue"};
    Table table(2);
    table.add(times).add(colours);
    assert_true(net.forward_table<double>(table) == (std::vector<double>{0.5, 1, 3, 2}));
    assert_true(net.classify_table(table).classes == (std::vector<std::int64_t>{1, 0}));

    const std::vector<long long> counts = {1073741825, 1073741829};
    const std::vector<const char *> with_gap = {"blue", nullptr};
    Floats y(4);
    fwdprop::Workspace(net).forward_table(Table(2).add(counts).add(with_gap), y.data());
    assert_true(are_near(y, {1, 2, 5, -1}));

    const std::vector<std::int16_t> cells = {1, 10, 0, -1};
    assert_true(are_near(classifier().forward_table(Table(2).add(cells, 2)), {31, -38, -3, 4}));
    assert_true(
        are_near(classifier().forward_table(Table(2).add(cells.data(), 2, 1, 2)), {1, 2, 7, 24}));
    assert_true(throws(FWDPROP_ERROR_ARGUMENT, "needs 3 x 1", [&] { Table(3).add(colours); }));
}

void tells_ports_and_metadata(void **) {
    const Network net = typed_model();
    assert_true(net.inputs().size() == 2 && net.outputs().at(0).name == "y");
    assert_true(net.input("colour").offset == 1 && net.output("y").width == 2);
    assert_true(throws(FWDPROP_ERROR_ARGUMENT, R"(has "time" "colour")", [&] { net.input("y"); }));
    assert_true(net.metadata().at("units") == "seconds");
}

void a_sample_needs_deterministic(void **) {
    Options noisy;
    noisy.outputs({"noisy"});
    assert_true(throws(FWDPROP_ERROR_UNSUPPORTED, "deterministic", [&] { typed_model(noisy); }));
    assert_true(typed_model(noisy.deterministic()).output_width() == 2);
}

void takes_derivatives(void **) {
    const Network net = classifier();
    assert_true(are_near(net.derive(FWDPROP_JACOBIAN).forward({1, 10}), {31, -38, 1, 3, 2, -4}));
    const Network along = net.derive(FWDPROP_JVP, {1}, FWDPROP_DERIVE_WITHOUT_VALUE);
    assert_true(are_near(along.forward({0, 0, 2}), {6, -8}));
}

void failures_throw_their_cause(void **) {
    const fp_status argument = FWDPROP_ERROR_ARGUMENT;
    assert_true(throws(FWDPROP_ERROR_IO, "absent.onnx", [] { Network::load("absent.onnx"); }));
    assert_true(throws(argument, "turbo", [] { Options().engine("turbo"); }));
    assert_true(throws(argument, "x has 3 values", [] { classifier().forward({1, 2, 3}); }));
    assert_true(throws(argument, "needs 2 x 2", [] { Builder(2).dense(2, 2, {1, 2}); }));
    assert_true(throws(argument, "bias has 2", [] { Builder(1).dense(1, 1, {1}, {1, 2}); }));
    assert_true(throws(argument, "max has 1", [] { Builder(2).min_max({0, 0}, {1}); }));
}

} // namespace

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(traces_the_unit_form_example),
        cmocka_unit_test(builds_every_kind_of_layer),
        cmocka_unit_test(predicts_after_a_round_trip),
        cmocka_unit_test(applies_options),
        cmocka_unit_test(options_replace_the_classes),
        cmocka_unit_test(matches_columns),
        cmocka_unit_test(a_workspace_keeps_its_network),
        cmocka_unit_test(runs_tables_of_numbers_and_text),
        cmocka_unit_test(tells_ports_and_metadata),
        cmocka_unit_test(a_sample_needs_deterministic),
        cmocka_unit_test(takes_derivatives),
        cmocka_unit_test(failures_throw_their_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
