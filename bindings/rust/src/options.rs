//! The settings for loading or building a network.

use crate::error::{check, create};
use crate::text::{c_string, with_c_strings};
use crate::{sys, Decision, Result};
use std::ffi::c_char;

/// How a network computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Chosen for each call from the network and the row count.
    Auto,
    /// OpenBLAS's sgemm, then a vector pass for the bias and activation.
    Blas,
    /// Tiles of rows through all layers. A row's bits don't depend on its batch.
    Fused,
}

/// How large dense layers multiply. Integers are faster and less accurate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// The default.
    #[default]
    Float32,
    /// 16-bit integers, scaled for each row and each neuron.
    Int16,
    /// 8-bit integers, scaled in the same way.
    Int8,
}

impl Precision {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Float32 => "float32",
            Self::Int16 => "int16",
            Self::Int8 => "int8",
        }
    }

    pub(crate) fn named(name: &str) -> Self {
        [Self::Int16, Self::Int8].into_iter().find(|each| each.name() == name).unwrap_or_default()
    }
}

/// The settings for making a network. What is left out comes from `FWDPROP_ENGINE`,
/// `FWDPROP_THREADS` and `FWDPROP_ISA` in the environment, or is chosen automatically.
/// `OMP_NUM_THREADS` caps the default number of threads.
#[derive(Clone, Debug, Default)]
pub struct Options {
    engine: Option<Engine>,
    precision: Precision,
    is_deterministic: bool,
    threads: Option<usize>,
    isa: Option<String>,
    outputs: Vec<String>,
    activations: Vec<String>,
    layers: Vec<String>,
    decision: Option<Decision>,
    labels: Option<(sys::fp_label_kind, Vec<String>)>,
    feature_names: Vec<String>,
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

/// The library's variables, read under std's lock. C's getenv can crash beside `env::set_var`.
fn environment() -> Vec<String> {
    std::env::vars_os()
        .map(|(name, value)| format!("{}={}", name.to_string_lossy(), value.to_string_lossy()))
        .filter(|entry| entry.starts_with("FWDPROP_") || entry.starts_with("OMP_NUM_THREADS="))
        .collect()
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses the engine.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine: Some(engine), ..self }
    }

    /// Chooses the precision. [`Engine::Blas`] refuses the integers.
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    /// For ONNX, replaces each random sample by its most likely value instead of refusing it.
    pub fn deterministic(self, is_deterministic: bool) -> Self {
        Self { is_deterministic, ..self }
    }

    /// The most threads that one call may use; 0 means the CPUs that the process may use.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// The vector unit: "auto", "avx512", "avx2", "neon" or "portable".
    pub fn isa(self, isa: impl Into<String>) -> Self {
        Self { isa: Some(isa.into()), ..self }
    }

    /// For ONNX, the outputs to compute; they lie side by side in this order.
    pub fn outputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { outputs: strings(names), ..self }
    }

    /// For safetensors, one activation for each layer.
    pub fn activations(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { activations: strings(names), ..self }
    }

    /// For safetensors, the layers from input to output, such as "fc1" for "fc1.weight".
    pub fn layers(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { layers: strings(names), ..self }
    }

    /// Replaces the model's decision. [`Decision::None`] also drops its labels.
    pub fn decision(self, decision: Decision) -> Self {
        Self { decision: Some(decision), ..self }
    }

    /// Replaces the model's labels: one for each output column, or two for a single column.
    pub fn labels(self, labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { labels: Some((sys::FWDPROP_LABELS_TEXT, strings(labels))), ..self }
    }

    /// The same, for labels that are saved as integers.
    pub fn integer_labels(self, labels: impl IntoIterator<Item = i64>) -> Self {
        let texts = labels.into_iter().map(|label| label.to_string()).collect();
        Self { labels: Some((sys::FWDPROP_LABELS_INTEGER, texts)), ..self }
    }

    /// A name for each input column. They are saved, and
    /// [`match_columns`](crate::Network::match_columns) uses them.
    pub fn feature_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { feature_names: strings(names), ..self }
    }

    pub(crate) fn to_raw(&self) -> Result<RawOptions> {
        type SetNames = unsafe extern "C" fn(
            *mut sys::fp_options,
            *const *const c_char,
            usize,
        ) -> sys::fp_status;
        let lists: [(SetNames, _); 4] = [
            (sys::fp_options_set_outputs, &self.outputs),
            (sys::fp_options_set_activations, &self.activations),
            (sys::fp_options_set_layers, &self.layers),
            (sys::fp_options_set_feature_names, &self.feature_names),
        ];
        // SAFETY: the handle is live, and the setters copy the strings that they are lent.
        unsafe {
            let raw = RawOptions(create(|out| sys::fp_options_create(out))?);
            check(with_c_strings(&environment(), |entries, count| {
                sys::fp_options_set_environment(raw.0, entries, count)
            })?)?;
            if let Some(engine) = self.engine {
                let name = match engine {
                    Engine::Auto => "auto",
                    Engine::Blas => "blas",
                    Engine::Fused => "fused",
                };
                check(sys::fp_options_set_engine(raw.0, c_string(name)?.as_ptr()))?;
            }
            check(sys::fp_options_set_precision(raw.0, c_string(self.precision.name())?.as_ptr()))?;
            check(sys::fp_options_set_deterministic(raw.0, self.is_deterministic.into()))?;
            if let Some(threads) = self.threads {
                check(sys::fp_options_set_threads(raw.0, threads))?;
            }
            if let Some(isa) = &self.isa {
                check(sys::fp_options_set_isa(raw.0, c_string(isa)?.as_ptr()))?;
            }
            if let Some(decision) = self.decision {
                check(sys::fp_options_set_decision(raw.0, decision.to_raw()))?;
            }
            if let Some((kind, labels)) = &self.labels {
                check(with_c_strings(labels, |texts, count| {
                    sys::fp_options_set_labels(raw.0, *kind, texts, count)
                })?)?;
            }
            for (set, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
                check(with_c_strings(names, |texts, count| set(raw.0, texts, count))?)?;
            }
            Ok(raw)
        }
    }
}

pub(crate) struct RawOptions(pub(crate) *mut sys::fp_options);

impl Drop for RawOptions {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { sys::fp_options_free(self.0) }
    }
}
