"""How a Vitis release spells the ports of a kernel."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spelling:
    release: str

    @property
    def windows(self) -> bool:
        """Whether blocks pass through windows rather than buffer ports, and the compiler is `aiecompiler`."""
        return self.release < "2023.1"

    @property
    def cascade_streams(self) -> bool:
        """Whether a cascade is a stream of `accfloat`."""
        return self.release < "2023.2"

    def parameter(self, kind: str, writes: bool, element: str) -> str:
        direction = "output" if writes else "input"
        if kind == "buffer":
            return f"{direction}_window<{element}>*" if self.windows else f"adf::{direction}_async_buffer<{element}>&"
        if kind == "cascade" and self.cascade_streams:
            return f"{direction}_stream<accfloat>*"
        return f"{direction}_{kind}<{element}>*"

    def lock(self, action: str, port: str) -> str:
        """The statement that will `acquire` or `release` a buffer."""
        return f"window_{action}({port});" if self.windows else f"{port}.{action}();"

    def data(self, port: str, element: str) -> str:
        return f"(({element}*){port}->ptr)" if self.windows else f"{port}.data()"
