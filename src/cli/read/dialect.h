/* Finds a table's delimiter, its header and where its rows start.
 *
 * Only a line that can't be a row is passed over. A doubtful one is left to the row reader, which
 * refuses it by line and column. Nothing past the first good row is read, for the sake of pipes. */
#ifndef FWDPROP_CLI_DIALECT_H
#define FWDPROP_CLI_DIALECT_H

#include "read/record.h"
#include "read/request.h"

typedef struct {
    char delimiter;
    record header;
    uint64_t header_line; /* 0 if there is none */
    bool header_guessed;  /* neither --header nor a column's name vouches for it */
    bool header_is_comment;
} table_dialect;

/* Fills a zeroed `dialect`, and leaves `from` at the first row. */
bool dialect_find(table_dialect *dialect, source *from, const input_request *request);

#endif
