"""A throw-away CA, and a server certificate that it signs."""

from dataclasses import dataclass
from pathlib import Path

from .install import conda
from .instance import HOST, Instance

CONFIG = f"""\
[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[leaf]
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
subjectAltName = IP:{HOST}, DNS:localhost
"""


@dataclass(frozen=True)
class Certs:
    ca: Path
    cert: Path
    key: Path


def install() -> Path:
    return conda.install("openssl", "openssl=3.5.4") / "bin/openssl"


def issue(instance: Instance) -> Certs:
    config = instance.write("openssl.cnf", CONFIG)

    def sign(section: str, subject: str, *issuer: str) -> None:
        request = [str(install()), "req", "-x509", "-days", "30", "-subj", f"/CN={subject}"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        files = ["-keyout", f"{section}.key", "-out", f"{section}.pem"]
        instance.run([*request, *key, *files, "-config", config, "-extensions", section, *issuer])

    sign("authority", "Tarn test CA")
    sign("leaf", "localhost", "-CA", "authority.pem", "-CAkey", "authority.key")
    folder = instance.folder
    return Certs(ca=folder / "authority.pem", cert=folder / "leaf.pem", key=folder / "leaf.key")
