#include "write/csv_writer.h"

#include "files.h"
#include "numbers.h"
#include "read/cells.h"
#include "report.h"

#include <csv.h>
#include <inttypes.h>
#include <stdlib.h>

enum { FLUSH_SIZE = 256 << 10 };

/* Each cell is written with a delimiter after it, and the last of a row becomes the line end. */
static void end_cell(csv_writer *writer) {
    *buffer_reserve(&writer->pending, 1) = writer->delimiter;
    writer->pending.length++;
}

static void end_row(csv_writer *writer) { writer->pending.text[writer->pending.length - 1] = '\n'; }

static bool flush(csv_writer *writer) {
    const size_t length = writer->pending.length;
    writer->pending.length = 0;
    return file_write(writer->descriptor, writer->pending.text, length);
}

static bool could_be_formula(span text) {
    while (text.length > 0 && (unsigned char)text.text[0] <= ' ') {
        text = span_after(text, 1);
    }
    return text.length > 0 && span_has(span_of("=+-@"), text.text[0]) &&
           !(cell_is_number(text) && cell_has_digit(text));
}

static bool needs_quotes(span text) {
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char byte = (unsigned char)text.text[i];
        if (byte < ' ' || byte == ',' || byte == ';' || byte == '"') {
            return true;
        }
    }
    return text.length > 0 &&
           (text.text[0] == '#' || text.text[0] == ' ' || text.text[text.length - 1] == ' ');
}

static void put_text(csv_writer *writer, span text) {
    buffer *pending = &writer->pending;
    const size_t guard = could_be_formula(text);
    if (guard || needs_quotes(text)) {
        const size_t room = 2 * text.length + 2;
        char *out = buffer_reserve(pending, room + guard);
        pending->length += guard + csv_write(out + guard, room, text.text, text.length);
        if (guard) {
            out[0] = '"';
            out[1] = '\''; /* which makes a spreadsheet take the rest as text */
        }
    } else {
        buffer_append(pending, text);
    }
    end_cell(writer);
}

typedef struct {
    char text[256];
} numbered_name;

static numbered_name numbered(const char *name, size_t number) {
    numbered_name whole;
    (void)snprintf(whole.text, sizeof whole.text, "%.200s_%zu", name, number);
    return whole;
}

static span_list name_columns(const fp_network *net, fp_side side) {
    const char *(*name_at)(const fp_network *, size_t) =
        side == FWDPROP_INPUT ? fp_network_feature_name : fp_network_label;
    const bool has_own_names =
        side == FWDPROP_INPUT
            ? name_at(net, 0) != NULL
            : fp_network_label_count(net) == fp_network_output_width(net) &&
                  (fp_network_prediction_width(net) <= 1 || labels_name_columns(net));
    span_list names = {0};
    for (size_t c = 0; has_own_names && name_at(net, c) != NULL; c++) {
        span_list_append(&names, span_of(name_at(net, c)));
    }
    for (size_t port = 0; !has_own_names && port < fp_network_port_count(net, side); port++) {
        const char *name = fp_network_port_name(net, side, port);
        const size_t width = fp_network_port_width(net, side, port);
        for (size_t c = 0; c < width; c++) {
            span_list_append(&names, span_of(width == 1 ? name : numbered(name, c + 1).text));
        }
    }
    return names;
}

static void put_y_names(csv_writer *writer, const results *answers) {
    span_list outputs = name_columns(answers->net, FWDPROP_OUTPUT);
    span_list inputs = name_columns(answers->net, FWDPROP_INPUT);
    for (size_t c = 0; c < answers->score_width; c++) {
        put_text(writer, span_list_at(&outputs, c));
    }
    const size_t width = fp_network_input_width(answers->net);
    buffer name = {0};
    for (size_t c = 0; c < answers->jacobian_width; c++) {
        name.length = 0;
        buffer_append(&name, span_of("d("));
        buffer_append(&name, span_list_at(&outputs, c / width));
        buffer_append(&name, span_of(")/d("));
        buffer_append(&name, span_list_at(&inputs, c % width));
        buffer_append(&name, span_of(")"));
        put_text(writer, (span){name.text, name.length});
    }
    free(name.text);
    span_list_free(&inputs);
    span_list_free(&outputs);
}

bool csv_writer_header(csv_writer *writer, const results *answers, const input *in) {
    for (size_t i = 0; i < answers->kept_width; i++) {
        const size_t column = input_columns(in)->kept[i];
        const span name = input_column_name(in, column);
        if (name.length > 0) {
            put_text(writer, name);
        } else {
            put_text(writer, span_of(numbered("column", column + 1).text));
        }
    }
    if (answers->class_width == 1) {
        put_text(writer, span_of("label"));
    }
    for (size_t c = 0; answers->class_width > 1 && c < answers->class_width; c++) {
        put_text(writer, span_of(numbered("label", c + 1).text));
    }
    put_y_names(writer, answers);
    end_row(writer);
    return flush(writer);
}

static void put_class(csv_writer *writer, const results *answers, int64_t class_index) {
    char digits[NUMBER_TEXT_SIZE] = "nan";
    const char *label = class_label(answers->net, class_index);
    if (label == NULL && class_index >= 0) {
        (void)snprintf(digits, sizeof digits, "%" PRId64, class_index);
    }
    if (label != NULL && label[0] == '\0') {
        buffer_append(&writer->pending, span_of("\"\"")); /* or the row could be an empty line */
    }
    put_text(writer, span_of(label != NULL ? label : digits));
}

bool csv_writer_rows(csv_writer *writer, const results *answers) {
    buffer *pending = &writer->pending;
    const size_t y_width = results_y_width(answers);
    for (size_t r = 0; r < answers->rows->rows; r++) {
        for (size_t c = 0; c < answers->kept_width; c++) {
            put_text(writer, span_list_at(&answers->rows->kept, r * answers->kept_width + c));
        }
        for (size_t c = 0; c < answers->class_width; c++) {
            put_class(writer, answers, answers->classes[r * answers->class_width + c]);
        }
        char *out = buffer_reserve(pending, y_width * NUMBER_TEXT_SIZE);
        for (size_t c = 0; c < y_width; c++) {
            out = number_format_float(out, answers->y[r * y_width + c]);
            *out++ = writer->delimiter;
        }
        pending->length = (size_t)(out - pending->text);
        end_row(writer);
        TRY(pending->length < FLUSH_SIZE || flush(writer));
    }
    return flush(writer);
}
