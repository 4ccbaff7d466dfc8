#include "model/activation.h"

#include "base/error.h"
#include "base/floats.h"
#include "base/sizes.h"
#include "platform/c_locale.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    fpi_activation_kind kind;
} ALIASES[] = {
    {"linear", FPI_IDENTITY},
    {"none", FPI_IDENTITY},
    {"logistic", FPI_SIGMOID},
    {"swish", FPI_SILU},
};

fpi_activation fpi_activation_of(fpi_activation_kind kind) {
    return fpi_activation_table[kind].defaults;
}

#define EXACT_identity x
#define EXACT_relu (x < 0 ? 0 : x)
#define EXACT_clip (isnan(x) ? x : fmin(fmax(x, activation.alpha), activation.beta))
#define EXACT_neg (-x)
#define EXACT_abs fabs(x)
#define EXACT_sign (fabs(x) > 0 ? copysign(1, x) : x)
#define EXACT_floor floor(x)
#define EXACT_round nearbyint(x)

#define IF_ANY(name) NAN
#define IF_UNIT(name) NAN
#define IF_SIGNED(name) NAN
#define IF_KEPT(name) EXACT_##name
#define IF_WHOLE(name) EXACT_##name
#define AS_RESULT(kind, name, range, ...) [kind] = IF_##range(name),

double fpi_activation_exactly(fpi_activation activation, double x) {
    return (const double[]){FPI_ACTIVATIONS(AS_RESULT)}[activation.kind];
}

/* Compares `text` up to its first colon. tolower would follow the locale. */
static bool spells(const char *text, const char *name) {
    for (;; text++, name++) {
        text += strspn(text, "_- ");
        name += strspn(name, "_");
        if (*name == '\0') {
            return *text == '\0' || *text == ':';
        }
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *name) {
            return false;
        }
    }
}

static fp_status find_kind(const char *text, fpi_activation_kind *out) {
    for (size_t i = 0; i < FPI_COUNT_OF(ALIASES); i++) {
        if (spells(text, ALIASES[i].name)) {
            *out = ALIASES[i].kind;
            return FWDPROP_OK;
        }
    }
    for (size_t i = 0; i < FPI_ACTIVATION_KINDS; i++) {
        if (spells(text, fpi_activation_table[i].name)) {
            *out = (fpi_activation_kind)i;
            return FWDPROP_OK;
        }
    }
    char known[FPI_ACTIVATION_KINDS * 16];
    size_t length = 0;
    for (size_t i = 0; i < FPI_ACTIVATION_KINDS; i++) {
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s", i > 0 ? ", " : "",
                                   fpi_activation_table[i].name);
    }
    return FPI_FAIL(FWDPROP_ERROR_ARGUMENT, "unknown activation \"%.64s\"; choose from %s", text,
                    known);
}

fp_status fpi_activation_parse(const char *text, fpi_activation *out) {
    fpi_activation_kind kind = FPI_IDENTITY;
    FPI_TRY(find_kind(text, &kind));
    const fpi_activation_entry *entry = &fpi_activation_table[kind];
    float parameters[2] = {entry->defaults.alpha, entry->defaults.beta};
    const char *rest = text + strcspn(text, ":");
    for (size_t i = 0; *rest != '\0'; i++) {
        if (i == entry->parameter_count) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "activation \"%.64s\": %s takes %zu parameter(s)", text, entry->name,
                            i);
        }
        char *end = NULL;
        parameters[i] = fpi_c_strtof(rest + 1, &end);
        if (end == rest + 1 || (*end != '\0' && *end != ':') || isnan(parameters[i])) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "activation \"%.64s\": parameter %zu is not a number", text, i + 1);
        }
        if (isinf(parameters[i]) && kind != FPI_CLIP) {
            return FPI_FAIL(FWDPROP_ERROR_ARGUMENT,
                            "activation \"%.64s\": parameter %zu is too large for float32", text,
                            i + 1);
        }
        rest = end;
    }
    *out = (fpi_activation){kind, parameters[0], parameters[1]};
    return FWDPROP_OK;
}

void fpi_activation_format(fpi_activation activation, char text[FPI_ACTIVATION_TEXT_SIZE]) {
    const fpi_activation usual = fpi_activation_of(activation.kind);
    const bool is_usual = activation.alpha == usual.alpha && activation.beta == usual.beta;
    const size_t shown = is_usual ? 0 : fpi_activation_table[activation.kind].parameter_count;
    size_t length = (size_t)snprintf(text, FPI_ACTIVATION_TEXT_SIZE, "%s",
                                     fpi_activation_table[activation.kind].name);
    for (size_t i = 0; i < shown; i++) {
        text[length++] = ':';
        fpi_float_format(i == 0 ? activation.alpha : activation.beta, text + length);
        length += strlen(text + length);
    }
}
