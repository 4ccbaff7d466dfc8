/* The keys of what a saved file's graph can't say (docs/saving.md). */
#ifndef FPI_FORMATS_ONNX_METADATA_KEYS_H
#define FPI_FORMATS_ONNX_METADATA_KEYS_H

#define FPI_OWN_KEY_PREFIX "fwdprop."
#define FPI_DECISION_KEY "fwdprop.decision"
#define FPI_UNKNOWN_DECISION_KEY "fwdprop.decision_is_unknown"
#define FPI_CLASS_COUNT_KEY "fwdprop.class_count"
#define FPI_LABELS_KEY "fwdprop.labels"
#define FPI_LABEL_KIND_KEY "fwdprop.label_kind"
#define FPI_FEATURE_NAMES_KEY "fwdprop.feature_names"

/* The local functions that a saved file may call, and their domain. */
#define FPI_OWN_DOMAIN_NAME "fwdprop"
#define FPI_KNOWN_FUNCTION "RequireKnown"
#define FPI_WHOLE_FUNCTION "RequireWhole"
#define FPI_INTERPOLATE_FUNCTION "Interpolate"

#endif
