#include "write/csv_writer.h"

#include "files.h"
#include "numbers.h"
#include "read/cells.h"
#include "report.h"

#include <csv.h>
#include <inttypes.h>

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

static void put_numbered(csv_writer *writer, const char *name, size_t number) {
    char text[256];
    (void)snprintf(text, sizeof text, "%.200s_%zu", name, number);
    put_text(writer, span_of(text));
}

static void put_output_names(csv_writer *writer, const fp_network *net) {
    const size_t width = fp_network_output_width(net);
    if (fp_network_label_count(net) == width &&
        (fp_network_prediction_width(net) <= 1 || labels_name_columns(net))) {
        for (size_t c = 0; c < width; c++) {
            put_text(writer, span_of(fp_network_label(net, c)));
        }
        return;
    }
    for (size_t port = 0; port < fp_network_port_count(net, FWDPROP_OUTPUT); port++) {
        const char *name = fp_network_port_name(net, FWDPROP_OUTPUT, port);
        const size_t port_width = fp_network_port_width(net, FWDPROP_OUTPUT, port);
        if (port_width == 1) {
            put_text(writer, span_of(name));
        }
        for (size_t c = 0; port_width > 1 && c < port_width; c++) {
            put_numbered(writer, name, c + 1);
        }
    }
}

bool csv_writer_header(csv_writer *writer, const results *answers, const input *in) {
    for (size_t i = 0; i < answers->kept_width; i++) {
        const size_t column = input_columns(in)->kept[i];
        const span name = input_column_name(in, column);
        if (name.length > 0) {
            put_text(writer, name);
        } else {
            put_numbered(writer, "column", column + 1);
        }
    }
    if (answers->class_width == 1) {
        put_text(writer, span_of("label"));
    }
    for (size_t c = 0; answers->class_width > 1 && c < answers->class_width; c++) {
        put_numbered(writer, "label", c + 1);
    }
    if (answers->score_width > 0) {
        put_output_names(writer, answers->net);
    }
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
    for (size_t r = 0; r < answers->rows->rows; r++) {
        for (size_t c = 0; c < answers->kept_width; c++) {
            put_text(writer, span_list_at(&answers->rows->kept, r * answers->kept_width + c));
        }
        for (size_t c = 0; c < answers->class_width; c++) {
            put_class(writer, answers, answers->classes[r * answers->class_width + c]);
        }
        char *out = buffer_reserve(pending, answers->score_width * NUMBER_TEXT_SIZE);
        for (size_t c = 0; c < answers->score_width; c++) {
            out = number_format_float(out, answers->y[r * answers->score_width + c]);
            *out++ = writer->delimiter;
        }
        pending->length = (size_t)(out - pending->text);
        end_row(writer);
        TRY(pending->length < FLUSH_SIZE || flush(writer));
    }
    return flush(writer);
}
