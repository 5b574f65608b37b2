#!/usr/bin/env bash
# Installs the library, its headers, its pkg-config and CMake files, and the command.
# `make install` runs it from the repository's root as: install.sh BUILD_DIR PREFIX LIBDIR DESTDIR
set -euo pipefail
umask 022

built=$1
destdir=$4
# A quoted ~ reaches here unexpanded, and a relative path would be useless in idgen.pc.
prefix=$(realpath -ms -- "${2/#\~\//$HOME/}")
libdir=$(realpath -ms -- "${3/#\~\//$HOME/}")
version=$(sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q}' Cargo.toml)

declare -A values=(
  [PREFIX]=$prefix
  [LIBDIR]=${libdir/#"$prefix"\//\$\{prefix\}/}
  [INCLUDE_FROM_LIB]=$(realpath -m --relative-to="$destdir$libdir" -- "$destdir$prefix/include")
  [VERSION]=$version
  [MAJOR]=${version%%.*}
  # What Rust's standard library needs. Since glibc 2.34 all but libm are part of libc.
  [SYSTEM_LIBS]='-lpthread -ldl -lrt -lutil -lm'
)

install_template() {
  local text key
  text=$(<"bindings/c/$1.in")
  for key in "${!values[@]}"; do
    text=${text//"@$key@"/"${values[$key]}"}
  done
  mkdir -p "$2"
  printf '%s\n' "$text" >"$2/$1"
}

lib=$destdir$libdir
install -D -m 755 "$built/libidgen.so" "$lib/libidgen.so.$version"
ln -sf "libidgen.so.$version" "$lib/libidgen.so.${values[MAJOR]}"
ln -sf "libidgen.so.${values[MAJOR]}" "$lib/libidgen.so"
install -m 644 "$built/libidgen.a" "$lib/"
install -D -m 644 -t "$destdir$prefix/include" include/idgen.h include/idgen.hpp
install -D -m 755 -t "$destdir$prefix/bin" "$built/idgen"
install_template idgen.pc "$lib/pkgconfig"
install_template idgenConfig.cmake "$lib/cmake/idgen"
install_template idgenConfigVersion.cmake "$lib/cmake/idgen"
echo "Installed idgen $version in $destdir$prefix"
