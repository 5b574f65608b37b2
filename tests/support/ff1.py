"""FF1, written from NIST SP 800-38G (algorithm 7) and sharing no code with the library. AES is OpenSSL's."""

import subprocess


def cbc_mac(key, message):
    command = ["openssl", "enc", f"-aes-{8 * len(key)}-cbc", "-K", key.hex(), "-iv", "00" * 16, "-nopad"]
    return subprocess.check_output(command, input=message)[-16:]


def encrypt(key, tweak, radix, length, number):
    """Encrypts `number` as `length` numerals, the highest first."""
    u, v = length // 2, length - length // 2
    left, right = divmod(number, radix**v)
    b = ((radix**v - 1).bit_length() + 7) // 8
    d = 4 * ((b + 3) // 4) + 4
    assert d <= 16, "longer numbers need the further blocks of step 6.iii"
    p = bytes([1, 2, 1]) + radix.to_bytes(3, "big") + bytes([10, u % 256])
    p += length.to_bytes(4, "big") + len(tweak).to_bytes(4, "big")
    for i in range(10):
        q = tweak + bytes((-len(tweak) - b - 1) % 16) + bytes([i]) + right.to_bytes(b, "big")
        y = int.from_bytes(cbc_mac(key, p + q)[:d], "big")
        left, right = right, (left + y) % radix ** (v if i % 2 else u)
    return left * radix**v + right
