#![cfg_attr(feature = "ndarray", doc = include_str!("../../../docs/rust.md"))]
//! Fast inference for networks of dense layers on a CPU. Start with [`Network`].
#![warn(missing_docs, clippy::undocumented_unsafe_blocks)]

#[cfg(feature = "ndarray")]
mod arrays;
mod builder;
mod derivative;
mod error;
mod inspect;
mod network;
mod options;
pub mod sys;
mod table;
mod text;
mod workspace;

pub use builder::{Builder, Dense};
pub use derivative::Derivative;
pub use error::{Error, ErrorKind, Result};
pub use inspect::{Decision, Port, Stage, Step};
pub use network::{Classification, Network};
pub use options::{Engine, Options, Precision};
pub use table::{Float, Number, Table};
pub use workspace::Workspace;

/// The version of the C library in use, such as "0.2.0".
pub fn version() -> String {
    // SAFETY: the text is static.
    unsafe { text::copy(sys::fp_version()) }
}
