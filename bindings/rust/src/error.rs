//! Failures, and the length checks that the C interface leaves to its callers.

use crate::{sys, text};
use std::fmt;

/// The result of any call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A wrong length, mismatched widths, a missing option, ...
    Argument,
    /// An allocation failed.
    Memory,
    /// A file can't be read or written.
    Io,
    /// A file is damaged, or is not a model.
    Format,
    /// A valid model that fwdprop can't run.
    Unsupported,
    /// A size is past a documented limit.
    Limit,
    /// A status from a later version of the library.
    Other,
}

/// A failure. Its `Display` form names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What sort of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn argument(message: String) -> Self {
        Self { kind: ErrorKind::Argument, message }
    }

    #[cold]
    fn latest(status: sys::fp_status) -> Self {
        let kind = match status {
            sys::FWDPROP_ERROR_ARGUMENT => ErrorKind::Argument,
            sys::FWDPROP_ERROR_MEMORY => ErrorKind::Memory,
            sys::FWDPROP_ERROR_IO => ErrorKind::Io,
            sys::FWDPROP_ERROR_FORMAT => ErrorKind::Format,
            sys::FWDPROP_ERROR_UNSUPPORTED => ErrorKind::Unsupported,
            sys::FWDPROP_ERROR_LIMIT => ErrorKind::Limit,
            _ => ErrorKind::Other,
        };
        // SAFETY: the text is never null, and lasts until this thread's next failure.
        Self { kind, message: unsafe { text::copy(sys::fp_last_error()) } }
    }

    #[cold]
    pub(crate) fn length(name: &str, length: usize, rows: usize, width: usize) -> Self {
        Self::argument(format!("{name} has {length} values, but needs {rows} row(s) of {width}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

#[inline]
pub(crate) fn check(status: sys::fp_status) -> Result<()> {
    match status {
        sys::FWDPROP_OK => Ok(()),
        _ => Err(Error::latest(status)),
    }
}

#[inline]
pub(crate) fn check_length(name: &str, length: usize, rows: usize, width: usize) -> Result<()> {
    if rows.checked_mul(width) == Some(length) {
        Ok(())
    } else {
        Err(Error::length(name, length, rows, width))
    }
}

/// Runs a C function that writes a new handle through its last argument.
pub(crate) fn create<T>(call: impl FnOnce(*mut *mut T) -> sys::fp_status) -> Result<*mut T> {
    let mut handle = std::ptr::null_mut();
    check(call(&mut handle))?;
    Ok(handle)
}
