"""Sound and faulty certificates and revocation lists, made with `openssl`."""

import os
import subprocess
from pathlib import Path

from servers import quietly

AUTHORITY = "basicConstraints=critical,CA:TRUE"
SERVER = "subjectAltName=IP:127.0.0.1,DNS:db.registry.test"
CONFIGURATION = """[ca]
default_ca = authority
[authority]
database = index
new_certs_dir = .
rand_serial = yes
default_md = sha256
default_crl_days = 1
policy = anything
[anything]
commonName = supplied
[version_2]
authorityKeyIdentifier = keyid
"""


class Maker:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "ca.cnf").write_text(CONFIGURATION)
        manual = subprocess.run(["openssl", "req", "-help"], capture_output=True, check=False)
        # OpenSSL 3.2 and later make version 1 only when asked.
        self.version_1 = ["-x509v1"] if b"-x509v1" in manual.stdout + manual.stderr else []

    def openssl(self, *arguments: str) -> str:
        return quietly("openssl", *arguments, cwd=self.folder)

    def request(self, name: str, subject: str, *options: str) -> None:
        curve = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        key = ["-newkey", *(["rsa:2048"] if name == "version_1" else curve), "-nodes"]
        files = ["-config", os.devnull, "-keyout", f"{name}.key", "-out", f"{name}.crt"]
        self.openssl("req", *key, *files, "-subj", f"/CN={subject}", *options)

    def issue(self, name: str, issuer: str | None, *extensions: str, subject: str = "") -> None:
        """Without extensions it is of version 1. Its file also holds its issuers but the root."""
        options = [word for extension in extensions for word in ["-addext", extension]]
        signer = ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"] if issuer else []
        self.request(name, subject or name, "-x509", *signer, *(options or self.version_1))
        if issuer and issuer != "root":
            self.join(f"{name}.crt", f"{name}.crt", f"{issuer}.crt")

    def join(self, whole: str, *parts: str) -> None:
        text = "".join((self.folder / part).read_text() for part in parts)
        (self.folder / whole).write_text(text)

    def as_authority(self, issuer: str, *arguments: str) -> None:
        signer = ["-cert", f"{issuer}.crt", "-keyfile", f"{issuer}.key"]
        self.openssl("ca", "-batch", "-config", "ca.cnf", *signer, *arguments)

    def revoke(self, name: str, issuer: str, revoked: list[str], *options: str) -> None:
        (self.folder / "index").write_text("")
        for certificate in revoked:
            self.as_authority(issuer, "-revoke", f"{certificate}.crt")
        self.as_authority(issuer, "-gencrl", "-out", f"{name}.crl", *options)


def make(folder: Path) -> None:
    maker = Maker(folder)
    maker.issue("root", None, AUTHORITY)
    maker.issue("impostor", None, AUTHORITY, subject="root")
    maker.issue("sound", "root", SERVER, subject="common.registry.test")
    maker.issue("version_1", "root", subject="db.registry.test")
    maker.issue("self_signed", None, subject="127.0.0.1")
    maker.issue("for_clients", "root", SERVER, "extendedKeyUsage=clientAuth")
    maker.issue("holder", "root")
    maker.issue("middle", "root", AUTHORITY + ",pathlen:0")
    maker.issue("below_middle", "middle", subject="*.registry.test")
    maker.issue("too_deep", "middle", AUTHORITY)
    maker.issue("below_too_deep", "too_deep")
    maker.issue("below_sound", "sound")
    maker.issue("below_version_1", "version_1")
    maker.issue("limited", "root", AUTHORITY, "nameConstraints=permitted;DNS:other.test")
    maker.issue("beyond_limit", "limited", SERVER)
    maker.issue("version_1_beyond_limit", "limited", subject="db.registry.test")

    maker.revoke("none", "root", [])
    maker.request("expired", "expired", "-new")
    dates = ["-startdate", "20000101000000Z", "-enddate", "20010101000000Z"]
    maker.as_authority("root", "-in", "expired.crt", "-out", "issued.crt", *dates)
    maker.join("expired.crt", "issued.crt")

    maker.revoke("revoked", "root", ["sound", "version_1", "middle"])
    maker.revoke("version_2", "root", ["sound"], "-crlexts", "version_2")
    maker.revoke("forged", "impostor", [])
    dates = ["-crl_lastupdate", "20000101000000Z", "-crl_nextupdate", "20010101000000Z"]
    maker.revoke("stale", "root", [], *dates)
    maker.revoke("middle", "middle", [])
    maker.join("both.crl", "none.crl", "middle.crl")
    maker.join("middle_revoked.crl", "revoked.crl", "middle.crl")
    for name in ["none", "revoked"]:
        (folder / name).mkdir()
        maker.join(f"{name}/list.crl", f"{name}.crl")
        maker.openssl("rehash", name)
    maker.join("public.key", "holder.key")
    (folder / "public.key").chmod(0o644)
    assert "Version: 1" in maker.openssl("x509", "-text", "-in", "version_1.crt")
