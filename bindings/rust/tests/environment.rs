//! C's getenv can crash beside `env::set_var`, but too rarely for a test to wait for. So this
//! program replaces getenv, and counts the calls.

use fwdprop::{Builder, Dense, Engine, Network, Options, Result};
use std::env;
use std::ffi::c_char;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[no_mangle]
extern "C" fn getenv(_name: *const c_char) -> *const c_char {
    CALLS.fetch_add(1, Relaxed);
    std::ptr::null()
}

#[test]
fn the_environment_is_read_without_getenv() -> Result<()> {
    env::remove_var("FWDPROP_THREADS");
    env::set_var("FWDPROP_ENGINE", "blas");
    env::set_var("OMP_NUM_THREADS", "1");
    let calls = CALLS.load(Relaxed);

    let mut builder = Builder::new(1)?;
    let built = builder.dense(Dense::new(1, 2, &[1.0, 2.0]))?.build()?;
    let copied = Network::from_bytes(&built.to_bytes()?, &Options::new())?;
    let loaded = Network::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/argmin.onnx"))?;
    for net in [built, copied, loaded] {
        assert_eq!(net.plan(1 << 24), (Engine::Blas, 1));
        net.forward(&[0.0; 3000])?;
    }
    assert!(Network::load("absent.onnx").is_err());

    env::set_var("FWDPROP_ISA", "abacus");
    assert!(builder.build().unwrap_err().to_string().starts_with("FWDPROP_ISA"));
    assert_eq!(builder.build_with(&Options::new().isa("portable"))?.isa(), "portable");
    assert_eq!(CALLS.load(Relaxed), calls);
    Ok(())
}
