"""A private certificate authority."""

import subprocess

NEW_CERTIFICATE = ["openssl", "req", "-x509", "-config", "/dev/null", "-days", "2", "-nodes"]
NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]


class Authority:
    """Keeps its files in `folder`. `.cert` is the CA file for clients to trust."""

    def __init__(self, folder, name="ca"):
        self._folder = folder
        self.cert, self._key = self._make(name, "-addext", "basicConstraints=critical,CA:TRUE")

    def issue(self, name, hosts="IP:127.0.0.1,DNS:localhost"):
        """Returns the paths of a new certificate and its key, good for a server or a client."""
        extensions = ["-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE"]
        return self._make(name, "-CA", self.cert, "-CAkey", self._key, *extensions)

    def _make(self, name, *options):
        cert, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        files = ["-subj", f"/CN={name}", "-out", cert, "-keyout", key]
        subprocess.run([*NEW_CERTIFICATE, *NEW_KEY, *files, *options], check=True, capture_output=True)
        return cert, key


def self_signed(folder, *extensions, days=2):
    """Returns the paths of a certificate that signs itself, and of its key. With no extensions it is X.509 v1."""
    cert, key, request, config = (folder / f"self.{ending}" for ending in ("crt", "key", "csr", "ext"))
    config.write_text("".join(f"{extension}\n" for extension in extensions))
    ask = ["openssl", "req", "-new", "-config", "/dev/null", "-nodes", *NEW_KEY, "-subj", "/CN=localhost"]
    subprocess.run([*ask, "-keyout", key, "-out", request], check=True, capture_output=True)
    sign = ["openssl", "x509", "-req", "-in", request, "-signkey", key, "-days", str(days), "-out", cert]
    subprocess.run([*sign, *(["-extfile", config] if extensions else [])], check=True, capture_output=True)
    return cert, key
