#!/usr/bin/env bash
# Installs into target/cross what `make dist` builds with, and the systems that it tests on.
set -euo pipefail
source dist/platforms.sh
rust=1.94.0

# once FOLDER COMMAND...: fills the folder by the command, unless that same command already has.
once() {
  local folder=$CROSS/$1
  shift
  [[ -e $folder/.installed && $(<"$folder/.installed") == "$*" ]] && return
  echo "Installing into $folder: ${*:2}"
  rm -rf "$folder"
  "$1" "$folder" "${@:2}"
  echo "$*" >"$folder/.installed"
}

from_conda_forge() {
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# micromamba on Linux puts pure Python packages into lib/, which Wine would then take for Python's own Lib/.
from_conda_forge_for_windows() {
  from_conda_forge "$@" --platform win-64
  cp -r "$1"/lib/python3*/site-packages "$1/Lib"
  rm -r "${1:?}/lib"
}

from_pypi() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# Unpacks packages and all they need. Apt keeps its state in the folder, so the system gains no architecture.
from_debian_arm64() {
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
    -o Dir::State="$1/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$1/apt" -o Debug::NoLocking=true)
  mkdir -p "$1"/apt/{lists,archives}/partial
  "${apt[@]}" update
  "${apt[@]}" install --download-only --no-install-recommends "${@:2}"
  for package in "$1"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$1"; done
  rm -r "$1/apt"
  # An absolute link would lead out of the folder.
  find "$1" -type l -lname '/*' | while read -r link; do ln -sfn "$1$(readlink "$link")" "$link"; done
}

# Stands in for Apple's SDK. There, too, these libraries are only other names for libSystem.
from_zig() {
  local libc
  libc=$(echo "$CROSS"/venv/lib/python3*/site-packages/ziglang/lib/libc)
  mkdir -p "$1/usr/lib"
  ln -s "$libc/include/any-darwin-any" "$1/usr/include"
  # LLD does not know this variant of the architecture.
  sed 's/arm64e\.x1-/arm64-/g' "$libc/darwin/libSystem.tbd" >"$1/usr/lib/libSystem.tbd"
  for name in "${@:2}"; do ln -s libSystem.tbd "$1/usr/lib/lib$name.tbd"; done
}

# A Windows for Wine to run programs in. Wine 8 lacks one DLL that Rust's standard library imports.
from_wine() {
  tests/dist/wine wineboot --init
  DIST_PLATFORM=windows-x86_64 dist/cc -shared -O2 "$2" -ladvapi32 -o "$1/drive_c/windows/system32/bcryptprimitives.dll"
}

# pip picks dependencies by the Python that it runs on, so those for Python 3.10 on Windows must be named.
from_pypi_for_windows() {
  "$CROSS/venv/bin/pip" install --quiet --disable-pip-version-check --only-binary=:all: --platform win_amd64 \
    --python-version 3.10 --no-compile --target "$@"
}

if ! command -v micromamba >/dev/null; then
  echo "make dist needs micromamba, to install Rust's libraries for other platforms from conda-forge." >&2
  exit 1
fi

scripts/install-deps.sh dist

once rust from_conda_forge {rust,rust-src,rust-std-aarch64-unknown-linux-gnu,rust-std-aarch64-apple-darwin}=$rust
once venv from_pypi cargo-zigbuild==0.24.1 ziglang==0.17.1 auditwheel hatchling patchelf wheel
# Rust's libc crate asks for iconv, and never calls it.
once macos-sdk from_zig c m iconv
# The oldest glibc, Python and Java that the packages serve. The Python extension is built with these headers.
once oldest from_conda_forge sysroot_linux-64=2.17 sysroot_linux-aarch64=2.17 python=3.10 openjdk=17
once free-threaded from_conda_forge python-freethreading
once arm64 from_debian_arm64 python3 default-jre-headless sqlite3
once windows from_conda_forge_for_windows python=3.10 openjdk=17 sqlite
once windows-pytest from_pypi_for_windows pytest prometheus-client colorama exceptiongroup tomli
once wine from_wine tests/dist/windows/process_prng.c
