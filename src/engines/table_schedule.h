/* The schedule of a call on a table, which has the reading of its cells to pay for as well. */
#ifndef FPI_ENGINES_TABLE_SCHEDULE_H
#define FPI_ENGINES_TABLE_SCHEDULE_H

#include "engines/schedule.h"

fpi_schedule fpi_schedule_table(const fpi_policy *policy, const fpi_table_tile *from, size_t rows,
                                bool real_time);
/* A column-major matrix has the same costs of reading. */
fpi_schedule fpi_schedule_column_major(const fpi_policy *policy, size_t rows);

#endif
