//! Generates the C header and gives the shared library the name that programs load it by.

use std::env;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};

fn main() {
    for input in ["src/ffi", "cbindgen.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    // A build leaves the source tree alone: `make header` copies this one over the committed one.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let config = cbindgen::Config::from_file("cbindgen.toml").expect("cbindgen.toml is valid");
    let header = cbindgen::Builder::new().with_config(config).with_src("src/ffi/mod.rs").generate();
    let header = header.expect("src/ffi can be turned into a header");
    header.write_to_file(out.join("idgen.h"));

    let profile = out.ancestors().nth(3).expect("OUT_DIR is inside the profile's folder");
    let _ = std::fs::copy(out.join("idgen.h"), profile.join("idgen.h"));

    // The library must never be unloaded: that would crash the host if one of its threads still runs.
    match env::var("CARGO_CFG_TARGET_OS").expect("cargo names the target's system").as_str() {
        // A DLL is loaded by its file's name, and this one pins itself.
        "windows" => {}
        // There is no flag for that here, but dyld keeps every library that has thread-local variables.
        "macos" => name_library(&profile.join("libidgen.dylib"), "libidgen.1.dylib", "-install_name,@rpath/"),
        _ => {
            println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
            name_library(&profile.join("libidgen.so"), "libidgen.so.1", "-soname,");
        }
    }
}

fn name_library(built: &Path, loaded_name: &str, naming_flag: &str) {
    println!("cargo::rustc-cdylib-link-arg=-Wl,{naming_flag}{loaded_name}");
    // Programs look for that name as they start, and Cargo makes no such file.
    let _ = symlink(built.file_name().unwrap_or_default(), built.with_file_name(loaded_name));
}
