/* safetensors files that hold a state dict of linear layers (docs/safetensors.md). */
#ifndef FPI_FORMATS_SAFETENSORS_SAFETENSORS_H
#define FPI_FORMATS_SAFETENSORS_SAFETENSORS_H

#include "formats/model_file.h"

fp_status fpi_safetensors_read(fpi_model_file *source, const fpi_load_options *options,
                               fpi_model *model);

#endif
