//! Rust's part in bench/interfaces: the functions of bench/interfaces/loop.h.

use fwdprop::Network;
use std::ffi::{c_char, CStr};
use std::hint::black_box;
use std::slice;

#[no_mangle]
unsafe extern "C" fn loop_open(path: *const c_char) -> Box<Network> {
    Box::new(Network::load(CStr::from_ptr(path).to_str().unwrap()).unwrap())
}

#[no_mangle]
unsafe extern "C" fn loop_run(
    net: &Network,
    x: *const f32,
    rows: usize,
    y: *mut f32,
    calls: usize,
) {
    let x = slice::from_raw_parts(x, rows * net.input_width());
    let y = slice::from_raw_parts_mut(y, rows * net.output_width());
    for _ in 0..calls {
        // The length checks must stay inside the loop.
        black_box(net).forward_into(x, y).unwrap();
    }
}
