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

if [[ -e $built/libidgen.dylib ]]; then
  link_name=libidgen.dylib soname=libidgen.${version%%.*}.dylib library=libidgen.$version.dylib
  system_libs=-lm
else
  link_name=libidgen.so soname=libidgen.so.${version%%.*} library=libidgen.so.$version
  # What Rust's standard library needs. Since glibc 2.34 all but libm are part of libc.
  system_libs='-lpthread -ldl -lrt -lutil -lm'
fi

declare -A values=(
  [PREFIX]=$prefix
  [LIBDIR]=${libdir/#"$prefix"\//\$\{prefix\}/}
  [INCLUDE_FROM_LIB]=$(realpath -m --relative-to="$destdir$libdir" -- "$destdir$prefix/include")
  [VERSION]=$version
  [MAJOR]=${version%%.*}
  [LIBRARY]=$library
  [SONAME]=${soname/%*.dylib/@rpath/$soname}
  [SYSTEM_LIBS]=$system_libs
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
install -D -m 755 "$built/$link_name" "$lib/$library"
ln -sf "$library" "$lib/$soname"
ln -sf "$soname" "$lib/$link_name"
install -m 644 "$built/libidgen.a" "$lib/"
install -D -m 644 -t "$destdir$prefix/include" include/idgen.h include/idgen.hpp
install -D -m 755 -t "$destdir$prefix/bin" "$built/idgen"
install_template idgen.pc "$lib/pkgconfig"
install_template idgenConfig.cmake "$lib/cmake/idgen"
install_template idgenConfigVersion.cmake "$lib/cmake/idgen"
echo "Installed idgen $version in $destdir$prefix"
