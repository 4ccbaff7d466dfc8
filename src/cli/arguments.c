#include "arguments.h"

#include "platform/descriptors.h"
#include "platform/program.h"
#include "report.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Options that have no letter are numbered from here. */
enum {
    SCORES = 256,
    JACOBIAN,
    WRITE_HEADER,
    HEADER,
    NO_HEADER,
    SKIP,
    SKIP_EMPTY,
    SCORE_EMPTY,
    DECIMAL,
    UNITS,
    DOT,
    DIGITS,
    LIMIT,
    OUTPUTS,
    DETERMINISTIC,
    ACTIVATIONS,
    LAYERS,
    DECISION,
    CLASS_NAMES,
    FEATURE_NAMES,
    PRECISION,
    ENGINE
};

enum { READERS = COMMAND_RUN | COMMAND_TRACE | COMMAND_COMPARE, ALL = READERS | COMMAND_INFO };

static const struct {
    int key;
    int commands;
    const char *name;
    const char *value;
    const char *help;
} known[] = {
    {'o', COMMAND_RUN, "output", "FILE", "write to FILE: CSV, or by its ending .tsv or .npy"},
    {'k', COMMAND_RUN, "keep", "LIST", "copy these columns, such as an id, to the output"},
    {'l', COMMAND_RUN, "labels", NULL, "write the class instead of the outputs"},
    {JACOBIAN, COMMAND_RUN, "jacobian", NULL, "write the outputs' derivatives instead"},
    {SCORES, COMMAND_RUN, "scores", NULL, "with --labels or --jacobian, write the outputs too"},
    {WRITE_HEADER, COMMAND_RUN, "write-header", NULL, "start the output with a row of names"},
    {'q', COMMAND_RUN, "quiet", NULL, "show no progress bar"},
    {UNITS, COMMAND_TRACE, "units", NULL, "list numbered units, with inputs I and outputs O"},
    {DOT, COMMAND_TRACE, "dot", NULL, "draw the network for Graphviz"},
    {DIGITS, COMMAND_TRACE, "digits", "N", "decimal places (default 4, or 6 with --units)"},
    {LIMIT, COMMAND_TRACE, "limit", "N", "show at most N rows and columns (default 10)"},
    {'c', READERS, "columns", "LIST", "the model's inputs, such as age,income or 2-17"},
    {HEADER, READERS, "header", NULL, "the table has a header, even if it holds numbers"},
    {NO_HEADER, READERS, "no-header", NULL, "the table has no header"},
    {SKIP, READERS, "skip", "N", "ignore the first N lines"},
    {SKIP_EMPTY, READERS, "skip-empty", NULL, "empty rows are never missing values"},
    {SCORE_EMPTY, READERS, "score-empty", NULL, "empty rows are rows of missing values"},
    {'d', READERS, "delimiter", "CHAR", "a punctuation mark, tab or space"},
    {DECIMAL, READERS, "decimal", "MARK", "point or comma"},
    {OUTPUTS, ALL, "outputs", "LIST", "ONNX: the outputs to compute"},
    {DETERMINISTIC, ALL, "deterministic", NULL, "ONNX: the most likely value for each sample"},
    {ACTIVATIONS, ALL, "activations", "LIST", "safetensors: each layer's, such as relu,softmax"},
    {LAYERS, ALL, "layers", "LIST", "safetensors: the layers from input to output"},
    {DECISION, ALL, "decision", "RULE", "argmax, threshold, sign or none: how to get the class"},
    {CLASS_NAMES, ALL, "class-names", "LIST", "the labels of the classes"},
    {FEATURE_NAMES, ALL, "feature-names", "LIST", "a name for each input, to find in the header"},
    {PRECISION, ALL, "precision", "NAME", "float32 (the default), int16 or int8"},
    {ENGINE, ALL, "engine", "NAME", "auto (the default), blas or fused"},
    {'t', ALL, "threads", "N", "the most threads to use (default: all CPUs)"},
    {'h', ALL, "help", NULL, "show this help"},
    {'V', ALL, "version", NULL, "show the version"},
};
enum { KNOWN_COUNT = sizeof known / sizeof *known };

void arguments_print_help(void) {
    static const char *const headings[] = {[COMMAND_RUN] = "Options of run",
                                           [COMMAND_TRACE] = "Options of trace",
                                           [READERS] = "Reading the input",
                                           [ALL] = "Options of every command"};
    printf("Usage: fwdprop run MODEL [INPUT] [-o FILE]   score each row\n"
           "       fwdprop trace MODEL INPUT             show every stage of the pass\n"
           "       fwdprop compare MODEL INPUT           show each precision's time and error\n"
           "       fwdprop info MODEL                    describe the model\n\n"
           "MODEL is an ONNX, safetensors or JSON file. INPUT is a CSV, TSV or .npy file,\n"
           "plain or gzipped, or - for standard input. A LIST has commas between its items.\n");
    for (size_t i = 0; i < KNOWN_COUNT; i++) {
        if (i == 0 || known[i].commands != known[i - 1].commands) {
            printf("\n%s:\n", headings[known[i].commands]);
        }
        char usage[32];
        (void)snprintf(usage, sizeof usage, "--%s %s", known[i].name,
                       known[i].value != NULL ? known[i].value : "");
        const char letter[] = {'-', (char)known[i].key, ',', '\0'};
        printf("  %3s %-20s %s\n", known[i].key < SCORES ? letter : "", usage, known[i].help);
    }
    printf("\nExit status: 0 on success, 1 on failure, 2 for a mistake in the command line.\n");
}

bool path_ends_with(const char *path, const char *ending) {
    const size_t length = strlen(path);
    return length >= strlen(ending) && strcasecmp(path + length - strlen(ending), ending) == 0;
}

static bool parse_count(const char *text, size_t lowest, size_t highest, size_t *count) {
    char *end = NULL;
    const unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end != '\0' || value < lowest || value > highest) {
        return FAIL("\"%s\" is not a whole number from %zu to %zu", text, lowest, highest);
    }
    *count = (size_t)value;
    return true;
}

static bool append_items(span_list *list, const char *text) {
    for (const char *item = text;; item += strcspn(item, ",") + 1) {
        const span trimmed = span_trimmed((span){item, strcspn(item, ",")});
        TRY(trimmed.length > 0 || FAIL("\"%s\" has an empty item", text));
        span_list_append(list, trimmed);
        if (strchr(item, ',') == NULL) {
            return true;
        }
    }
}

static bool parse_delimiter(const char *text, char *delimiter) {
    text = strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0 ? "\t"
           : strcmp(text, "space") == 0                         ? " "
                                                                : text;
    *delimiter = text[0];
    return (strlen(text) == 1 && !isalnum((unsigned char)text[0]) &&
            !strchr("\"\r\n.+-", text[0])) ||
           FAIL("\"%s\" can't be a delimiter", text);
}

static bool parse_decimal(const char *text, char *mark) {
    *mark = (char)(strcmp(text, "comma") == 0 || strcmp(text, ",") == 0 ? ',' : '.');
    return *mark == ',' || strcmp(text, "point") == 0 || strcmp(text, ".") == 0 ||
           FAIL("\"%s\" is neither point nor comma", text);
}

static bool set_decision(fp_options *options, const char *text) {
    static const char *const names[] = {[FWDPROP_DECISION_NONE] = "none",
                                        [FWDPROP_DECISION_ARGMAX] = "argmax",
                                        [FWDPROP_DECISION_THRESHOLD] = "threshold",
                                        [FWDPROP_DECISION_SIGN] = "sign"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(text, names[i]) == 0) {
            return report_status(fp_options_set_decision(options, (fp_decision)i));
        }
    }
    return FAIL("unknown rule \"%s\"; choose argmax, threshold, sign or none", text);
}

/* Labels are integers if they all can be. */
static fp_status set_labels(fp_options *options, const char *const *labels, size_t count) {
    return fp_options_set_labels(options, FWDPROP_LABELS_INTEGER, labels, count) == FWDPROP_OK
               ? FWDPROP_OK
               : fp_options_set_labels(options, FWDPROP_LABELS_TEXT, labels, count);
}

/* Lists for the library, which may each come in several options. */
typedef struct {
    span_list outputs;
    span_list activations;
    span_list layers;
    span_list class_names;
    span_list feature_names;
} model_lists;

static bool set_names(fp_options *options, const span_list *list,
                      fp_status (*set)(fp_options *, const char *const *, size_t)) {
    const char **names = span_list_strings(list);
    const bool ok = list->count == 0 || report_status(set(options, names, list->count));
    free(names);
    return ok;
}

static bool apply(arguments *parsed, model_lists *lists, int key, const char *value) {
    input_request *request = &parsed->request;
    size_t threads = 0;
    switch (key) {
    case 'k':
        return append_items(&request->keep, value);
    case 'c':
        return append_items(&request->columns, value);
    case OUTPUTS:
        return append_items(&lists->outputs, value);
    case ACTIVATIONS:
        return append_items(&lists->activations, value);
    case LAYERS:
        return append_items(&lists->layers, value);
    case CLASS_NAMES:
        return append_items(&lists->class_names, value);
    case FEATURE_NAMES:
        return append_items(&lists->feature_names, value);
    case DECISION:
        return set_decision(parsed->options, value);
    case 'd':
        return parse_delimiter(value, &request->delimiter);
    case DECIMAL:
        return parse_decimal(value, &request->decimal);
    case SKIP:
        return parse_count(value, 0, INT32_MAX, &request->skip);
    case DIGITS:
        return parse_count(value, 1, 12, &parsed->digits);
    case LIMIT:
        return parse_count(value, 2, 10000, &parsed->limit);
    case DETERMINISTIC:
        return report_status(fp_options_set_deterministic(parsed->options, 1));
    case PRECISION:
        return report_status(fp_options_set_precision(parsed->options, value));
    case ENGINE:
        return report_status(fp_options_set_engine(parsed->options, value));
    case 't':
        return parse_count(value, 0, INT32_MAX, &threads) &&
               report_status(fp_options_set_threads(parsed->options, threads));
    case 'o':
        parsed->output_path = value;
        return value[0] != '\0' || FAIL("the file name is empty");
    case HEADER:
    case NO_HEADER:
        request->header = key == HEADER ? HEADER_PRESENT : HEADER_ABSENT;
        return true;
    case SKIP_EMPTY:
    case SCORE_EMPTY:
        request->empty_rows = key == SKIP_EMPTY ? EMPTY_ROWS_SKIPPED : EMPTY_ROWS_SCORED;
        return true;
    default:
        parsed->labels |= key == 'l';
        parsed->jacobian |= key == JACOBIAN;
        parsed->scores |= key == SCORES;
        parsed->write_header |= key == WRITE_HEADER;
        parsed->quiet |= key == 'q';
        parsed->units |= key == UNITS;
        parsed->dot |= key == DOT;
        return true;
    }
}

static bool take_operands(arguments *parsed, int count, char **words) {
    TRY(count > 0 || FAIL("give a command: run, trace, compare or info"));
    const char *name = words[0];
    parsed->chosen = strcmp(name, "run") == 0       ? COMMAND_RUN
                     : strcmp(name, "trace") == 0   ? COMMAND_TRACE
                     : strcmp(name, "compare") == 0 ? COMMAND_COMPARE
                     : strcmp(name, "info") == 0    ? COMMAND_INFO
                                                    : COMMAND_HELP;
    if (parsed->chosen == COMMAND_HELP) {
        return strcmp(name, "help") == 0 ||
               FAIL("unknown command \"%s\"; choose run, trace, compare or info", name);
    }
    const int most = parsed->chosen == COMMAND_INFO ? 2 : 3;
    TRY(count >= 2 || FAIL("%s needs a MODEL", name));
    TRY(count <= most || FAIL("\"%s\" is one argument too many", words[most]));
    TRY(count == most || !fpi_is_terminal(FPI_STANDARD_INPUT) ||
        FAIL("%s needs an INPUT; to type rows, give -", name));
    parsed->model_path = words[1];
    parsed->input_path = count == 3 ? words[2] : "-";
    return true;
}

static bool check_combination(const arguments *parsed, const bool *given) {
    for (size_t i = 0; parsed->chosen != COMMAND_HELP && i < KNOWN_COUNT; i++) {
        TRY(!given[i] || (known[i].commands & (int)parsed->chosen) != 0 ||
            FAIL("--%s is not an option of this command", known[i].name));
    }
    TRY(!parsed->units || !parsed->dot || FAIL("choose one of --units and --dot"));
    TRY(!parsed->labels || !parsed->jacobian || FAIL("choose one of --labels and --jacobian"));
    return !path_ends_with(parsed->output_path, ".npy") ||
           !(parsed->request.keep.count > 0 || parsed->write_header ||
             ((parsed->labels || parsed->jacobian) && parsed->scores)) ||
           FAIL("--keep, --write-header and --scores with --labels or --jacobian need CSV output");
}

static bool parse(arguments *parsed, model_lists *lists, int count, char **words) {
    struct option options[KNOWN_COUNT + 1] = {0};
    for (size_t i = 0; i < KNOWN_COUNT; i++) {
        options[i] = (struct option){known[i].name, known[i].value != NULL, NULL, known[i].key};
    }
    bool given[KNOWN_COUNT] = {false};
    for (int key; (key = getopt_long(count, words, ":o:k:lqc:d:t:hV", options, NULL)) != -1;) {
        if (key == '?' && optopt > 0 && optopt < SCORES &&
            strncmp(words[optind - 1], "--", 2) != 0) {
            return FAIL("unknown option -%c", optopt);
        }
        TRY(key != '?' || FAIL("unknown option %s", words[optind - 1]));
        TRY(key != ':' || FAIL("%s needs a value", words[optind - 1]));
        if (key == 'h' || key == 'V') {
            parsed->chosen = key == 'h' ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        size_t index = 0;
        while (index + 1 < KNOWN_COUNT && known[index].key != key) {
            index++;
        }
        given[index] = true;
        if (!apply(parsed, lists, key, optarg)) {
            char name[32];
            (void)snprintf(name, sizeof name, "--%s", known[index].name);
            report_prefix(name);
            return false;
        }
    }
    return take_operands(parsed, count - optind, words + optind) &&
           check_combination(parsed, given);
}

bool arguments_parse(arguments *parsed, int count, char **words) {
    *parsed = (arguments){.output_path = "-", .limit = 10};
    model_lists lists = {0};
    const bool ok = report_status(fp_options_create(&parsed->options)) &&
                    parse(parsed, &lists, count, words) &&
                    set_names(parsed->options, &lists.outputs, fp_options_set_outputs) &&
                    set_names(parsed->options, &lists.activations, fp_options_set_activations) &&
                    set_names(parsed->options, &lists.layers, fp_options_set_layers) &&
                    set_names(parsed->options, &lists.class_names, set_labels) &&
                    set_names(parsed->options, &lists.feature_names, fp_options_set_feature_names);
    span_list_free(&lists.outputs);
    span_list_free(&lists.activations);
    span_list_free(&lists.layers);
    span_list_free(&lists.class_names);
    span_list_free(&lists.feature_names);
    return ok;
}

void arguments_free(arguments *parsed) {
    fp_options_free(parsed->options);
    request_free(&parsed->request);
}
