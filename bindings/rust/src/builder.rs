//! Networks from arrays.

use crate::error::{check, check_length, create};
use crate::text::{c_string, with_c_strings};
use crate::{sys, Decision, Network, Options, Result};
use std::ffi::c_uint;
use std::ptr;

/// A layer that computes activation(A·W + bias), for [`Builder::dense`].
#[derive(Clone, Copy, Debug)]
pub struct Dense<'a> {
    inputs: usize,
    outputs: usize,
    weights: &'a [f32],
    bias: Option<&'a [f32]>,
    activation: &'a str,
    layout_flag: c_uint,
    bias_flag: c_uint,
}

impl<'a> Dense<'a> {
    /// A layer with row-major (inputs, outputs) weights, no bias and no activation.
    pub fn new(inputs: usize, outputs: usize, weights: &'a [f32]) -> Self {
        Self {
            inputs,
            outputs,
            weights,
            bias: None,
            activation: "identity",
            layout_flag: 0,
            bias_flag: 0,
        }
    }

    /// Reads the weights as (outputs, inputs), as PyTorch has them.
    pub fn transposed(self) -> Self {
        Self { layout_flag: sys::FWDPROP_DENSE_TRANSPOSED, ..self }
    }

    /// Sets a bias for each output.
    pub fn bias(self, bias: &'a [f32]) -> Self {
        Self { bias: Some(bias), bias_flag: 0, ..self }
    }

    /// Sets a bias for each input instead; every output gets their sum.
    pub fn sender_bias(self, bias: &'a [f32]) -> Self {
        Self { bias: Some(bias), bias_flag: sys::FWDPROP_DENSE_SENDER_BIAS, ..self }
    }

    /// Sets the activation, spelled as for [`Builder::activation`].
    pub fn activation(self, activation: &'a str) -> Self {
        Self { activation, ..self }
    }
}

/// A chain of layers, whose values are copied as they are added. A call that fails leaves the
/// builder as it was.
pub struct Builder(*mut sys::fp_builder);

// SAFETY: an fp_builder may move between threads.
unsafe impl Send for Builder {}

fn optional(name: &str, values: Option<&[f32]>, length: usize) -> Result<*const f32> {
    values.map_or(Ok(ptr::null()), |values| {
        check_length(name, values.len(), 1, length).map(|()| values.as_ptr())
    })
}

impl Builder {
    /// An empty chain for rows of `input_width` values.
    pub fn new(input_width: usize) -> Result<Self> {
        // SAFETY: `out` is valid for a write.
        create(|out| unsafe { sys::fp_builder_create(input_width, out) }).map(Self)
    }

    /// Appends a dense layer.
    pub fn dense(&mut self, layer: Dense<'_>) -> Result<&mut Self> {
        let Dense { inputs, outputs, weights, .. } = layer;
        check_length("weights", weights.len(), inputs, outputs)?;
        let bias =
            optional("bias", layer.bias, if layer.bias_flag == 0 { outputs } else { inputs })?;
        let activation = c_string(layer.activation)?;
        let flags = layer.layout_flag | layer.bias_flag;
        // SAFETY: the lengths were checked.
        self.after(unsafe {
            sys::fp_builder_add_dense(
                self.0,
                inputs,
                outputs,
                weights.as_ptr(),
                bias,
                activation.as_ptr(),
                flags,
            )
        })
    }

    /// Appends an activation such as "relu" or "softmax". Parameters follow colons, as in
    /// "leaky_relu:0.2"; `fwdprop.h` has the list.
    pub fn activation(&mut self, name: &str) -> Result<&mut Self> {
        // SAFETY: the string outlives the call.
        self.after(unsafe { sys::fp_builder_add_activation(self.0, c_string(name)?.as_ptr()) })
    }

    /// Appends "add", "sub", "mul", "div", "pow", "min", "max" or "prelu", with one value or one
    /// for each column.
    pub fn elementwise(&mut self, operation: &str, values: &[f32]) -> Result<&mut Self> {
        let name = c_string(operation)?;
        // SAFETY: the pointer and length are those of one slice.
        self.after(unsafe {
            sys::fp_builder_add_elementwise(self.0, name.as_ptr(), values.as_ptr(), values.len())
        })
    }

    /// Appends (x - min) / (max - min). Where max equals min, the divisor is 1.
    pub fn min_max(&mut self, min: &[f32], max: &[f32]) -> Result<&mut Self> {
        check_length("max", max.len(), 1, min.len())?;
        // SAFETY: the lengths were checked.
        self.after(unsafe {
            sys::fp_builder_add_min_max(self.0, min.len(), min.as_ptr(), max.as_ptr())
        })
    }

    /// Appends layer normalisation over the row.
    pub fn layer_norm(
        &mut self,
        width: usize,
        scale: Option<&[f32]>,
        bias: Option<&[f32]>,
        epsilon: f32,
    ) -> Result<&mut Self> {
        let (scale, bias) = (optional("scale", scale, width)?, optional("bias", bias, width)?);
        // SAFETY: the lengths were checked.
        self.after(unsafe { sys::fp_builder_add_layer_norm(self.0, width, scale, bias, epsilon) })
    }

    /// Turns the single column p into the two columns 1 - p and p of a binary classifier.
    pub fn complement(&mut self) -> Result<&mut Self> {
        // SAFETY: the builder is live.
        self.after(unsafe { sys::fp_builder_add_complement(self.0) })
    }

    /// Without this call, several outputs mean `Argmax`; one means `Threshold` if it comes from a
    /// sigmoid or has labels, and else `None`.
    pub fn decision(&mut self, decision: Decision) -> Result<&mut Self> {
        // SAFETY: the builder is live.
        self.after(unsafe { sys::fp_builder_set_decision(self.0, decision.to_raw()) })
    }

    /// Names the classes: one label for each output column, or two for a single column.
    pub fn labels(&mut self, labels: &[impl AsRef<str>]) -> Result<&mut Self> {
        self.set_labels(sys::FWDPROP_LABELS_TEXT, labels)
    }

    /// The same, for labels that are saved as integers.
    pub fn integer_labels(&mut self, labels: &[i64]) -> Result<&mut Self> {
        let texts: Vec<_> = labels.iter().map(i64::to_string).collect();
        self.set_labels(sys::FWDPROP_LABELS_INTEGER, &texts)
    }

    /// Makes a network of what has been added.
    pub fn build(&self) -> Result<Network> {
        self.build_with(&Options::new())
    }

    /// The same, with options.
    pub fn build_with(&self, options: &Options) -> Result<Network> {
        // SAFETY: the builder is live.
        unsafe { Network::make(options, |raw, out| sys::fp_builder_build(self.0, raw, out)) }
    }

    fn set_labels(
        &mut self,
        kind: sys::fp_label_kind,
        labels: &[impl AsRef<str>],
    ) -> Result<&mut Self> {
        // SAFETY: there are `count` strings, which the call copies.
        let set = |texts, count| unsafe { sys::fp_builder_set_labels(self.0, kind, texts, count) };
        self.after(with_c_strings(labels, set)?)
    }

    fn after(&mut self, status: sys::fp_status) -> Result<&mut Self> {
        check(status).map(|()| self)
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { sys::fp_builder_free(self.0) }
    }
}
