#!/usr/bin/env bash
# Compiles the Rust crate, once for each platform.
set -euo pipefail
source dist/platforms.sh
export PATH=$CROSS/rust/bin:$CROSS/venv/bin:$PATH
# Flags meant for this machine, such as target-cpu=native, must not reach other people's.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CFLAGS

# conda-forge has no standard library for musl, so it is built from source.
choose_platform linux-x86_64-musl
RUSTC_BOOTSTRAP=1 cargo zigbuild --release --locked --target-dir "$cargo_dir" \
  --target "$rust_target" -Zbuild-std=std,panic_unwind &
musl=$!
trap wait EXIT

DIST_PLATFORM=macos-aarch64 CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=$PWD/dist/cc \
  cargo zigbuild --release --locked --target-dir "$CARGO_OUT" \
  --target x86_64-unknown-linux-gnu.2.17 --target aarch64-unknown-linux-gnu.2.17 --target aarch64-apple-darwin
wait $musl
