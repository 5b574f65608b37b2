//! Generates the C header and gives the shared library its SONAME.

use std::env;
use std::path::PathBuf;

const SONAME: &str = "libidgen.so.1";

fn main() {
    for input in ["src/ffi", "cbindgen.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
    // Unloading the code of a thread that is still running would crash the host.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");

    // A build leaves the source tree alone: `make header` copies this one over the committed one.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let header = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let header = header.expect("src/ffi can be turned into a header");
    header.write_to_file(out.join("idgen.h"));

    // Programs look for the SONAME as they start, and Cargo makes no such file.
    if let Some(profile) = out.ancestors().nth(3) {
        let _ = std::os::unix::fs::symlink("libidgen.so", profile.join(SONAME));
        let _ = std::fs::copy(out.join("idgen.h"), profile.join("idgen.h"));
    }
}
