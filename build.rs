//! Generates the C header and gives the shared library the name that programs load it by.

use std::env;
use std::path::PathBuf;

fn main() {
    for input in ["src/ffi", "cbindgen.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // The library must never be unloaded: that would crash the host if one of its threads still runs.
    let (built_name, loaded_name, naming_flag) =
        if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
            // There is no flag for that here, but dyld keeps every library that has thread-local variables.
            ("libidgen.dylib", "libidgen.1.dylib", "-install_name,@rpath/")
        } else {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
            ("libidgen.so", "libidgen.so.1", "-soname,")
        };
    println!("cargo::rustc-cdylib-link-arg=-Wl,{naming_flag}{loaded_name}");

    // A build leaves the source tree alone: `make header` copies this one over the committed one.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let header = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let header = header.expect("src/ffi can be turned into a header");
    header.write_to_file(out.join("idgen.h"));

    // Programs look for that name as they start, and Cargo makes no such file.
    if let Some(profile) = out.ancestors().nth(3) {
        let _ = std::os::unix::fs::symlink(built_name, profile.join(loaded_name));
        let _ = std::fs::copy(out.join("idgen.h"), profile.join("idgen.h"));
    }
}
