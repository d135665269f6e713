"""Builds or extends a knowledge base. The file is rewritten after each dataset, so a run can always resume."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from qarp import registry
from qarp.circuits.design import Design
from qarp.data.labels import TASKS
from qarp.data.terms import Terms
from qarp.knowledge import space
from qarp.knowledge.corpus import Entry, list_tables, usable
from qarp.knowledge.generated import generated_entries
from qarp.knowledge.store import KnowledgeBase, Listing, Record
from qarp.knowledge.study import Holdout, Study, classes_in, digest_of
from qarp.measures.sets import standard_set
from qarp.support.batches import as_finished, sole_writer
from qarp.support.documents import PathLike
from qarp.support.errors import InputError
from qarp.support.progress import Advance, note, track


@dataclass
class Build:
    """What a build did: the datasets that it worked on, found complete, and couldn't use (with the cause)."""

    knowledge: KnowledgeBase
    computed: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    new_scores: int = 0


def build_knowledge(
    folder: PathLike,
    output: PathLike,
    *,
    base: PathLike | None = None,
    target: str | None = None,
    drop: Sequence[str] = (),
    terms: Terms | None = None,
    measures: Sequence[str] = (),
    designs: Sequence[Design] | None = None,
    generated: bool = False,
    scheduler: str | None = None,
    seed: int = 0,
) -> Build:
    """Score every candidate on every table in `folder`, apart from what `output` or `base` already holds."""
    entries = list_tables(folder, target, tuple(drop), terms) + (
        generated_entries(terms.task if terms else None) if generated else []
    )
    candidates = {task: [Listing.of(design) for design in designs or space.designs(task)] for task in TASKS}
    wanted = {task: _measure_sets(task, measures) for task in TASKS}
    with sole_writer(output):
        sources = [path for path in (base, Path(output) if Path(output).exists() else None) if path]
        records = {record.name: record for path in sources for record in KnowledgeBase.load(path).records}
        build = Build(KnowledgeBase(list(records.values())))
        with track("Building the knowledge base", len(entries)) as advance:
            studies = _studies(entries, records, candidates, wanted, seed, build, advance)
            for record in as_finished(studies, scheduler):
                records[record.name] = record
                build.knowledge.records = sorted(records.values(), key=lambda record: record.name)
                build.knowledge.save(output)
                build.computed.append(record.name)
                advance(1)
        if len(build.skipped) == len(entries):
            raise InputError(f"no table in {folder} can be used: {next(iter(build.skipped.values()))}")
        if not build.computed:
            build.knowledge.save(output)
        return build


def _measure_sets(task: str, asked: Sequence[str]) -> list[str]:
    sets = registry.measure_sets
    from_plugins = [name for name in sets.names() if sets.origin(name) != registry.BUILT_IN]
    names = dict.fromkeys([standard_set(task), "selection", *from_plugins, *asked])
    return [name for name in names if task in sets[name].tasks]


def _studies(
    entries: list[Entry],
    records: dict[str, Record],
    candidates: dict[str, list[Listing]],
    measures: dict[str, list[str]],
    seed: int,
    build: Build,
    advance: Advance,
) -> Iterator[Study]:
    for entry, whole in usable(entries, lambda entry: (entry, entry.load()), build.skipped, advance):
        digest, record, scheme = digest_of(whole.as_given), records.get(entry.name), whole.splitter.scheme
        task = whole.task.name
        if record is None or (record.digest, record.tested_on) != (digest, scheme):
            if record is not None:
                note(
                    f"{entry.name} differs from the stored dataset of that name, or is split anew, and replaces it."
                )
            record = Record(
                entry.name,
                entry.family,
                digest,
                seed,
                len(whole.data),
                1,
                classes_in(whole.data),
                tested_on=scheme,
                task=task,
            )
        record.family = entry.family
        # Scores of a circuit that has since been edited are dropped. Those of an absent plugin are kept.
        current = dict(candidates[task])
        valid = {
            c: s for c, s in record.scores.items() if current.get(c.design, c.fingerprint) == c.fingerprint
        }
        missing = [candidate for candidate in candidates[task] if candidate not in valid]
        unmeasured = [name for name in measures[task] if name not in record.measures]
        if missing or unmeasured:
            build.new_scores += len(missing)
            for remark in whole.notes:
                note(f"{entry.name}: {remark}")
            yield Study(
                Holdout.of(whole, entry.name, record.seed), replace(record, scores=valid), missing, unmeasured
            )
        else:
            build.reused.append(entry.name)
            advance(1)
