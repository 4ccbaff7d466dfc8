//! Networks that compute another's derivatives.

use crate::error::create;
use crate::{sys, Network, Result};
use std::ffi::c_uint;

/// Which derivative [`Network::derive`] takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derivative {
    kind: sys::fp_derivative,
    inputs: Option<Vec<usize>>,
    flags: c_uint,
}

impl Derivative {
    fn new(kind: sys::fp_derivative) -> Self {
        Self { kind, inputs: None, flags: 0 }
    }

    /// From x, the row-major (outputs, inputs) Jacobian J.
    pub fn jacobian() -> Self {
        Self::new(sys::FWDPROP_JACOBIAN)
    }

    /// From x followed by v, which has a number for each output, the product v·J.
    pub fn vjp() -> Self {
        Self::new(sys::FWDPROP_VJP)
    }

    /// From x followed by u, which has a number for each chosen input, the product J·u.
    pub fn jvp() -> Self {
        Self::new(sys::FWDPROP_JVP)
    }

    /// From x followed by v, the (inputs, inputs) Hessian of v·f.
    pub fn hessian() -> Self {
        Self::new(sys::FWDPROP_HESSIAN)
    }

    /// Differentiates by these input columns instead of all.
    pub fn inputs(self, columns: impl IntoIterator<Item = usize>) -> Self {
        Self { inputs: Some(columns.into_iter().collect()), ..self }
    }

    /// Lays the Jacobian out column by column.
    pub fn column_major(self) -> Self {
        Self { flags: self.flags | sys::FWDPROP_DERIVE_COLUMN_MAJOR, ..self }
    }

    /// Leaves out the network's own outputs, which otherwise start each row.
    pub fn without_value(self) -> Self {
        Self { flags: self.flags | sys::FWDPROP_DERIVE_WITHOUT_VALUE, ..self }
    }
}

impl Network {
    /// Makes an ordinary network, each of whose rows is this one's outputs and then the derivative.
    pub fn derive(&self, derivative: &Derivative) -> Result<Self> {
        let Derivative { kind, flags, .. } = *derivative;
        let (inputs, count) = match derivative.inputs.as_deref() {
            None => (std::ptr::null(), 0),
            Some(columns) => (columns.as_ptr(), columns.len()),
        };
        // SAFETY: there are `count` inputs, and the new network is ours.
        unsafe {
            create(|out| sys::fp_network_derive(self.as_raw(), kind, inputs, count, flags, out))
                .map(|raw| Self::from_raw(raw))
        }
    }
}
