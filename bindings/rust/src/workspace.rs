//! Real-time calls.

use crate::error::{check, create};
use crate::{sys, Float, Network, Result, Table};

/// The working memory for calls that stay on their thread and, unless the engine was set to
/// [`Blas`](crate::Engine::Blas), make no allocation, lock or system call.
///
/// It shares its network's weights and keeps them alive, so it borrows nothing.
pub struct Workspace {
    raw: *mut sys::fp_workspace,
    network: Network,
}

// SAFETY: an fp_workspace may move between threads.
unsafe impl Send for Workspace {}
// SAFETY: only `&mut self` reaches the fp_workspace.
unsafe impl Sync for Workspace {}

impl Network {
    /// Allocates all that real-time calls need.
    pub fn workspace(&self) -> Result<Workspace> {
        // SAFETY: the network is live.
        let raw = create(|out| unsafe { sys::fp_workspace_create(self.as_raw(), out) })?;
        Ok(Workspace { raw, network: self.clone() })
    }
}

impl Workspace {
    /// As [`Network::forward_into`].
    #[inline]
    pub fn forward_into(&mut self, x: &[f32], y: &mut [f32]) -> Result<()> {
        let rows = self.network.rows_in_both(x, y)?;
        let net = self.network.as_raw();
        // SAFETY: the workspace is this network's and ours alone; both slices hold `rows` rows.
        check(unsafe {
            sys::fp_forward_with_workspace(net, self.raw, x.as_ptr(), rows, y.as_mut_ptr())
        })
    }

    /// As [`Network::forward_table`], into `y`. A row whose category the model refuses gets NaN.
    pub fn forward_table_into<T: Float>(&mut self, table: &Table<'_>, y: &mut [T]) -> Result<()> {
        // SAFETY: the workspace is this network's and ours alone.
        unsafe { table.run(&self.network, self.raw, y, std::ptr::null_mut()) }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { sys::fp_workspace_free(self.raw) }
    }
}
