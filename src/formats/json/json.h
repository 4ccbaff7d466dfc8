/* The small JSON form that people type by hand (docs/json.md). */
#ifndef FPI_FORMATS_JSON_JSON_H
#define FPI_FORMATS_JSON_JSON_H

#include "formats/model_file.h"

fp_status fpi_json_read(fpi_model_file *source, const fpi_load_options *options, fpi_model *model);

#endif
