#include "commands/stages.h"

#include "text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

size_t stages_width(const stages *pass, size_t value) {
    return value == 0 ? fp_network_input_width(pass->net)
                      : fp_network_step_width(pass->net, value - 1);
}

short_text stages_value_name(size_t value) {
    short_text name = {"X"};
    if (value > 0) {
        (void)snprintf(name.text, sizeof name.text, "A%zu", value);
    }
    return name;
}

short_text stages_number(const stages *pass, double value) {
    short_text number;
    const double size = fabs(value);
    if (!(size < 1e9) || (size > 0 && size < pow(10, -pass->digits))) {
        (void)snprintf(number.text, sizeof number.text, "%.*g", pass->digits,
                       isnan(value) ? size : value);
        return number;
    }
    int length =
        snprintf(number.text, sizeof number.text, "%.*f", pass->digits, size == 0 ? 0 : value);
    while (number.text[length - 1] == '0') {
        length--;
    }
    number.text[length - (number.text[length - 1] == '.')] = '\0';
    return number;
}

short_text stages_text(const char *text) {
    short_text shown = {""};
    const span start = span_shortened(span_of(text), sizeof shown.text - sizeof "...");
    for (size_t i = 0; i < start.length; i++) {
        shown.text[i] = (char)(iscntrl((unsigned char)text[i]) ? '?' : text[i]);
    }
    memset(shown.text + start.length, '.', text[start.length] != '\0' ? 3 : 0);
    return shown;
}

size_t stages_shown(const stages *pass, uint64_t count) {
    return count < pass->limit ? (size_t)count : pass->limit;
}

bool stages_gap_before(const stages *pass, uint64_t count, size_t place) {
    return count > pass->limit && place == pass->limit / 2;
}

uint64_t stages_item(const stages *pass, uint64_t count, size_t place) {
    return place < pass->limit / 2 ? place : count - stages_shown(pass, count) + place;
}

static bool transforms_previous(const stages *pass, size_t step) {
    const char *kind = fp_network_step_kind(pass->net, step);
    bool only_previous = true;
    for (size_t i = 0; i < fp_network_step_source_count(pass->net, step); i++) {
        only_previous &= fp_network_step_source(pass->net, step, i) == step;
    }
    return only_previous && strcmp(kind, "dense") != 0 && strcmp(kind, "grouped_dense") != 0 &&
           strcmp(kind, "columns") != 0 && stages_width(pass, step + 1) == stages_width(pass, step);
}

static layer layer_from(const stages *pass, size_t value, size_t first_unit) {
    layer units = {value, value, stages_width(pass, value), first_unit};
    while (units.last < pass->steps && transforms_previous(pass, units.last)) {
        units.last++;
    }
    return units;
}

layer stages_first_layer(const stages *pass) { return layer_from(pass, 0, 1); }

bool stages_next_layer(const stages *pass, layer *units) {
    if (units->last == pass->steps) {
        return false;
    }
    *units = layer_from(pass, units->last + 1, units->first_unit + units->width);
    return true;
}

float stages_unit_input(const stages *pass, layer units, size_t row, size_t unit) {
    return units.first == 0 ? stages_unit_output(pass, units, row, unit)
                            : pass->z[units.first][row * units.width + unit];
}

float stages_unit_output(const stages *pass, layer units, size_t row, size_t unit) {
    return pass->a[units.last][row * units.width + unit];
}
