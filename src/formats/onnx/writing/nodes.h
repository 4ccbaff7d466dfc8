/* A model's ports and steps as ONNX nodes, spelled so that they load back to the same steps. */
#ifndef FPI_FORMATS_ONNX_WRITING_NODES_H
#define FPI_FORMATS_ONNX_WRITING_NODES_H

#include "formats/onnx/writing/draft.h"
#include "model/model.h"

/* The draft then borrows from `model`. */
void fpi_draft_add_model(fpi_draft *draft, const fpi_model *model);

#endif
