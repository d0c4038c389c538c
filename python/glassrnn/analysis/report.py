"""Every ambiguous input of a subject, and the `explain` function."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, cast, overload

from glassrnn.analysis import page
from glassrnn.analysis.clamping import Curve, clamping_curves
from glassrnn.analysis.explanation import PAGE_ENDINGS, Explanation
from glassrnn.analysis.language import fewest_for_commonest_pairs, language_subject, token_name
from glassrnn.analysis.patterns import MATCH, marked
from glassrnn.analysis.subject import Pair, Subject
from glassrnn.analysis.survey import count_outcomes, survey
from glassrnn.analysis.translation import translation_subject
from glassrnn.analysis.transliteration import COPY_NAME, transliteration_subject
from glassrnn.errors import InputError, check_range
from glassrnn.kinds import load
from glassrnn.lm import LanguageModel
from glassrnn.mt import Translator
from glassrnn.storage.atomic import PathLike, write_file
from glassrnn.storage.text import TextLike
from glassrnn.threads import using_threads
from glassrnn.translit.model import Transliterator
from glassrnn.workers import HERE, Scheduler, Workers, workers_of

RARE_PER_SEQUENCE = 300 / 5000
FEWEST_EXAMPLES = 10
PROFILE_PAIRS = 8


class Report:
    """The explanation of each pair that has `fewest` examples, and as many against it.

    A `wanted` pair is explained however rare it is.
    """

    def __init__(
        self,
        subject: Subject,
        wanted: Pair | None = None,
        fewest: int | None = None,
        workers: Workers = HERE,
    ) -> None:
        self.subject, self.outcomes = subject, count_outcomes(subject)
        self._workers = workers
        scaled = max(FEWEST_EXAMPLES, round(RARE_PER_SEQUENCE * len(subject)))
        self.fewest = scaled if fewest is None else fewest
        check_range("fewest", self.fewest, 1, 2**31)
        self._common = [
            Pair(name, output)
            for name, own in sorted(self.outcomes.items())
            for output, count in own.most_common()
            if min(count, own.total() - count) >= self.fewest
        ]
        pairs = list(self._common)
        if wanted and (wanted := self._checked(wanted)) not in pairs:
            pairs.append(wanted)
        if not pairs:
            raise InputError(
                f"no input has two outputs with {self.fewest} examples each; use more text"
            )
        found = survey(subject, pairs, workers)
        self.pairs = {pair: Explanation(self, pair, found[pair]) for pair in pairs}
        self._curves: dict[Pair, list[Curve]] = {}
        self._searches: dict[str, Explanation] = {}

    def _checked(self, pair: Pair) -> Pair:
        name, output = map(str, pair)
        if name not in self.outcomes:
            name, output = name.lower(), output.lower()
        if name not in self.outcomes:
            ambiguous = " ".join(dict.fromkeys(pair.input for pair in self._common)) or "none"
            raise InputError(
                f"{pair.input!r} is not an input in this text; ambiguous inputs: {ambiguous[:200]}"
            )
        own = self.outcomes[name]
        spellings = [output, output.lower(), *[COPY_NAME] * (output == name)]
        if (found := next((s for s in spellings if s in own), None)) is None:
            seen = ", ".join(f"{other} ({count:,})" for other, count in own.most_common(10))
            raise InputError(f"{name!r} never becomes {output!r} in this text, only {seen}")
        if len(own) == 1:
            raise InputError(f"{name!r} is always {found!r} in this text: nothing to tell apart")
        return Pair(name, found)

    def __getitem__(self, key: tuple[Any, Any]) -> Explanation:
        """`report["t", "ծ"]`. A rare pair is surveyed now."""
        pair = self._checked(Pair(*key))
        if pair not in self.pairs:
            found = survey(self.subject, [pair], self._workers)
            self.pairs[pair] = Explanation(self, pair, found[pair])
        return self.pairs[pair]

    def __iter__(self) -> Iterator[Explanation]:
        return iter(self.pairs.values())

    def profile(self, group: str, neuron: int, top: int = PROFILE_PAIRS) -> list[dict[str, Any]]:
        """The pairs that a neuron separates best, leaving out rare ones."""
        next(iter(self)).contrast(group, neuron)
        scores = {pair: self.pairs[pair].contrasts[group].scores for pair in self._common}
        best = sorted(scores, key=lambda pair: -scores[pair].score[neuron])[:top]
        return [{**pair._asdict(), **scores[pair].of(neuron)} for pair in best]

    def clamping(self, pairs: Collection[Pair]) -> dict[Pair, list[Curve]]:
        """The clamping curves of several pairs, which is quicker than one by one."""
        missing = {pair: self.pairs[pair].contrasts for pair in pairs if pair not in self._curves}
        self._curves |= clamping_curves(self.subject, missing)
        return {pair: self._curves[pair] for pair in pairs}

    def matching(self, pattern: str) -> Explanation:
        """The steps inside a regular expression's matches, against all other steps."""
        if pattern not in self._searches:
            report = Report(marked(self.subject, pattern), MATCH, 2**31, self._workers)
            self._searches[pattern] = report[MATCH]
        return self._searches[pattern]

    @property
    def searches(self) -> dict[str, Explanation]:
        """The patterns searched so far. The explorer shows them too."""
        return dict(self._searches)

    def to_json(self, top: int | None = 12) -> dict[str, Any]:
        self.clamping(self.pairs)
        return {"sequences": len(self.subject), "pairs": [own.to_json(top) for own in self]}

    def save(self, path: PathLike, first: Pair | None = None) -> None:
        """Write the explorer, a page that needs no server and no network."""
        if Path(path).suffix.lower() not in PAGE_ENDINGS:
            raise InputError(
                f"{path}: the explorer's name must end in .html; a picture needs a pair"
            )
        write_file(path, page.render(self, first).encode())

    def __repr__(self) -> str:
        return f"<Report on {self.subject.name}: {len(self.pairs)} pairs>"


Explainable = Transliterator | LanguageModel | Translator | Subject | PathLike


@overload
def explain(model: Explainable, input: Any, output: Any, **options: Any) -> Explanation: ...
@overload
def explain(model: Explainable, **options: Any) -> Report: ...
def explain(  # type: ignore[misc]
    model: Explainable,
    input: Any = None,
    output: Any = None,
    *,
    text: TextLike | None = None,
    seed: int = 0,
    fewest: int | None = None,
    threads: int | None = None,
    scheduler: Scheduler = None,
) -> Explanation | Report:
    """Rank every neuron by how well it tells where `input` becomes `output`; or for all pairs.

    `text` is native or Latin lines, or their file; by default a bundled sample in the model's
    script. `seed` draws its romanization. Outcomes with fewer than `fewest` examples are left out
    of profiles; by default that is 300 for 5,000 lines. As `output`, "_" is the placeholder.

    For a recurrent language model, `input` is a token of `text` and `output` the next one. For
    a translator, `output` is what a source token became; without attention, the next source token.
    With `scheduler`, a Dask address or `distributed.Client`, its workers run the network.
    """
    if (input is None) != (output is None):
        raise InputError("give both an input and an output, or neither")
    if isinstance(model, Subject) and text is not None:
        raise InputError("a subject brings its own sequences, so it takes no text")
    if isinstance(model, str | os.PathLike):
        model = cast("Transliterator | LanguageModel | Translator", load(model))
    workers = workers_of(scheduler)
    with using_threads(threads or getattr(model, "threads", threads)):
        if isinstance(model, LanguageModel):
            model = language_subject(model, text)
            fewest = fewest_for_commonest_pairs(model) if fewest is None else fewest
            if input is not None:
                input, output = token_name(input), token_name(output)
        elif isinstance(model, Translator):
            model = translation_subject(model, text)
            fewest = fewest_for_commonest_pairs(model) if fewest is None else fewest
        elif not isinstance(model, Subject):
            model = transliteration_subject(model.parts, text, seed, workers)
        if input is None:
            return Report(model, fewest=fewest, workers=workers)
        return Report(model, Pair(input, output), fewest, workers)[input, output]
