// fwdprop for C++17: owners for the handles of fwdprop.h, which throw where it returns a status.
// The C header has the rules for each call. get() gives the handle, for the calls not wrapped here.
#ifndef FWDPROP_HPP
#define FWDPROP_HPP

#include "fwdprop.h"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace fwdprop {

class Error : public std::runtime_error {
public:
    Error(fp_status status, const std::string &message)
        : std::runtime_error(message), status_(status) {}
    fp_status status() const noexcept { return status_; }

private:
    fp_status status_;
};

// Throws if a call of the C interface failed.
inline void check(fp_status status) {
    if (status != FWDPROP_OK) {
        throw Error(status, fp_last_error());
    }
}

namespace detail {

template <auto release> struct Deleter {
    template <typename T> void operator()(T *handle) const noexcept { release(handle); }
};
template <typename T, auto release> using Owner = std::unique_ptr<T, Deleter<release>>;

// Calls a function whose last parameter receives a new handle.
template <typename T, typename Function, typename... Arguments>
T *create(Function function, Arguments... arguments) {
    T *handle = nullptr;
    check(function(arguments..., &handle));
    return handle;
}

inline std::vector<const char *> c_strings(const std::vector<std::string> &strings) {
    std::vector<const char *> pointers;
    pointers.reserve(strings.size());
    for (const std::string &string : strings) {
        pointers.push_back(string.c_str());
    }
    return pointers;
}

[[noreturn]] inline void throw_size(const char *name, std::size_t size, const std::string &needed) {
    throw Error(FWDPROP_ERROR_ARGUMENT, std::string(name) + " has " + std::to_string(size) +
                                            " values, but needs " + needed);
}

// The C interface takes an array's length on trust.
inline const float *sized(const char *name, const std::vector<float> &values, std::size_t size) {
    if (values.size() != size) {
        throw_size(name, values.size(), std::to_string(size));
    }
    return values.data();
}

inline const float *sized_or_null(const char *name, const std::vector<float> &values,
                                  std::size_t size) {
    return values.empty() ? nullptr : sized(name, values, size);
}

inline std::size_t row_count(const char *name, std::size_t size, std::size_t width) {
    if (width == 0 || size % width != 0) {
        throw_size(name, size, "whole rows of " + std::to_string(width));
    }
    return size / width;
}

/* Elsewhere than on Windows, these are the path's own bytes. */
inline std::string utf8(const std::filesystem::path &path) {
    const auto text = path.u8string();
    return {text.begin(), text.end()};
}

template <typename T> constexpr fp_type type_of() {
    if constexpr (std::is_same_v<T, const char *>) {
        return FWDPROP_STRING;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return std::is_same_v<T, float> ? FWDPROP_FLOAT32 : FWDPROP_FLOAT64;
    } else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8, "a table has no cells of this type");
        constexpr bool is_signed = std::is_signed_v<T>;
        return sizeof(T) == 1   ? (is_signed ? FWDPROP_INT8 : FWDPROP_UINT8)
               : sizeof(T) == 2 ? (is_signed ? FWDPROP_INT16 : FWDPROP_UINT16)
               : sizeof(T) == 4 ? (is_signed ? FWDPROP_INT32 : FWDPROP_UINT32)
                                : (is_signed ? FWDPROP_INT64 : FWDPROP_UINT64);
    }
}

} // namespace detail

class Options {
public:
    Options() : handle_(detail::create<fp_options>(fp_options_create)) {}

    Options &engine(const std::string &name) { return set(fp_options_set_engine, name.c_str()); }
    Options &precision(const std::string &name) {
        return set(fp_options_set_precision, name.c_str());
    }
    Options &deterministic(bool is_on = true) {
        return set(fp_options_set_deterministic, is_on ? 1 : 0);
    }
    Options &threads(std::size_t count) { return set(fp_options_set_threads, count); }
    Options &isa(const std::string &name) { return set(fp_options_set_isa, name.c_str()); }
    Options &outputs(const std::vector<std::string> &names) {
        return set(fp_options_set_outputs, detail::c_strings(names).data(), names.size());
    }
    Options &activations(const std::vector<std::string> &names) {
        return set(fp_options_set_activations, detail::c_strings(names).data(), names.size());
    }
    Options &layers(const std::vector<std::string> &names) {
        return set(fp_options_set_layers, detail::c_strings(names).data(), names.size());
    }
    Options &decision(fp_decision rule) { return set(fp_options_set_decision, rule); }
    Options &labels(const std::vector<std::string> &names,
                    fp_label_kind kind = FWDPROP_LABELS_TEXT) {
        return set(fp_options_set_labels, kind, detail::c_strings(names).data(), names.size());
    }
    Options &feature_names(const std::vector<std::string> &names) {
        return set(fp_options_set_feature_names, detail::c_strings(names).data(), names.size());
    }
    Options &environment(const std::vector<std::string> &entries) {
        return set(fp_options_set_environment, detail::c_strings(entries).data(), entries.size());
    }

    const fp_options *get() const noexcept { return handle_.get(); }

private:
    template <typename Setter, typename... Values> Options &set(Setter setter, Values... values) {
        check(setter(handle_.get(), values...));
        return *this;
    }

    detail::Owner<fp_options, fp_options_free> handle_;
};

// Columns of float, double, integers or text, which are a network's input in the order in which
// they were added. They are read where they lie, so they must stay there while the table is run.
class Table {
public:
    explicit Table(std::size_t rows)
        : handle_(detail::create<fp_table>(fp_table_create, rows)), rows_(rows) {}

    // Strides count elements. Text is `const char *`, and null where it is missing.
    template <typename T>
    Table &add(const T *cells, std::size_t width, std::ptrdiff_t row_stride,
               std::ptrdiff_t column_stride) {
        constexpr auto size = static_cast<std::ptrdiff_t>(sizeof(T));
        check(fp_table_add_columns(get(), detail::type_of<T>(), cells, width, row_stride * size,
                                   column_stride * size));
        return *this;
    }
    // One column, or those of a row-major matrix.
    template <typename T> Table &add(const std::vector<T> &cells, std::size_t width = 1) {
        if (detail::row_count("cells", cells.size(), width) != rows_) {
            detail::throw_size("cells", cells.size(),
                               std::to_string(rows_) + " x " + std::to_string(width));
        }
        return add(cells.data(), width, static_cast<std::ptrdiff_t>(width), 1);
    }
    Table &add(const std::vector<std::string> &cells, std::size_t width = 1) {
        return add(texts_.emplace_back(detail::c_strings(cells)), width);
    }
    // A temporary would be gone before the table is run.
    template <typename T> Table &add(const std::vector<T> &&, std::size_t = 1) = delete;
    Table &add(const std::vector<std::string> &&, std::size_t = 1) = delete;

    std::size_t rows() const noexcept { return rows_; }
    fp_table *get() noexcept { return handle_.get(); }
    const fp_table *get() const noexcept { return handle_.get(); }

private:
    detail::Owner<fp_table, fp_table_free> handle_;
    std::size_t rows_;
    std::vector<std::vector<const char *>> texts_;
};

// A named input or output: `width` columns of a row, from column `offset` on.
struct Port {
    std::string name;
    std::size_t offset;
    std::size_t width;
};

// One step of a traced call: (rows, width) values before and after the activation.
struct Stage {
    std::string kind;
    std::string activation;
    std::size_t width;
    std::vector<float> z;
    std::vector<float> a;
};

// The outputs and the classes of the same rows.
struct Classification {
    std::vector<float> scores;
    std::vector<std::int64_t> classes;
};

// Immutable, so any number of threads may use it at once. Copies share the weights.
class Network {
public:
    // Takes ownership.
    explicit Network(fp_network *net) : handle_(net, fp_network_free) {}

    static Network load(const std::filesystem::path &path, const Options &options = Options()) {
        return Network(
            detail::create<fp_network>(fp_network_load, detail::utf8(path).c_str(), options.get()));
    }
    static Network load_memory(const void *data, std::size_t size,
                               const Options &options = Options()) {
        return Network(
            detail::create<fp_network>(fp_network_load_memory, data, size, options.get()));
    }

    void save(const std::filesystem::path &path) const {
        check(fp_network_save(get(), detail::utf8(path).c_str()));
    }
    std::vector<std::byte> save_memory() const {
        void *data = nullptr;
        std::size_t size = 0;
        check(fp_network_save_memory(get(), &data, &size));
        const detail::Owner<std::byte, fp_buffer_free> bytes(static_cast<std::byte *>(data));
        return {bytes.get(), bytes.get() + size};
    }

    void forward(const float *x, std::size_t rows, float *y) const {
        check(fp_forward(get(), x, rows, y));
    }
    std::vector<float> forward(const std::vector<float> &x) const {
        const std::size_t rows = rows_in(x);
        std::vector<float> y(rows * output_width());
        forward(x.data(), rows, y.data());
        return y;
    }

    // Classes, which index labels(). NaN gives -1.
    std::vector<std::int32_t> predict(const std::vector<float> &x) const {
        const std::size_t rows = rows_in(x);
        std::vector<std::int32_t> classes(rows * fp_network_prediction_width(get()));
        check(fp_predict(get(), x.data(), rows, classes.data()));
        return classes;
    }

    // forward and predict in one pass.
    Classification classify(const std::vector<float> &x) const {
        const std::size_t rows = rows_in(x);
        Classification result = room_for(rows);
        check(fp_classify(get(), nullptr, x.data(), static_cast<std::ptrdiff_t>(input_width()), 1,
                          rows, result.scores.data(), result.classes.data()));
        return result;
    }

    // T is float or double.
    template <typename T = float> std::vector<T> forward_table(const Table &table) const {
        std::vector<T> y(table.rows() * output_width());
        check(fp_table_forward(get(), nullptr, table.get(), 0, table.rows(), detail::type_of<T>(),
                               y.data(), nullptr));
        return y;
    }
    Classification classify_table(const Table &table) const {
        Classification result = room_for(table.rows());
        check(fp_table_forward(get(), nullptr, table.get(), 0, table.rows(), FWDPROP_FLOAT32,
                               result.scores.data(), result.classes.data()));
        return result;
    }

    // A network that computes the derivative by those input columns, or by all if none are given.
    Network derive(fp_derivative kind, const std::vector<std::size_t> &columns = {},
                   unsigned flags = 0) const {
        return Network(detail::create<fp_network>(fp_network_derive, get(), kind,
                                                  columns.empty() ? nullptr : columns.data(),
                                                  columns.size(), flags));
    }

    std::vector<Stage> trace(const std::vector<float> &x) const {
        const std::size_t rows = rows_in(x);
        std::vector<Stage> stages(fp_network_step_count(get()));
        std::vector<float *> z(stages.size());
        std::vector<float *> a(stages.size());
        for (std::size_t i = 0; i < stages.size(); i++) {
            const std::size_t width = fp_network_step_width(get(), i);
            stages[i] = {fp_network_step_kind(get(), i), fp_network_step_activation(get(), i),
                         width, std::vector<float>(rows * width), std::vector<float>(rows * width)};
            z[i] = stages[i].z.data();
            a[i] = stages[i].a.data();
        }
        check(fp_forward_trace(get(), x.data(), rows, z.data(), a.data()));
        return stages;
    }

    std::size_t input_width() const noexcept { return fp_network_input_width(get()); }
    std::size_t output_width() const noexcept { return fp_network_output_width(get()); }
    std::string precision() const { return fp_network_precision(get()); }
    fp_decision decision() const noexcept { return fp_network_decision(get()); }
    bool decision_is_known() const noexcept { return fp_network_decision_is_known(get()) != 0; }
    std::vector<std::string> labels() const { return names(fp_network_label); }
    std::vector<std::string> feature_names() const { return names(fp_network_feature_name); }

    std::map<std::string, std::string> metadata() const {
        std::map<std::string, std::string> entries;
        for (std::size_t i = 0; const char *key = fp_network_metadata_key(get(), i); i++) {
            entries[key] = fp_network_metadata_value(get(), i);
        }
        return entries;
    }

    std::vector<Port> inputs() const { return ports(FWDPROP_INPUT); }
    std::vector<Port> outputs() const { return ports(FWDPROP_OUTPUT); }
    // These throw if there is none of that name.
    Port input(const std::string &name) const { return port(FWDPROP_INPUT, name); }
    Port output(const std::string &name) const { return port(FWDPROP_OUTPUT, name); }

    // For each input, its place among a table's columns; or nothing if the table goes by position.
    std::optional<std::vector<std::size_t>>
    match_columns(const std::vector<std::string> &columns) const {
        std::vector<std::size_t> positions(input_width());
        int by_name = 0;
        check(fp_network_match_columns(get(), detail::c_strings(columns).data(), columns.size(),
                                       positions.data(), &by_name));
        return by_name != 0 ? std::optional(std::move(positions)) : std::nullopt;
    }

    const fp_network *get() const noexcept { return handle_.get(); }

private:
    std::vector<std::string> names(const char *(*name_at)(const fp_network *, std::size_t)) const {
        std::vector<std::string> found;
        while (const char *name = name_at(get(), found.size())) {
            found.emplace_back(name);
        }
        return found;
    }

    std::vector<Port> ports(fp_side side) const {
        std::vector<Port> found(fp_network_port_count(get(), side));
        for (std::size_t i = 0, offset = 0; i < found.size(); offset += found[i++].width) {
            found[i] = {fp_network_port_name(get(), side, i), offset,
                        fp_network_port_width(get(), side, i)};
        }
        return found;
    }

    Port port(fp_side side, const std::string &name) const {
        std::string known;
        for (const Port &each : ports(side)) {
            if (each.name == name) {
                return each;
            }
            known += " \"" + each.name + '"';
        }
        throw Error(FWDPROP_ERROR_ARGUMENT,
                    std::string(side == FWDPROP_INPUT ? "no input" : "no output") + " is named \"" +
                        name + "\"; the network has" + known);
    }

    Classification room_for(std::size_t rows) const {
        return {std::vector<float>(rows * output_width()),
                std::vector<std::int64_t>(rows * fp_network_prediction_width(get()))};
    }

    std::size_t rows_in(const std::vector<float> &x) const {
        return detail::row_count("x", x.size(), input_width());
    }

    std::shared_ptr<const fp_network> handle_;
};

// The working memory for real-time calls, for one thread at a time. It keeps its network alive.
class Workspace {
public:
    explicit Workspace(Network net)
        : net_(std::move(net)),
          handle_(detail::create<fp_workspace>(fp_workspace_create, net_.get())) {}

    void forward(const float *x, std::size_t rows, float *y) {
        check(fp_forward_with_workspace(net_.get(), get(), x, rows, y));
    }

    // A row whose category the model refuses gets NaN.
    template <typename T> void forward_table(const Table &table, T *y) {
        check(fp_table_forward(net_.get(), get(), table.get(), 0, table.rows(),
                               detail::type_of<T>(), y, nullptr));
    }

    fp_workspace *get() noexcept { return handle_.get(); }

private:
    Network net_;
    detail::Owner<fp_workspace, fp_workspace_free> handle_;
};

// An empty bias, scale or activation means none.
class Builder {
public:
    explicit Builder(std::size_t input_width)
        : handle_(detail::create<fp_builder>(fp_builder_create, input_width)) {}

    Builder &dense(std::size_t inputs, std::size_t outputs, const std::vector<float> &weights,
                   const std::vector<float> &bias = {}, const std::string &activation = "",
                   unsigned flags = 0) {
        if (outputs != 0 && detail::row_count("weights", weights.size(), outputs) != inputs) {
            detail::throw_size("weights", weights.size(),
                               std::to_string(inputs) + " x " + std::to_string(outputs));
        }
        const std::size_t biases = (flags & FWDPROP_DENSE_SENDER_BIAS) != 0 ? inputs : outputs;
        return add(fp_builder_add_dense, inputs, outputs, weights.data(),
                   detail::sized_or_null("bias", bias, biases),
                   activation.empty() ? nullptr : activation.c_str(), flags);
    }
    Builder &activation(const std::string &name) {
        return add(fp_builder_add_activation, name.c_str());
    }
    Builder &elementwise(const std::string &operation, const std::vector<float> &values) {
        return add(fp_builder_add_elementwise, operation.c_str(), values.data(), values.size());
    }
    Builder &min_max(const std::vector<float> &min, const std::vector<float> &max) {
        return add(fp_builder_add_min_max, min.size(), min.data(),
                   detail::sized("max", max, min.size()));
    }
    Builder &layer_norm(std::size_t width, const std::vector<float> &scale = {},
                        const std::vector<float> &bias = {}, float epsilon = 1e-5F) {
        return add(fp_builder_add_layer_norm, width, detail::sized_or_null("scale", scale, width),
                   detail::sized_or_null("bias", bias, width), epsilon);
    }
    Builder &complement() { return add(fp_builder_add_complement); }
    Builder &decision(fp_decision rule) { return add(fp_builder_set_decision, rule); }
    Builder &labels(const std::vector<std::string> &names,
                    fp_label_kind kind = FWDPROP_LABELS_TEXT) {
        return add(fp_builder_set_labels, kind, detail::c_strings(names).data(), names.size());
    }

    Network build(const Options &options = Options()) const {
        return Network(detail::create<fp_network>(fp_builder_build, handle_.get(), options.get()));
    }

    fp_builder *get() noexcept { return handle_.get(); }

private:
    template <typename Adder, typename... Values> Builder &add(Adder adder, Values... values) {
        check(adder(get(), values...));
        return *this;
    }

    detail::Owner<fp_builder, fp_builder_free> handle_;
};

} // namespace fwdprop

#endif
