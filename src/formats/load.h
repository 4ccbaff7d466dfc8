/* Loading: reads a file, tells its format from its content, and hands it to that reader. */
#ifndef FPI_FORMATS_LOAD_H
#define FPI_FORMATS_LOAD_H

#include "formats/model_file.h"

/* `model` starts zeroed; the caller clears it, also after a failure. It is not yet simplified. */
fp_status fpi_model_load(const char *path, const fpi_load_options *options, fpi_model *model);
fp_status fpi_model_load_memory(const void *data, size_t size, const fpi_load_options *options,
                                fpi_model *model);

#endif
