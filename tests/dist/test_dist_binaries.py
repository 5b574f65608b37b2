"""What each binary's own headers say. For macOS, this is all that is checked."""

import hashlib
import re
import struct

import pytest

from .packages import ARM, LINUX, LLVM_TOOLS, MAC, MUSL, X86, expected_exports, run, symbols

LIBRARIES = ["library", "sqlite", "mysql", "jni", "wheel"]
ROLES = ["command", "extension", *LIBRARIES]
GLIBC = {"libc.so.6", "libm.so.6", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libutil.so.1"}
NEEDS = {
    X86: GLIBC | {"ld-linux-x86-64.so.2"},
    ARM: GLIBC | {"ld-linux-aarch64.so.1"},
}
NEEDS[MUSL] = {"libc.so", "libc.musl-x86_64.so.1"}


@pytest.mark.parametrize("role", ["extension", *LIBRARIES])
@pytest.mark.parametrize("platform", [*LINUX, MAC])
def test_a_library_exports_its_interface_and_nothing_else(platform, role, binaries):
    exports = symbols(binaries[platform][role], "--defined-only", "--extern-only" if platform == MAC else "--dynamic")
    names = {name.removeprefix("_").removeprefix("Java_io_idgen_Native_") for name in exports}
    # musl's start files add the last two.
    assert names - {"init", "fini"} == expected_exports(role)


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("platform", LINUX)
def test_a_linux_binary_is_stripped_and_needs_only_its_libc(platform, role, binaries):
    headers = run("readelf", "--wide", "--headers", "--dynamic", "--version-info", binaries[platform][role])
    assert ("AArch64" if platform == ARM else "X86-64") in headers
    assert set(re.findall(r"Shared library: \[(.*)\]", headers)) <= NEEDS[platform]
    assert all(int(minor) <= 17 for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
    assert not re.search(r"\.symtab|\.debug_|RPATH|RUNPATH|TEXTREL|STATIC_TLS", headers)
    assert re.search(r"GNU_STACK .* RW ", headers)
    assert ("NODELETE" in headers) == (role in LIBRARIES)
    if platform == ARM:  # RHEL 8 has pages of 64 KiB there.
        assert set(re.findall(r"^ +LOAD .* (\w+)$", headers, re.MULTILINE)) == {"0x10000"}


@pytest.mark.parametrize("role", ROLES)
def test_a_mac_binary_is_for_macos_11_and_needs_only_libsystem(role, binaries):
    binary = binaries[MAC][role]
    headers = run(LLVM_TOOLS / "llvm-objdump", "--macho", "--private-headers", binary)
    file_type = {"command": "EXECUTE", "extension": "BUNDLE"}.get(role, "DYLIB")
    assert re.search(rf"MH_MAGIC_64 +ARM64 +ALL +0x00 +{file_type} ", headers)
    assert re.search(r"platform macos\n +sdk \S+\n +minos 11\.0\n", headers)
    assert re.findall(r"LC_LOAD\w*_DYLIB\n.*\n +name (\S+)", headers) == ["/usr/lib/libSystem.B.dylib"]
    assert "nlocalsym 0\n" in headers and "LC_RPATH" not in headers
    if role in LIBRARIES:
        name = {"jni": "libidgen_jni.dylib", "sqlite": "idgen_sqlite.so", "mysql": "idgen_mysql.so"}
        assert re.findall(r"LC_ID_DYLIB\n.*\n +name (\S+)", headers) == ["@rpath/" + name.get(role, "libidgen.1.dylib")]
        assert "MH_HAS_TLV_DESCRIPTORS" in headers  # This is what keeps dyld from unloading it.


@pytest.mark.parametrize("role", ROLES)
def test_a_mac_binary_leaves_only_its_hosts_symbols_to_be_looked_up(role, binaries):
    listing = run(LLVM_TOOLS / "llvm-nm", "-m", "--undefined-only", binaries[MAC][role]).splitlines()
    hosts = {"extension": r" _+Py", "mysql": r"weak external __Z\d+mysql_| _my_message_sql "}.get(role, "^$")
    assert listing
    assert [line for line in listing if "(from libSystem)" not in line and not re.search(hosts, line)] == []


@pytest.mark.parametrize("role", ROLES)
def test_a_mac_binarys_signature_matches_every_page(role, binaries):
    """Apple silicon kills a process that maps a page whose hash is wrong, as careless stripping would leave it."""
    binary = binaries[MAC][role]
    headers = run(LLVM_TOOLS / "llvm-objdump", "--macho", "--private-headers", binary)
    start = int(re.search(r"LC_CODE_SIGNATURE\n.*\n +dataoff (\d+)", headers)[1])
    data = binary.read_bytes()
    magic, _, _, _, offset = struct.unpack_from(">5I", data, start)
    directory = data[start + offset :]
    directory_magic, _, _, flags, hashes, _, _, pages, signed, _, _, _, page_bits = struct.unpack_from(
        ">9I4B", directory
    )
    ad_hoc, page = 2, 1 << page_bits
    assert (magic, directory_magic, flags & ad_hoc, signed) == (0xFADE0CC0, 0xFADE0C02, ad_hoc, start)
    actual = b"".join(hashlib.sha256(data[at : min(at + page, start)]).digest() for at in range(0, start, page))
    assert directory[hashes : hashes + 32 * pages] == actual
