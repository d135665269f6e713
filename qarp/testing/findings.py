"""What the contract suite found out about one component."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from qarp.support.errors import QarpError


class Caveat(Exception):
    """Raised by a check whose finding is worth knowing, but breaks no contract."""


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["passed", "warning", "failed"]
    detail: str | None = None


@dataclass
class Report:
    """`facts` holds a circuit's gate counts, expressibility and entangling capability."""

    kind: str
    name: str
    origin: str
    findings: list[Finding] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)

    @property
    def failures(self) -> list[str]:
        failed = (each for each in self.findings if each.status == "failed")
        return [f"{self.kind} {self.name!r}, {each.check}: {each.detail}" for each in failed]

    def run(self, name: str, check: Callable[[], object]) -> bool:
        """Note how `check` ends, and return whether it is worth going on."""
        try:
            check()
            finding = Finding(name, "passed")
        except Caveat as caveat:
            finding = Finding(name, "warning", str(caveat))
        except (AssertionError, QarpError) as error:
            finding = Finding(name, "failed", str(error))
        except (Exception, SystemExit) as error:
            finding = Finding(name, "failed", f"{type(error).__name__}: {error}")
        self.findings.append(finding)
        return finding.status != "failed"


def require_that(condition: object, complaint: str) -> None:
    """An `assert` that still runs under `python -O`."""
    if not condition:
        raise AssertionError(complaint)
