//! Looking inside a network.

use crate::error::check;
use crate::network::zeros;
use crate::{sys, text, Engine, Network, Precision, Result};
use std::collections::BTreeMap;
use std::ffi::c_char;
use std::fmt;
use std::ops::Range;

/// How a row gets its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// A regressor.
    None,
    /// The first of the largest columns.
    Argmax,
    /// For each column, 1 above 0.5 and else 0.
    Threshold,
    /// For each column, 1 above 0 and else 0.
    Sign,
    /// By nodes of the model's file. It can't be set.
    Computed,
}

impl Decision {
    pub(crate) fn to_raw(self) -> sys::fp_decision {
        match self {
            Self::None => sys::FWDPROP_DECISION_NONE,
            Self::Argmax => sys::FWDPROP_DECISION_ARGMAX,
            Self::Threshold => sys::FWDPROP_DECISION_THRESHOLD,
            Self::Sign => sys::FWDPROP_DECISION_SIGN,
            Self::Computed => sys::FWDPROP_DECISION_COMPUTED,
        }
    }
}

/// A named range of the input's or the output's columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    /// The name in the model file.
    pub name: String,
    /// The columns within a row.
    pub columns: Range<usize>,
}

/// One step of a network: Z comes from earlier values, then A = activation(Z).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step<'net> {
    /// "dense", "grouped_dense", "activation", "layer_norm", "sub", "mul", "concat", ...
    pub kind: String,
    /// Spelled as [`Builder::activation`](crate::Builder::activation) takes it.
    pub activation: String,
    /// Small layers stay float32, and those of a quantised file are integers unasked.
    pub precision: Precision,
    /// The number of columns of Z and A.
    pub width: usize,
    /// The values that it reads: 0 is the input, and i + 1 is step i's A.
    pub sources: Vec<usize>,
    /// A "dense" step's row-major (inputs, width) weights.
    pub weights: Option<&'net [f32]>,
    /// A "dense" step's bias for each neuron.
    pub bias: Option<&'net [f32]>,
}

/// A step's row-major (rows, width) results in a traced call.
#[derive(Clone, Debug, PartialEq)]
pub struct Stage<'net> {
    /// The step.
    pub step: Step<'net>,
    /// Before the activation.
    pub z: Vec<f32>,
    /// After the activation.
    pub a: Vec<f32>,
}

impl Network {
    /// Runs the rows of `x`, and keeps every stage. The last `a` is the output.
    pub fn trace(&self, x: &[f32]) -> Result<Vec<Stage<'_>>> {
        let rows = self.rows_in(x)?;
        let mut stages = Vec::new();
        for step in self.steps() {
            stages.push(Stage { z: zeros(rows, step.width)?, a: zeros(rows, step.width)?, step });
        }
        let (z, a): (Vec<_>, Vec<_>) =
            stages.iter_mut().map(|stage| (stage.z.as_mut_ptr(), stage.a.as_mut_ptr())).unzip();
        // SAFETY: each step has two buffers of `rows` rows of its width.
        check(unsafe {
            sys::fp_forward_trace(self.as_raw(), x.as_ptr(), rows, z.as_ptr(), a.as_ptr())
        })?;
        Ok(stages)
    }

    /// The steps that the network runs, after simplification.
    pub fn steps(&self) -> Vec<Step<'_>> {
        // SAFETY: the network is live.
        let count = unsafe { sys::fp_network_step_count(self.as_raw()) };
        (0..count).map(|index| self.step(index)).collect()
    }

    fn step(&self, index: usize) -> Step<'_> {
        let net = self.as_raw();
        // SAFETY: the index is in range; the arrays have these lengths and live as long as `self`.
        unsafe {
            let floats = |values: *const f32, count| {
                (!values.is_null()).then(|| std::slice::from_raw_parts(values, count))
            };
            let width = sys::fp_network_step_width(net, index);
            let inputs = match sys::fp_network_step_source(net, index, 0) {
                0 => self.input_width(),
                source => sys::fp_network_step_width(net, source - 1),
            };
            Step {
                kind: text::copy(sys::fp_network_step_kind(net, index)),
                activation: text::copy(sys::fp_network_step_activation(net, index)),
                precision: Precision::named(&text::copy(sys::fp_network_step_precision(
                    net, index,
                ))),
                width,
                sources: (0..sys::fp_network_step_source_count(net, index))
                    .map(|source| sys::fp_network_step_source(net, index, source))
                    .collect(),
                weights: floats(sys::fp_network_step_weights(net, index), inputs * width),
                bias: floats(sys::fp_network_step_bias(net, index), width),
            }
        }
    }

    /// The names of the classes, if there are any. Integer labels are written in decimal.
    pub fn labels(&self) -> Vec<String> {
        self.names(sys::fp_network_label)
    }

    /// A name for each input column, or none.
    pub fn feature_names(&self) -> Vec<String> {
        self.names(sys::fp_network_feature_name)
    }

    /// The keys and values of the model's file.
    pub fn metadata(&self) -> BTreeMap<String, String> {
        let keys = self.names(sys::fp_network_metadata_key);
        keys.into_iter().zip(self.names(sys::fp_network_metadata_value)).collect()
    }

    fn names(
        &self,
        name_at: unsafe extern "C" fn(*const sys::fp_network, usize) -> *const c_char,
    ) -> Vec<String> {
        // SAFETY: the network is live, and the getter gives a C string or, past the last, null.
        unsafe {
            let names = (0..).map(|index| name_at(self.as_raw(), index));
            names.take_while(|name| !name.is_null()).map(|name| text::copy(name)).collect()
        }
    }

    /// For each input, its place among a table's `columns`; a missing or ambiguous one is an error.
    /// `None` means that the table goes by position: the network has no feature names, and no
    /// column is named like one of its inputs.
    pub fn match_columns(&self, columns: &[impl AsRef<str>]) -> Result<Option<Vec<usize>>> {
        let mut positions = vec![0; self.input_width()];
        let mut by_name = 0;
        // SAFETY: there are `count` strings, and a position for each input.
        check(text::with_c_strings(columns, |texts, count| unsafe {
            sys::fp_network_match_columns(
                self.as_raw(),
                texts,
                count,
                positions.as_mut_ptr(),
                &mut by_name,
            )
        })?)?;
        Ok((by_name != 0).then_some(positions))
    }

    /// How [`predict`](Self::predict) finds classes.
    pub fn decision(&self) -> Decision {
        // SAFETY: the network is live.
        match unsafe { sys::fp_network_decision(self.as_raw()) } {
            sys::FWDPROP_DECISION_ARGMAX => Decision::Argmax,
            sys::FWDPROP_DECISION_THRESHOLD => Decision::Threshold,
            sys::FWDPROP_DECISION_SIGN => Decision::Sign,
            sys::FWDPROP_DECISION_COMPUTED => Decision::Computed,
            _ => Decision::None,
        }
    }

    /// False if nothing says that the model is a classifier, and `Argmax` is only the default for
    /// several outputs; or if its file has classes that can't be computed.
    pub fn decision_is_known(&self) -> bool {
        // SAFETY: the network is live.
        unsafe { sys::fp_network_decision_is_known(self.as_raw()) != 0 }
    }

    /// The named inputs, which lie side by side in a row of `x`.
    pub fn inputs(&self) -> Vec<Port> {
        self.ports(sys::FWDPROP_INPUT)
    }

    /// The named outputs, which lie side by side in a row of `y`.
    pub fn outputs(&self) -> Vec<Port> {
        self.ports(sys::FWDPROP_OUTPUT)
    }

    fn ports(&self, side: sys::fp_side) -> Vec<Port> {
        let net = self.as_raw();
        let mut end = 0;
        // SAFETY: every index is in range.
        unsafe {
            let port = |index| {
                let start = end;
                end += sys::fp_network_port_width(net, side, index);
                Port {
                    name: text::copy(sys::fp_network_port_name(net, side, index)),
                    columns: start..end,
                }
            };
            (0..sys::fp_network_port_count(net, side)).map(port).collect()
        }
    }

    /// The number of weights, biases and other constants.
    pub fn parameter_count(&self) -> usize {
        // SAFETY: the network is live.
        unsafe { sys::fp_network_parameter_count(self.as_raw()) }
    }

    /// The work for one row: the dense steps' multiplications, and a unit for each step's columns.
    pub fn operation_count(&self) -> usize {
        // SAFETY: the network is live.
        unsafe { sys::fp_network_operation_count(self.as_raw()) }
    }

    /// The engine and the number of threads that a call of `rows` rows uses.
    pub fn plan(&self, rows: usize) -> (Engine, usize) {
        // SAFETY: the network is live.
        unsafe {
            let engine = match text::copy(sys::fp_network_engine(self.as_raw(), rows)).as_str() {
                "blas" => Engine::Blas,
                _ => Engine::Fused,
            };
            (engine, sys::fp_network_threads(self.as_raw(), rows))
        }
    }

    /// The precision that was asked for. Each [`Step`] tells its own.
    pub fn precision(&self) -> Precision {
        // SAFETY: the network is live.
        Precision::named(&unsafe { text::copy(sys::fp_network_precision(self.as_raw())) })
    }

    /// The vector unit in use: "avx512", "avx2", "neon" or "portable".
    pub fn isa(&self) -> String {
        // SAFETY: the network is live.
        unsafe { text::copy(sys::fp_network_isa(self.as_raw())) }
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Network({}", self.input_width())?;
        for step in self.steps() {
            write!(formatter, " -> {} {} {}", step.kind, step.width, step.activation)?;
        }
        formatter.write_str(")")
    }
}
