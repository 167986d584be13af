"""How a client finds its server and proves who it is."""

from __future__ import annotations

import ipaddress
import os
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias
from urllib.parse import quote, urlsplit

import grpc

from .errors import NoServer, SetupError

StrPath: TypeAlias = str | os.PathLike[str]

SOCKET_NAME = "fleetcoord.sock"
_LONGEST_SOCKET_PATH = 107


def variable(name: str) -> str | None:
    """`FLEETCOORD_<name>`. An empty one counts as unset."""
    value = os.environ.get(f"FLEETCOORD_{name}", "")
    return value if value.strip() else None


@dataclass(frozen=True)
class Address:
    text: str
    target: str
    """The same, as grpcio spells it."""
    socket: Path | None = None
    tls: bool = False

    @classmethod
    def of_socket(cls, path: Path) -> Address:
        if (size := len(bytes(path))) > _LONGEST_SOCKET_PATH:
            raise SetupError(
                f"the socket path {path} has {size} bytes, and the system allows about 100: "
                "choose a shorter home"
            )
        return cls(f"unix:{path}", f"unix:{quote(bytes(path))}", socket=path)

    @classmethod
    def parse(cls, text: str) -> Address:
        text = text.strip()
        unreadable = SetupError(f"{text!r} is not an address: write unix:PATH or https://HOST:PORT")
        if text.startswith("unix:"):
            if not (path := text.removeprefix("unix:").removeprefix("//")):
                raise unreadable
            return cls.of_socket(Path(path).absolute())
        try:
            url = urlsplit(text)
            host, port = url.hostname, url.port
        except ValueError:
            raise unreadable from None
        if url.scheme not in ("http", "https") or not host:
            raise unreadable
        tls = url.scheme == "https"
        if not tls and not _is_loopback(host):
            raise SetupError(
                f"{text} would send the token in the clear: beyond loopback, use https://"
            )
        authority = f"[{host}]" if ":" in host else host
        authority += f":{port or (443 if tls else 80)}"
        return cls(f"{url.scheme}://{authority}", f"dns:///{authority}", tls=tls)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Settings:
    """A client's arguments, with the gaps filled from the environment."""

    def __init__(
        self,
        addr: str | None,
        home: StrPath | None,
        token_file: StrPath | None,
        ca_file: StrPath | None,
    ) -> None:
        addr = variable("ADDR") if addr is None else addr
        named = [] if addr is None else addr.strip().rstrip(",").split(",")
        addresses = [Address.parse(text) for text in named]
        self.home = _path(home, "HOME") or _home_around(addresses) or _default_home()
        self.addresses = addresses or [Address.of_socket(self.home / SOCKET_NAME)]
        self._token_file = _path(token_file, "TOKEN_FILE")
        self._ca_file = _path(ca_file, "CA_FILE")
        self.authorization()
        self.credentials = self._tls() if any(address.tls for address in addresses) else None

    @property
    def is_local(self) -> bool:
        """Whether the server is on this machine, where no partition can hide it."""
        return len(self.addresses) == 1 and self.addresses[0].socket is not None

    def environment(self) -> dict[str, str]:
        """The variables with which a child reaches the same server."""
        return {
            "FLEETCOORD_HOME": str(self.home),
            "FLEETCOORD_ADDR": "" if self._uses_home_socket() else self._address_list(),
            "FLEETCOORD_TOKEN_FILE": str(self._token_file or ""),
            "FLEETCOORD_CA_FILE": str(self._ca_file or ""),
        }

    def no_server(self, cause: str) -> NoServer:
        advice = "Check the address, and that `fleetcoord serve` is running there."
        if self._uses_home_socket():
            advice = f"Start one with `fleetcoord serve --home {self.home}`."
        return NoServer(f"no server at {self._address_list()}: {cause}\n{advice}")

    def _uses_home_socket(self) -> bool:
        return self.is_local and self.addresses[0].socket == self.home / SOCKET_NAME

    def _address_list(self) -> str:
        return ",".join(address.text for address in self.addresses)

    def authorization(self) -> tuple[tuple[str, str], ...]:
        if self._token_file is None or self.is_local:
            return ()
        token = _read("token", self._token_file).decode("utf-8-sig", "replace").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise SetupError(f"{self._token_file} must hold one token on one line")
        return (("authorization", f"Bearer {token}"),)

    def _tls(self) -> grpc.ChannelCredentials:
        # Left to itself, grpcio trusts a bundle of its own and not the system's.
        file = self._ca_file or ssl.get_default_verify_paths().cafile
        roots = _read("CA", Path(file)) if file else None
        if roots is not None and b"-----BEGIN CERTIFICATE-----" not in roots:
            raise SetupError(f"the CA file {file} holds no certificate in PEM")
        return grpc.ssl_channel_credentials(roots)


def _path(given: StrPath | None, name: str) -> Path | None:
    path = given or variable(name)
    return Path(path).expanduser().absolute() if path else None


def _home_around(addresses: list[Address]) -> Path | None:
    """The home that a lone socket lies in. Reports must wait where that server looks for them."""
    socket = addresses[0].socket if len(addresses) == 1 else None
    return socket.parent if socket and socket.name == SOCKET_NAME else None


def _default_home() -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME", ""))
    try:
        return (state if state.is_absolute() else Path.home() / ".local/state") / "fleetcoord"
    except RuntimeError:
        raise SetupError("this user has no home directory: set FLEETCOORD_HOME") from None


def _read(what: str, file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise SetupError(f"cannot read the {what} file {file}: {error.strerror}") from None
