//! Rows whose columns have types of their own.

use crate::error::{check, check_length, create};
use crate::network::{indices, zeros};
use crate::text::c_string;
use crate::{sys, Classification, Network, Result};
use std::ffi::{c_char, CString};
use std::marker::PhantomData;
use std::ptr;

mod sealed {
    pub trait Typed: Copy + Default + Sync {
        const TYPE: crate::sys::fp_type;
    }
}

/// What a [`Table`] reads in place: floats, integers of up to 64 bits, and `bool`.
pub trait Number: sealed::Typed {}
impl<T: sealed::Typed> Number for T {}

/// What the outputs for a [`Table`] can be: `f32` or `f64`.
pub trait Float: Number {}
impl Float for f32 {}
impl Float for f64 {}

macro_rules! numbers {
    ($($rust:ty: $c:ident),*) => {$(
        impl sealed::Typed for $rust {
            const TYPE: sys::fp_type = sys::$c;
        }
    )*};
}
numbers!(f32: FWDPROP_FLOAT32, f64: FWDPROP_FLOAT64, bool: FWDPROP_BOOL);
numbers!(i8: FWDPROP_INT8, i16: FWDPROP_INT16, i32: FWDPROP_INT32, i64: FWDPROP_INT64);
numbers!(u8: FWDPROP_UINT8, u16: FWDPROP_UINT16, u32: FWDPROP_UINT32, u64: FWDPROP_UINT64);

/// Columns of numbers and text, which are a network's input in the order in which they were added.
///
/// It borrows its numbers, so they must outlast it:
///
/// ```compile_fail,E0505
/// let numbers = vec![1.0];
/// let table = fwdprop::Table::new(1).unwrap().column(&numbers).unwrap();
/// drop(numbers);
/// ```
pub struct Table<'data> {
    raw: *mut sys::fp_table,
    rows: usize,
    texts: Vec<(Vec<Option<CString>>, Vec<*const c_char>)>,
    numbers: PhantomData<&'data [u8]>,
}

// SAFETY: an fp_table is tied to no thread, and all that it points to is immutable and Sync.
unsafe impl Send for Table<'_> {}
// SAFETY: any number of threads may run a table, and changing it takes ownership.
unsafe impl Sync for Table<'_> {}

impl<'data> Table<'data> {
    /// A table of `rows` rows and no columns yet.
    pub fn new(rows: usize) -> Result<Self> {
        // SAFETY: `out` is valid for a write.
        let raw = create(|out| unsafe { sys::fp_table_create(rows, out) })?;
        Ok(Self { raw, rows, texts: Vec::new(), numbers: PhantomData })
    }

    /// Appends a column of numbers. NaN is a missing one.
    pub fn column<T: Number>(self, cells: &'data [T]) -> Result<Self> {
        self.columns(cells, 1)
    }

    /// Appends the `width` columns of a row-major matrix.
    pub fn columns<T: Number>(self, cells: &'data [T], width: usize) -> Result<Self> {
        // SAFETY: the type is T's, and the cells stay borrowed.
        unsafe { self.append(T::TYPE, cells, width) }.map(|()| self)
    }

    /// Appends a copy of a column of text, given as `&str` or, if some is missing, `Option<&str>`.
    pub fn text<'cell>(
        mut self,
        cells: impl IntoIterator<Item = impl Into<Option<&'cell str>>>,
    ) -> Result<Self> {
        let copy = |cell: Option<&str>| cell.map(c_string).transpose();
        let owned: Vec<_> = cells.into_iter().map(Into::into).map(copy).collect::<Result<_>>()?;
        let address = |cell: &Option<CString>| cell.as_ref().map_or(ptr::null(), |c| c.as_ptr());
        let pointers: Vec<_> = owned.iter().map(address).collect();
        // SAFETY: the table keeps both vectors, whose contents stay in place when they move.
        unsafe { self.append(sys::FWDPROP_STRING, &pointers, 1)? };
        self.texts.push((owned, pointers));
        Ok(self)
    }

    /// # Safety
    /// The cells are of `cell_type`, and last as long as the table.
    unsafe fn append<T>(&self, cell_type: sys::fp_type, cells: &[T], width: usize) -> Result<()> {
        check_length("cells", cells.len(), self.rows, width)?;
        let size = std::mem::size_of::<T>() as isize;
        let (data, row_stride) = (cells.as_ptr().cast(), size.wrapping_mul(width as isize));
        check(sys::fp_table_add_columns(self.raw, cell_type, data, width, row_stride, size))
    }

    /// # Safety
    /// `workspace` is null, or is `net`'s and in no other use. `classes` is null, or has room.
    pub(crate) unsafe fn run<T: Float>(
        &self,
        net: &Network,
        workspace: *mut sys::fp_workspace,
        y: &mut [T],
        classes: *mut i64,
    ) -> Result<()> {
        check_length("y", y.len(), self.rows, net.output_width())?;
        let (net, y) = (net.as_raw(), y.as_mut_ptr().cast());
        check(sys::fp_table_forward(net, workspace, self.raw, 0, self.rows, T::TYPE, y, classes))
    }
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { sys::fp_table_free(self.raw) }
    }
}

impl Network {
    /// Runs the table's rows, and returns their outputs, row-major.
    pub fn forward_table<T: Float>(&self, table: &Table<'_>) -> Result<Vec<T>> {
        let mut y = zeros(table.rows, self.output_width())?;
        // SAFETY: both pointers are null.
        unsafe { table.run(self, ptr::null_mut(), &mut y, ptr::null_mut())? };
        Ok(y)
    }

    /// As [`classify`](Self::classify), for a table.
    pub fn classify_table(&self, table: &Table<'_>) -> Result<Classification> {
        let mut scores = zeros(table.rows, self.output_width())?;
        // SAFETY: `classes` holds the table's rows.
        unsafe {
            let mut classes = zeros(table.rows, sys::fp_network_prediction_width(self.as_raw()))?;
            table.run(self, ptr::null_mut(), &mut scores, classes.as_mut_ptr())?;
            Ok(Classification { scores, classes: indices(classes) })
        }
    }
}
