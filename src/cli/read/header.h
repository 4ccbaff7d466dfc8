/* Finds columns in a header: the model's inputs, and the names that the user gives. */
#ifndef FWDPROP_CLI_HEADER_H
#define FWDPROP_CLI_HEADER_H

#include "read/request.h"

/* fp_network_match_columns on the header's cells at `offered`, or on the first `count` if that is
 * NULL. `inputs` gets a position in the header for each of the model's inputs. */
bool header_match_inputs(const span_list *header, const size_t *offered, size_t count,
                         const fp_network *net, size_t *inputs, bool *by_name);

typedef enum { FEATURES_ABSENT, FEATURES_AS_NUMBERS, FEATURES_PRESENT } features_found;

/* Whether `cells` hold all the model's feature names. If those are numbers, so might a row.
 * Where words are no sign of a header, as the model takes text, the names of its ports count too.
 */
features_found header_find_features(const span_list *cells, const input_request *request);

/* Whether each input has a name, its own or that of its port. */
bool header_can_name_inputs(const fp_network *net);

/* A header's names in sorted order. It borrows the header, which may be NULL. */
typedef struct {
    const span_list *header;
    struct header_entry *entries;
    size_t count;
} header_index;

header_index header_index_make(const span_list *header);
void header_index_free(header_index *index);
/* Counts the columns of that name and gives one. Case matters only where it tells apart. */
size_t header_index_find(const header_index *index, span name, size_t *column);

#endif
