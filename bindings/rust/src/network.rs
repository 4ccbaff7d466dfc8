//! Loading, saving and running.

use crate::error::{check, check_length, create};
use crate::text::c_path;
use crate::{sys, Error, Options, Result};
use std::path::Path;
use std::sync::Arc;

/// An immutable network, which any number of threads may run at once. Clones share the weights.
///
/// Slices are row-major: `x` holds whole rows of [`input_width`](Self::input_width) values.
#[derive(Clone)]
pub struct Network {
    handle: Arc<Handle>,
    input_width: usize,
    output_width: usize,
}

/// The outputs and the classes of the same rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Classification {
    /// As from [`Network::forward`].
    pub scores: Vec<f32>,
    /// As from [`Network::predict`].
    pub classes: Vec<Option<usize>>,
}

struct Handle(*mut sys::fp_network);

// SAFETY: an fp_network is immutable, and is tied to no thread.
unsafe impl Send for Handle {}
// SAFETY: as for Send.
unsafe impl Sync for Handle {}

impl Network {
    /// # Safety
    /// On success, `make` writes a new network through its second argument.
    pub(crate) unsafe fn make(
        options: &Options,
        make: impl FnOnce(*const sys::fp_options, *mut *mut sys::fp_network) -> sys::fp_status,
    ) -> Result<Self> {
        let options = options.to_raw()?;
        create(|out| make(options.0, out)).map(|raw| Self::from_raw(raw))
    }

    /// # Safety
    /// `raw` is a live network that nothing else owns.
    pub(crate) unsafe fn from_raw(raw: *mut sys::fp_network) -> Self {
        Self {
            handle: Arc::new(Handle(raw)),
            input_width: sys::fp_network_input_width(raw),
            output_width: sys::fp_network_output_width(raw),
        }
    }

    /// Loads an ONNX, safetensors or JSON model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &Options::new())
    }

    /// The same, with options.
    pub fn load_with(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the path outlives the call.
        unsafe { Self::make(options, |raw, out| sys::fp_network_load(path.as_ptr(), raw, out)) }
    }

    /// Loads the content of a model file. ONNX with external data needs a path.
    pub fn from_bytes(bytes: &[u8], options: &Options) -> Result<Self> {
        // SAFETY: the pointer and length are those of one slice.
        unsafe {
            Self::make(options, |raw, out| {
                sys::fp_network_load_memory(bytes.as_ptr().cast(), bytes.len(), raw, out)
            })
        }
    }

    /// Writes standard ONNX. On failure, a file that was at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = c_path(path.as_ref())?;
        // SAFETY: the network is live, and the path outlives the call.
        check(unsafe { sys::fp_network_save(self.as_raw(), path.as_ptr()) })
    }

    /// The network as standard ONNX.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: on success the buffer holds `size` bytes, and is ours to free.
        unsafe {
            let buffer = create(|out| sys::fp_network_save_memory(self.as_raw(), out, &mut size))?;
            let bytes = std::slice::from_raw_parts(buffer.cast::<u8>(), size).to_vec();
            sys::fp_buffer_free(buffer);
            Ok(bytes)
        }
    }

    /// The number of columns in.
    #[inline]
    pub fn input_width(&self) -> usize {
        self.input_width
    }

    /// The number of columns out.
    #[inline]
    pub fn output_width(&self) -> usize {
        self.output_width
    }

    /// Runs the rows of `x`, and returns their outputs.
    pub fn forward(&self, x: &[f32]) -> Result<Vec<f32>> {
        let mut y = zeros(self.rows_in(x)?, self.output_width)?;
        self.forward_into(x, &mut y)?;
        Ok(y)
    }

    /// Runs the rows of `x` into `y`, which must hold just as many rows of outputs.
    #[inline]
    pub fn forward_into(&self, x: &[f32], y: &mut [f32]) -> Result<()> {
        let rows = self.rows_in_both(x, y)?;
        // SAFETY: both slices hold `rows` rows.
        check(unsafe { sys::fp_forward(self.as_raw(), x.as_ptr(), rows, y.as_mut_ptr()) })
    }

    /// Returns each row's class, which indexes [`labels`](Self::labels), or `None` where the
    /// output is NaN. A multilabel model gives a class for each column; a regressor is an error.
    pub fn predict(&self, x: &[f32]) -> Result<Vec<Option<usize>>> {
        let rows = self.rows_in(x)?;
        // SAFETY: `x` and `classes` each hold `rows` rows.
        unsafe {
            let mut classes = zeros(rows, sys::fp_network_prediction_width(self.as_raw()))?;
            check(sys::fp_predict(self.as_raw(), x.as_ptr(), rows, classes.as_mut_ptr()))?;
            Ok(indices(classes))
        }
    }

    /// [`forward`](Self::forward) and [`predict`](Self::predict) in one pass.
    pub fn classify(&self, x: &[f32]) -> Result<Classification> {
        let rows = self.rows_in(x)?;
        let mut scores = zeros(rows, self.output_width)?;
        // SAFETY: `x`, `scores` and `classes` each hold `rows` rows.
        unsafe {
            let mut classes = zeros(rows, sys::fp_network_prediction_width(self.as_raw()))?;
            check(sys::fp_classify(
                self.as_raw(),
                std::ptr::null_mut(),
                x.as_ptr(),
                self.input_width as isize,
                1,
                rows,
                scores.as_mut_ptr(),
                classes.as_mut_ptr(),
            ))?;
            Ok(Classification { scores, classes: indices(classes) })
        }
    }

    /// The handle, for the functions of [`sys`]. It lives as long as `self`.
    #[inline]
    pub fn as_raw(&self) -> *const sys::fp_network {
        self.handle.0
    }

    #[inline]
    pub(crate) fn rows_in(&self, x: &[f32]) -> Result<usize> {
        // A division would be a measurable part of a one-row call.
        if x.len() == self.input_width {
            return Ok(1);
        }
        let rows = x.len().div_ceil(self.input_width);
        check_length("x", x.len(), rows, self.input_width)?;
        Ok(rows)
    }

    #[inline]
    pub(crate) fn rows_in_both(&self, x: &[f32], y: &[f32]) -> Result<usize> {
        let rows = self.rows_in(x)?;
        check_length("y", y.len(), rows, self.output_width)?;
        Ok(rows)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner, and nothing borrows it any more.
        unsafe { sys::fp_network_free(self.0) }
    }
}

pub(crate) fn indices(classes: Vec<impl TryInto<usize>>) -> Vec<Option<usize>> {
    classes.into_iter().map(|class| class.try_into().ok()).collect()
}

pub(crate) fn zeros<T: Clone + Default>(rows: usize, width: usize) -> Result<Vec<T>> {
    match rows.checked_mul(width) {
        Some(count) => Ok(vec![T::default(); count]),
        None => Err(Error::argument(format!("{rows} rows of {width} overflow a size"))),
    }
}
