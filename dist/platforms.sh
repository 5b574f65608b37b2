# What the scripts of `make dist` share. They run from the repository's root.
# shellcheck shell=bash disable=SC2034

read -ra PLATFORMS <<<"${DIST_PLATFORMS:-linux-x86_64 linux-aarch64 linux-x86_64-musl macos-aarch64 windows-x86_64}"
VERSION=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' Cargo.toml)
CROSS=$PWD/target/cross
OUT=$PWD/target/dist
CARGO_OUT=${DIST_CARGO_DIR:-$CROSS/cargo}
# For the platforms whose standard library conda-forge lacks, so that it is built from source. In one folder, those
# builds and the others would each make the build scripts stale.
FROM_SOURCE=$CARGO_OUT/from-source
ZIG_HOME=$(echo "$CROSS"/venv/lib/python3*/site-packages/ziglang)
LLVM_TOOLS=$CROSS/rust/lib/rustlib/x86_64-unknown-linux-gnu/bin
export MACOSX_DEPLOYMENT_TARGET=11.0

# Sets the variables that describe a platform.
choose_platform() {
  platform=$1 system=${1%%-*} extension=so cargo_dir=$CARGO_OUT
  case $platform in
    linux-x86_64)
      rust_target=x86_64-unknown-linux-gnu zig_target=x86_64-linux-gnu.2.17
      wheel_tag=manylinux2014_x86_64
      ;;
    linux-aarch64)
      rust_target=aarch64-unknown-linux-gnu zig_target=aarch64-linux-gnu.2.17
      wheel_tag=manylinux2014_aarch64
      ;;
    linux-x86_64-musl)
      rust_target=x86_64-unknown-linux-musl zig_target=x86_64-linux-musl
      wheel_tag=musllinux_1_2_x86_64
      cargo_dir=$FROM_SOURCE
      ;;
    macos-aarch64)
      rust_target=aarch64-apple-darwin extension=dylib
      wheel_tag=macosx_${MACOSX_DEPLOYMENT_TARGET/./_}_arm64
      ;;
    windows-x86_64)
      rust_target=x86_64-pc-windows-gnullvm zig_target=x86_64-windows-gnu extension=dll
      wheel_tag=win_amd64
      cargo_dir=$FROM_SOURCE
      ;;
    *)
      echo "make dist knows no platform $platform." >&2
      exit 1
      ;;
  esac
  built=$cargo_dir/$rust_target/release
}
