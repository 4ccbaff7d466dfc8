//! The raw declarations of `fwdprop.h`, which documents them. A test compares the two.
//!
//! The enumerations are plain integers, since a later library may return values unknown here.
#![allow(non_camel_case_types, missing_docs)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::marker::{PhantomData, PhantomPinned};

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0], PhantomData<(*mut u8, PhantomPinned)>);
    )*};
}
opaque!(fp_network, fp_options, fp_builder, fp_workspace, fp_table, ArrowSchema, ArrowArray);

pub type fp_status = c_uint;
pub const FWDPROP_OK: fp_status = 0;
pub const FWDPROP_ERROR_ARGUMENT: fp_status = 1;
pub const FWDPROP_ERROR_MEMORY: fp_status = 2;
pub const FWDPROP_ERROR_IO: fp_status = 3;
pub const FWDPROP_ERROR_FORMAT: fp_status = 4;
pub const FWDPROP_ERROR_UNSUPPORTED: fp_status = 5;
pub const FWDPROP_ERROR_LIMIT: fp_status = 6;

pub const FWDPROP_DENSE_TRANSPOSED: c_uint = 1;
pub const FWDPROP_DENSE_SENDER_BIAS: c_uint = 2;

pub type fp_decision = c_uint;
pub const FWDPROP_DECISION_NONE: fp_decision = 0;
pub const FWDPROP_DECISION_ARGMAX: fp_decision = 1;
pub const FWDPROP_DECISION_THRESHOLD: fp_decision = 2;
pub const FWDPROP_DECISION_SIGN: fp_decision = 3;
pub const FWDPROP_DECISION_COMPUTED: fp_decision = 4;

pub type fp_label_kind = c_uint;
pub const FWDPROP_LABELS_NONE: fp_label_kind = 0;
pub const FWDPROP_LABELS_INTEGER: fp_label_kind = 1;
pub const FWDPROP_LABELS_TEXT: fp_label_kind = 2;

pub type fp_side = c_uint;
pub const FWDPROP_INPUT: fp_side = 0;
pub const FWDPROP_OUTPUT: fp_side = 1;

pub type fp_type = c_uint;
pub const FWDPROP_FLOAT32: fp_type = 0;
pub const FWDPROP_FLOAT64: fp_type = 1;
pub const FWDPROP_FLOAT16: fp_type = 2;
pub const FWDPROP_BOOL: fp_type = 3;
pub const FWDPROP_INT8: fp_type = 4;
pub const FWDPROP_INT16: fp_type = 5;
pub const FWDPROP_INT32: fp_type = 6;
pub const FWDPROP_INT64: fp_type = 7;
pub const FWDPROP_UINT8: fp_type = 8;
pub const FWDPROP_UINT16: fp_type = 9;
pub const FWDPROP_UINT32: fp_type = 10;
pub const FWDPROP_UINT64: fp_type = 11;
pub const FWDPROP_STRING: fp_type = 12;

pub type fp_column_kind = c_uint;
pub const FWDPROP_COLUMN_NUMBER: fp_column_kind = 0;
pub const FWDPROP_COLUMN_CATEGORY: fp_column_kind = 1;
pub const FWDPROP_COLUMN_TEXT: fp_column_kind = 2;
pub const FWDPROP_COLUMN_UNUSED: fp_column_kind = 3;

pub type fp_derivative = c_uint;
pub const FWDPROP_JACOBIAN: fp_derivative = 0;
pub const FWDPROP_VJP: fp_derivative = 1;
pub const FWDPROP_JVP: fp_derivative = 2;
pub const FWDPROP_HESSIAN: fp_derivative = 3;

pub const FWDPROP_DERIVE_COLUMN_MAJOR: c_uint = 1;
pub const FWDPROP_DERIVE_WITHOUT_VALUE: c_uint = 2;

extern "C" {
    pub fn fp_last_error() -> *const c_char;
    pub fn fp_version() -> *const c_char;
    pub fn fp_options_create(out: *mut *mut fp_options) -> fp_status;
    pub fn fp_options_free(options: *mut fp_options);
    pub fn fp_options_set_environment(
        options: *mut fp_options,
        entries: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_options_set_engine(options: *mut fp_options, engine: *const c_char) -> fp_status;
    pub fn fp_options_set_precision(
        options: *mut fp_options,
        precision: *const c_char,
    ) -> fp_status;
    pub fn fp_options_set_threads(options: *mut fp_options, threads: usize) -> fp_status;
    pub fn fp_options_set_isa(options: *mut fp_options, isa: *const c_char) -> fp_status;
    pub fn fp_options_set_outputs(
        options: *mut fp_options,
        names: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_options_set_deterministic(
        options: *mut fp_options,
        deterministic: c_int,
    ) -> fp_status;
    pub fn fp_options_set_activations(
        options: *mut fp_options,
        names: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_options_set_layers(
        options: *mut fp_options,
        names: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_options_set_decision(options: *mut fp_options, decision: fp_decision) -> fp_status;
    pub fn fp_options_set_labels(
        options: *mut fp_options,
        kind: fp_label_kind,
        labels: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_options_set_feature_names(
        options: *mut fp_options,
        names: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_network_load(
        path: *const c_char,
        options: *const fp_options,
        out: *mut *mut fp_network,
    ) -> fp_status;
    pub fn fp_network_load_memory(
        data: *const c_void,
        size: usize,
        options: *const fp_options,
        out: *mut *mut fp_network,
    ) -> fp_status;
    pub fn fp_network_save(net: *const fp_network, path: *const c_char) -> fp_status;
    pub fn fp_network_save_memory(
        net: *const fp_network,
        out: *mut *mut c_void,
        size: *mut usize,
    ) -> fp_status;
    pub fn fp_buffer_free(buffer: *mut c_void);
    pub fn fp_network_free(net: *mut fp_network);
    pub fn fp_builder_create(input_width: usize, out: *mut *mut fp_builder) -> fp_status;
    pub fn fp_builder_free(builder: *mut fp_builder);
    pub fn fp_builder_add_dense(
        builder: *mut fp_builder,
        inputs: usize,
        outputs: usize,
        weights: *const f32,
        bias: *const f32,
        activation: *const c_char,
        flags: c_uint,
    ) -> fp_status;
    pub fn fp_builder_add_activation(
        builder: *mut fp_builder,
        activation: *const c_char,
    ) -> fp_status;
    pub fn fp_builder_add_elementwise(
        builder: *mut fp_builder,
        operation: *const c_char,
        values: *const f32,
        count: usize,
    ) -> fp_status;
    pub fn fp_builder_add_min_max(
        builder: *mut fp_builder,
        width: usize,
        min: *const f32,
        max: *const f32,
    ) -> fp_status;
    pub fn fp_builder_add_layer_norm(
        builder: *mut fp_builder,
        width: usize,
        scale: *const f32,
        bias: *const f32,
        epsilon: f32,
    ) -> fp_status;
    pub fn fp_builder_add_complement(builder: *mut fp_builder) -> fp_status;
    pub fn fp_builder_set_decision(builder: *mut fp_builder, decision: fp_decision) -> fp_status;
    pub fn fp_builder_set_labels(
        builder: *mut fp_builder,
        kind: fp_label_kind,
        labels: *const *const c_char,
        count: usize,
    ) -> fp_status;
    pub fn fp_builder_build(
        builder: *const fp_builder,
        options: *const fp_options,
        out: *mut *mut fp_network,
    ) -> fp_status;
    pub fn fp_builder_value(builder: *const fp_builder) -> usize;
    pub fn fp_builder_width(builder: *const fp_builder) -> usize;
    pub fn fp_builder_continue_from(builder: *mut fp_builder, value: usize) -> fp_status;
    pub fn fp_builder_add_constant(
        builder: *mut fp_builder,
        numbers: *const f64,
        width: usize,
        value: *mut usize,
    ) -> fp_status;
    pub fn fp_builder_add_operation(
        builder: *mut fp_builder,
        operation: *const c_char,
        values: *const usize,
        count: usize,
    ) -> fp_status;
    pub fn fp_builder_add_columns(
        builder: *mut fp_builder,
        columns: *const usize,
        count: usize,
    ) -> fp_status;
    pub fn fp_builder_add_encoding(
        builder: *mut fp_builder,
        categories: *const f64,
        results: *const f64,
        count: usize,
        unknown: *const f64,
    ) -> fp_status;
    pub fn fp_builder_add_text_encoding(
        builder: *mut fp_builder,
        input_column: usize,
        categories: *const *const c_char,
        results: *const f64,
        count: usize,
        unknown: *const f64,
    ) -> fp_status;
    pub fn fp_builder_add_interpolation(
        builder: *mut fp_builder,
        curves: usize,
        knots: usize,
        x: *const f64,
        y: *const f64,
    ) -> fp_status;
    pub fn fp_forward(net: *const fp_network, x: *const f32, rows: usize, y: *mut f32)
        -> fp_status;
    pub fn fp_workspace_create(net: *const fp_network, out: *mut *mut fp_workspace) -> fp_status;
    pub fn fp_workspace_free(workspace: *mut fp_workspace);
    pub fn fp_forward_with_workspace(
        net: *const fp_network,
        workspace: *mut fp_workspace,
        x: *const f32,
        rows: usize,
        y: *mut f32,
    ) -> fp_status;
    pub fn fp_forward_strided(
        net: *const fp_network,
        workspace: *mut fp_workspace,
        x: *const f32,
        x_row_stride: isize,
        x_column_stride: isize,
        rows: usize,
        y: *mut f32,
        y_row_stride: isize,
        y_column_stride: isize,
    ) -> fp_status;
    pub fn fp_forward_trace(
        net: *const fp_network,
        x: *const f32,
        rows: usize,
        z: *const *mut f32,
        a: *const *mut f32,
    ) -> fp_status;
    pub fn fp_predict(
        net: *const fp_network,
        x: *const f32,
        rows: usize,
        classes: *mut i32,
    ) -> fp_status;
    pub fn fp_classify(
        net: *const fp_network,
        workspace: *mut fp_workspace,
        x: *const f32,
        x_row_stride: isize,
        x_column_stride: isize,
        rows: usize,
        y: *mut f32,
        classes: *mut i64,
    ) -> fp_status;
    pub fn fp_decide(
        net: *const fp_network,
        y: *const f32,
        rows: usize,
        classes: *mut i32,
    ) -> fp_status;
    pub fn fp_table_create(rows: usize, out: *mut *mut fp_table) -> fp_status;
    pub fn fp_table_free(table: *mut fp_table);
    pub fn fp_table_reset(table: *mut fp_table, rows: usize) -> fp_status;
    pub fn fp_table_width(table: *const fp_table) -> usize;
    pub fn fp_table_set_first_row_number(table: *mut fp_table, number: usize) -> fp_status;
    pub fn fp_table_add_columns(
        table: *mut fp_table,
        cell_type: fp_type,
        data: *const c_void,
        width: usize,
        row_stride: isize,
        column_stride: isize,
    ) -> fp_status;
    pub fn fp_table_add_padded_text(
        table: *mut fp_table,
        unit: usize,
        length: usize,
        data: *const c_void,
        width: usize,
        row_stride: isize,
        column_stride: isize,
    ) -> fp_status;
    pub fn fp_table_set_mask(
        table: *mut fp_table,
        mask: *const c_void,
        row_stride: isize,
        column_stride: isize,
    ) -> fp_status;
    pub fn fp_table_set_dictionary(table: *mut fp_table, entries: *const fp_table) -> fp_status;
    pub fn fp_table_add_arrow(
        table: *mut fp_table,
        schema: *const ArrowSchema,
        array: *const ArrowArray,
        first_row: usize,
    ) -> fp_status;
    pub fn fp_table_add_arrow_field(
        table: *mut fp_table,
        schema: *const ArrowSchema,
        array: *const ArrowArray,
        first_row: usize,
        field: usize,
    ) -> fp_status;
    pub fn fp_table_set_sparse(
        table: *mut fp_table,
        width: usize,
        count: usize,
        cell_type: fp_type,
        values: *const c_void,
        index_type: fp_type,
        columns: *const c_void,
        starts: *const c_void,
    ) -> fp_status;
    pub fn fp_table_forward(
        net: *const fp_network,
        workspace: *mut fp_workspace,
        table: *const fp_table,
        first_row: usize,
        rows: usize,
        y_type: fp_type,
        y: *mut c_void,
        classes: *mut i64,
    ) -> fp_status;
    pub fn fp_table_trace(
        net: *const fp_network,
        table: *const fp_table,
        first_row: usize,
        rows: usize,
        z: *const *mut f32,
        a: *const *mut f32,
    ) -> fp_status;
    pub fn fp_table_compare(
        net: *const fp_network,
        table: *const fp_table,
        precision: *const c_char,
        seconds: *mut f64,
        worst_error: *mut f64,
        rms_error: *mut f64,
        changed_classes: *mut f64,
    ) -> fp_status;
    pub fn fp_network_column_kind(net: *const fp_network, column: usize) -> fp_column_kind;
    pub fn fp_network_rounds_input(net: *const fp_network) -> c_int;
    pub fn fp_network_column_is_imputed(net: *const fp_network, column: usize) -> c_int;
    pub fn fp_network_category_count(net: *const fp_network, column: usize) -> usize;
    pub fn fp_network_category_number(net: *const fp_network, column: usize, index: usize) -> f64;
    pub fn fp_network_category_text(
        net: *const fp_network,
        column: usize,
        index: usize,
    ) -> *const c_char;
    pub fn fp_network_derive(
        net: *const fp_network,
        kind: fp_derivative,
        inputs: *const usize,
        count: usize,
        flags: c_uint,
        out: *mut *mut fp_network,
    ) -> fp_status;
    pub fn fp_network_input_width(net: *const fp_network) -> usize;
    pub fn fp_network_output_width(net: *const fp_network) -> usize;
    pub fn fp_network_parameter_count(net: *const fp_network) -> usize;
    pub fn fp_network_operation_count(net: *const fp_network) -> usize;
    pub fn fp_network_engine(net: *const fp_network, rows: usize) -> *const c_char;
    pub fn fp_network_threads(net: *const fp_network, rows: usize) -> usize;
    pub fn fp_network_isa(net: *const fp_network) -> *const c_char;
    pub fn fp_network_precision(net: *const fp_network) -> *const c_char;
    pub fn fp_network_decision(net: *const fp_network) -> fp_decision;
    pub fn fp_network_decision_is_known(net: *const fp_network) -> c_int;
    pub fn fp_network_prediction_width(net: *const fp_network) -> usize;
    pub fn fp_network_label_kind(net: *const fp_network) -> fp_label_kind;
    pub fn fp_network_label_count(net: *const fp_network) -> usize;
    pub fn fp_network_label(net: *const fp_network, index: usize) -> *const c_char;
    pub fn fp_network_port_count(net: *const fp_network, side: fp_side) -> usize;
    pub fn fp_network_port_name(
        net: *const fp_network,
        side: fp_side,
        index: usize,
    ) -> *const c_char;
    pub fn fp_network_port_width(net: *const fp_network, side: fp_side, index: usize) -> usize;
    pub fn fp_network_feature_name(net: *const fp_network, column: usize) -> *const c_char;
    pub fn fp_network_match_columns(
        net: *const fp_network,
        columns: *const *const c_char,
        count: usize,
        positions: *mut usize,
        by_name: *mut c_int,
    ) -> fp_status;
    pub fn fp_network_metadata_key(net: *const fp_network, index: usize) -> *const c_char;
    pub fn fp_network_metadata_value(net: *const fp_network, index: usize) -> *const c_char;
    pub fn fp_network_step_count(net: *const fp_network) -> usize;
    pub fn fp_network_step_kind(net: *const fp_network, step: usize) -> *const c_char;
    pub fn fp_network_step_activation(net: *const fp_network, step: usize) -> *const c_char;
    pub fn fp_network_step_precision(net: *const fp_network, step: usize) -> *const c_char;
    pub fn fp_network_step_width(net: *const fp_network, step: usize) -> usize;
    pub fn fp_network_step_source_count(net: *const fp_network, step: usize) -> usize;
    pub fn fp_network_step_source(net: *const fp_network, step: usize, index: usize) -> usize;
    pub fn fp_network_step_weights(net: *const fp_network, step: usize) -> *const f32;
    pub fn fp_network_step_bias(net: *const fp_network, step: usize) -> *const f32;
}
