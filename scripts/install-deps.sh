#!/usr/bin/env bash
# Installs what is missing for a goal: "build" (the library and a C program), "test" (`make test`),
# "sql" (the SQL plugins), "dist" (`make dist`), "bench" (`make bench-serve`),
# "proxies" (`make test-proxies`) or "exfat" (`make test-exfat`).
set -euo pipefail
export PATH="$PATH:/usr/sbin:$HOME/.cargo/bin"

# goal | a command that succeeds if it is there | the Debian package that brings it
NEEDS='
build|command -v cc|build-essential
test|command -v c++|build-essential
test|command -v redis-server|redis-server
test|command -v mariadbd && command -v mariadb && command -v mariadb-install-db|mariadb-server
test|test -e /usr/share/java/zookeeper.jar|libzookeeper-java
test|command -v javac|default-jdk-headless
test|command -v mvn|maven
test|command -v go && command -v gofmt|golang-go
test|command -v node|nodejs
test|command -v npm|npm
test|command -v cmake|cmake
test|command -v pkg-config|pkg-config
test|command -v valgrind|valgrind
test|command -v faketime|faketime
test|command -v openssl|openssl
test|command -v git|git
test|command -v curl|curl
bench|command -v wrk|wrk
bench|command -v nginx|nginx-light
test|if ((EUID)); then command -v newuidmap; fi|uidmap
test|command -v sqlite3|sqlite3
sql|cc -E -include sqlite3ext.h -x c /dev/null|libsqlite3-dev
sql|command -v mariadb_config|libmariadb-dev
exfat|command -v mount.exfat-fuse|exfat-fuse
exfat|command -v mkfs.exfat|exfatprogs
dist|command -v qemu-aarch64-static|qemu-user-static
dist|test -e /lib/ld-musl-x86_64.so.1|musl
dist|command -v wine|wine
dist|test -e /usr/lib/wine/wine64|wine64
proxies|command -v nutcracker|nutcracker
test|python3 -c "import ensurepip"|python3-venv
test|test -e "$(python3 -c "import sysconfig as s; print(s.get_config_h_filename())")"|python3-dev
'

goal=${1:-test}
missing=()
while IFS='|' read -r needed_for probe package; do
  if [[ $needed_for == build || $needed_for == "$goal" ]] && ! eval "$probe" >/dev/null 2>&1; then
    missing+=("$package")
  fi
done <<<"$NEEDS"

if ((${#missing[@]})); then
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing: ${missing[*]}"
  if ! { command -v apt-get >/dev/null && "${as_root[@]}" apt-get update -q &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${missing[@]}"; }; then
    echo "Could not install them. Install these (Debian's names) and run again: ${missing[*]}" >&2
    exit 1
  fi
fi

if ! command -v cargo >/dev/null; then
  echo "Rust 1.89 or later is missing. Install it with rustup, or as conda-forge's package 'rust'." >&2
  exit 1
fi
if [[ $goal == test ]] && ! { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1; then
  echo "Installing: clippy rustfmt"
  rustup component add clippy rustfmt ||
    { command -v micromamba >/dev/null && micromamba create -qy -p target/rust -c conda-forge rust; } || {
    echo "Could not install clippy and rustfmt. conda-forge's package 'rust' has both." >&2
    exit 1
  }
fi
