use std::process::Command;

use idgen::ffi::{self, idgen_t};
use idgen::{Claim, ErrorKind, Generator, Store};

use crate::memory::*;

/// Panics on the caller's thread, where `describe` runs.
struct Nameless;

impl Store for Nameless {
    fn claim(&self, claim: &Claim<'_>, _: std::time::Instant) -> idgen::Result<u64> {
        Ok(claim.floor)
    }

    fn describe(&self) -> String {
        panic!("injected")
    }
}

#[test]
fn a_panic_becomes_internal_and_leaves_the_generator_usable() {
    let store = Memory::default();
    let generator = store.generator("timeout=1h");
    generator.set_listener(|_| panic!("injected")).unwrap();
    store.state().panics = true;
    for _ in 0..10 {
        let error = generator.next("a").unwrap_err();
        assert!(error.kind() == ErrorKind::Internal && error.message().contains("injected"));
    }
    store.state().panics = false;
    wait_until(|| generator.next("a") == Ok(1));

    let mut handle = idgen_t::from(Generator::with_store(Box::new(Nameless), Default::default()).unwrap());
    let (mut json, mut id) = (std::ptr::null_mut(), 0);
    // SAFETY: every pointer is to a live local.
    let statuses =
        unsafe { [ffi::idgen_stats(&mut handle, &mut json), ffi::idgen_next(&mut handle, c"a".as_ptr(), &mut id)] };
    assert_eq!((statuses, json.is_null(), id), ([ffi::IDGEN_INTERNAL, ffi::IDGEN_OK], true, 1));

    assert!(std::thread::spawn(|| panic!("the host's own")).join().is_err());
}

#[test]
fn only_the_panics_of_the_host_are_printed() {
    let test = "panics::a_panic_becomes_internal_and_leaves_the_generator_usable";
    let output =
        Command::new(std::env::current_exe().unwrap()).args(["--exact", test, "--nocapture"]).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && printed.contains("the host's own") && !printed.contains("injected"),
        "{printed}"
    );
}
