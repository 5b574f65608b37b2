#!/usr/bin/env bash
# Compiles the Rust crate, once for each platform.
set -euo pipefail
source dist/platforms.sh
export PATH=$CROSS/rust/bin:$CROSS/venv/bin:$PATH
# Flags meant for this machine, such as target-cpu=native, must not reach other people's.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CFLAGS

export DIST_PLATFORM=macos-aarch64 CARGO_TARGET_AARCH64_APPLE_DARWIN_LINKER=$PWD/dist/cc

# Panic messages and asserts name their source files, which must not show the builder's folders. The last match counts.
cargo fetch --quiet --locked
renames=("$PWD=idgen" "$CARGO_OUT=target" "$CROSS/rust/lib/rustlib/src/rust=rust")
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do renames+=("$registry=crates"); done
export CFLAGS="${renames[*]/#/-ffile-prefix-map=}"
rustflags=$(printf "'--remap-path-prefix=%s'," "${renames[@]}")

build() {
  cargo zigbuild --release --locked --features serve --config "target.'cfg(all())'.rustflags=[$rustflags]" "$@"
}

prebuilt=() from_source=()
for name in "${PLATFORMS[@]}"; do
  choose_platform "$name"
  if [[ $cargo_dir == "$FROM_SOURCE" ]]; then
    from_source+=(--target "$rust_target")
  else
    prebuilt+=(--target "${rust_target/%linux-gnu/linux-gnu.2.17}")
  fi
done

build_from_source() {
  local how=(--target-dir "$FROM_SOURCE" -Zbuild-std=std,panic_unwind)
  export RUSTC_BOOTSTRAP=1
  if [[ ${from_source[*]} == *windows* ]]; then
    # tests/dist runs this suite under Wine. It comes first, since a test's dependencies add features to the library.
    choose_platform windows-x86_64
    rm -f "$built"/deps/conformance-*
    build "${how[@]}" --target "$rust_target" --test conformance
    cp "$built"/deps/conformance-*.exe "$CROSS/conformance.exe"
  fi
  ((${#from_source[@]} == 0)) || build "${how[@]}" "${from_source[@]}"
}

build_from_source &
trap wait EXIT
((${#prebuilt[@]} == 0)) || build --target-dir "$CARGO_OUT" "${prebuilt[@]}"
wait $!
