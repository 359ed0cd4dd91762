"""Times contenders in turn, so that a change in the machine's speed falls on all of them alike."""

import math
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from subprocess import Popen

from tests.support import processes
from tests.support.services import Postgres

WARM_UP_ROUNDS = 3


@dataclass
class Contender:
    run: Callable[[int], object]
    """Takes the round's number, and returns something true if it did its job."""
    servers: Sequence[Popen] = ()
    """Their CPU time counts, as does that of any command that `run` waits for."""
    times_itself: bool = False
    """Whether `run` returns the milliseconds to record."""
    samples_ms: list[float] = field(default_factory=list)
    cpu_ms: float = 0

    @property
    def median_ms(self) -> float:
        return statistics.median(self.samples_ms)

    def __str__(self) -> str:
        return " / ".join(map(figure, (self.median_ms, p99(self.samples_ms), self.cpu_ms)))


def race(rounds: int, *contenders: Contender, warm_up: int = WARM_UP_ROUNDS) -> None:
    """Rounds are numbered from 0 to `rounds + warm_up`."""
    for number in range(rounds + warm_up):
        if number == warm_up:
            before = [cpu_seconds(contender.servers) for contender in contenders]
        for contender in contenders:
            commands, started = _cpu_of_ended_commands(), time.perf_counter()
            result = contender.run(number)
            elapsed_ms = (time.perf_counter() - started) * 1000
            assert result, "a contender did not do its job"
            if number >= warm_up:
                contender.samples_ms.append(result if contender.times_itself else elapsed_ms)
                contender.cpu_ms += (_cpu_of_ended_commands() - commands) * 1000 / rounds
    for contender, earlier in zip(contenders, before, strict=True):
        contender.cpu_ms += (cpu_seconds(contender.servers) - earlier) * 1000 / rounds


def median_ms(run: Callable[[int], object], rounds: int = 5) -> str:
    race(rounds, alone := Contender(run), warm_up=1)
    return figure(alone.median_ms)


def cpu_seconds(servers: Sequence[Popen | Postgres]) -> float:
    """Of these processes and their descendants, ended ones included."""
    return sum(sum(member.cpu_times()[:4]) for server in servers for member in processes.tree(server.pid))


def p99(samples: Sequence[float]) -> float:
    return sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 20 else f"{value:.1f}" if abs(value) >= 1 else f"{value:.2f}"


def verdict(ours: float, theirs: float, target: float) -> tuple[str, str]:
    """The ratio, and the target with whether it is met."""
    ratio = theirs / ours
    return f"{figure(ratio)}x", f"{target:g}x" + ("" if ratio >= target else ", **missed**")


def heading(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def _cpu_of_ended_commands() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
