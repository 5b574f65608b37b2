#!/usr/bin/env bash
# Makes the archives, the wheels and the jars in target/dist from what compile.sh has built.
set -euo pipefail
source dist/platforms.sh
umask 022

work=$CROSS/work
python=$CROSS/venv/bin/python
licences=(LICENSE-APACHE LICENSE-MIT "$work/LICENSE-THIRD-PARTY")
java_out=${work#"$PWD"/}/java
cflags=(-O2 -Wall -Wextra -Werror)

# Only these headers are copied, since /usr/include would bring this machine's libc along.
gather_headers() {
  mkdir -p "$work/include"
  cp /usr/include/sqlite3{,ext}.h "$work/include"
  cp -r /usr/include/mariadb "$CROSS/oldest/include/python3.10" "$work/include"
  # Every platform is 64-bit and little-endian, so one pyconfig.h serves them all, but for this header.
  sed -i /HAVE_CRYPT_H/d "$work/include/python3.10/pyconfig.h"
}

# The checkout's own rules, with another compiler and the library that is already built.
cross_make() {
  make --silent --assume-old=lib --assume-old=sql-deps CC=dist/cc CFLAGS_STRICT="${cflags[*]}" \
    SYSTEM="$system" RELEASE="$built" "$@"
}

strip_symbols() {
  local how=(--strip-all)
  # As Apple's `strip -S -x` does, this leaves the names of exports and imports. It also renews the signature.
  [[ $system == macos ]] && how=(--strip-debug --discard-all)
  "$LLVM_TOOLS/llvm-strip" "${how[@]}" "$@"
}

make_archive() {
  local name=idgen-$VERSION-$platform
  local tree=$work/$name sql=$work/$platform/sql
  bindings/c/install.sh "$built" "$tree" "$tree/lib" "" >/dev/null
  # shellcheck disable=SC2016
  sed -i 's|^prefix=.*|prefix=${pcfiledir}/../..|' "$tree/lib/pkgconfig/idgen.pc"

  cross_make sql SQL_OUT="$sql" SQL_CFLAGS_sqlite="-isystem $work/include" \
    SQL_CFLAGS_mysql="-isystem $work/include/mariadb"
  # SQLite adds the system's extension to a plugin's name. MySQL's plugins end in .so everywhere.
  install -D "$sql/idgen_sqlite.so" "$tree/lib/idgen_sqlite.$extension"
  install -D -t "$tree/lib/mysql/plugin" "$sql/idgen_mysql.so"
  install -m 644 -t "$tree" "${licences[@]}"

  strip_symbols "$tree/bin/idgen" "$(realpath "$tree/lib/libidgen.$extension")" \
    "$tree/lib/idgen_sqlite.$extension" "$tree/lib/mysql/plugin/idgen_mysql.so"
  "$LLVM_TOOLS/llvm-strip" --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd "$tree/lib/libidgen.a"
  tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner -C "$work" -f "$OUT/$name.tar.gz" "$name"
}

make_zip() {
  local name=idgen-$VERSION-$platform
  local tree=$work/$name sql=$work/$platform/sql
  cross_make "$sql/idgen_sqlite.so" SQL_OUT="$sql" SQL_CFLAGS_sqlite="-isystem $work/include"
  install -D -t "$tree/bin" "$built/idgen.exe"
  install -D "$sql/idgen_sqlite.so" "$tree/lib/idgen_sqlite.dll"
  cross_make "$work/$platform/idgen.dll"
  install -t "$tree/bin" "$work/$platform/idgen.dll"
  # Microsoft's linker and MinGW's both read this import library.
  install -m 644 -t "$tree/lib" "$work/$platform/idgen.lib"
  install -D -m 644 -t "$tree/include" include/idgen.h include/idgen.hpp
  install -m 644 -t "$tree" "${licences[@]}"
  strip_symbols "$tree"/bin/* "$tree/lib/idgen_sqlite.dll"
  "$python" -m zipfile --create "$OUT/$name.zip" "$tree"
}

# pack_wheel LIBRARY [EXTENSION]
pack_wheel() {
  local folder
  folder=$(mktemp -d -p "$work")
  (
    cd bindings/python
    IDGEN_WHEEL_LIBRARY=$1 IDGEN_WHEEL_EXTENSION=${2:-} IDGEN_WHEEL_PLATFORM=$wheel_tag \
      HATCH_QUIET=1 "$python" -m hatchling build --target wheel --directory "$folder" >/dev/null
  )
  # Hatchling takes licences only from the package's own folder.
  "$python" -m wheel unpack --dest "$folder" "$folder"/*.whl >/dev/null
  install -D -m 644 -t "$folder/idgen-$VERSION/idgen-$VERSION.dist-info/licenses" "$work/LICENSE-THIRD-PARTY"
  "$python" -m wheel pack --dest-dir "$OUT" "$folder/idgen-$VERSION" >/dev/null
}

make_wheels() {
  local folder=$work/$platform headers=$work/include/python3.10 library=lib/libidgen.$extension link
  case $system in
    linux) link=(-shared -fno-plt) ;;
    macos) link=(-bundle -undefined dynamic_lookup) ;;
    windows) link=(-shared "$CROSS/windows/libs/python3.lib") headers=$CROSS/windows/include library=bin/idgen.dll ;;
  esac
  dist/cc -std=c11 "${cflags[@]}" -fPIC -isystem "$headers" \
    bindings/python/native/draw.c "${link[@]}" -o "$folder/extension"
  strip_symbols "$folder/extension"
  cp "$work/idgen-$VERSION-$platform/$library" "$folder/library"
  if [[ $platform == *-musl ]]; then
    # musl answers to both names, but auditwheel knows only Alpine's.
    for part in library extension; do
      "$CROSS/venv/bin/patchelf" --replace-needed libc.so libc.musl-x86_64.so.1 "$folder/$part"
    done
  fi
  pack_wheel "$folder/library" "$folder/extension"
  # pip takes this one only for a Python that cannot load the extension, such as a free-threaded one.
  pack_wheel "$folder/library"
}

make_jni_library() {
  local library=$work/$platform/libidgen_jni.$extension
  local jdk=$CROSS/oldest/lib/jvm
  [[ $system == windows ]] && jdk=$CROSS/windows/Library/lib/jvm
  cross_make java-native JAVA_OUT="$java_out" JNI_JDK="$jdk" JNI_LIBRARY="$library"
  strip_symbols "$library"
  install -D -t "$work/jar/io/idgen/$platform" "$library"
}

rm -rf "$work" "$OUT"
mkdir -p "$work" "$OUT"
gather_headers
PATH=$CROSS/rust/bin:$PATH "$python" dist/licences.py "$CROSS/rust" "$ZIG_HOME" >"$work/LICENSE-THIRD-PARTY"
# The classes and the JNI header, with no native library yet.
mvn --batch-mode --quiet -f bindings/java package -Didgen.output="$java_out" -Dexec.skip -Dmaven.test.skip

for name in "${PLATFORMS[@]}"; do
  choose_platform "$name"
  export DIST_PLATFORM=$platform
  echo "Packaging $platform"
  if [[ $system == windows ]]; then make_zip; else make_archive; fi
  make_wheels
  make_jni_library
done

install -D -m 644 -t "$work/jar/META-INF/licenses/idgen" "${licences[@]}"
jar --update --file "$java_out/idgen-$VERSION.jar" -C "$work/jar" .
cp "$java_out/idgen-$VERSION.jar" "$OUT"

make --silent --assume-old=java spring JAVA_JAR="$OUT/idgen-$VERSION.jar"
cp "target/spring/idgen-spring-boot-starter-$VERSION.jar" "$OUT"

cd "$OUT"
stat --format='%s %n' -- * | awk '{ printf "%6.1f MB  %s\n", $1 / 1e6, $2 }'
sha256sum -- * >"$work/SHA256SUMS"
mv "$work/SHA256SUMS" .
