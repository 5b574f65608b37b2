#!/usr/bin/env bash
# Runs Clippy on the code for Windows, which `make lint` does not see.
set -euo pipefail
source dist/platforms.sh
choose_platform windows-x86_64
PATH=$CROSS/rust/bin:$CROSS/venv/bin:$PATH RUSTC_BOOTSTRAP=1 cargo-zigbuild clippy --locked --target "$rust_target" \
  --target-dir "$CARGO_OUT/lint" -Zbuild-std=std,panic_unwind -- -D warnings
