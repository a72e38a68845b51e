"""What people do on trials. Arrays are (..., people, trials); leading axes are replications."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from study.definition import Study
from study.people.effects import averages, finds_the_truth
from study.people.latent import Bools, Floats, Ints, centre, cut, normal, rating, rest, weight
from study.people.population import People
from study.plan import Trial
from study.sections.trial import CONFIDENCE_POINTS

NO_ANSWER = NO_ADVICE = -1
ITEM_LOG_RT_SD = 0.05
CARELESS_PACE = 0.6
DISTRACTION_MS = 20_000
CURIOSITY = 0.6  # the person's weight in opening advice
SURENESS, INSIGHT = 0.6, 0.3  # the person's weight in confidence, and that of being right


class Layout(NamedTuple):
    """Trials as numbers. Options count from 0."""

    arm: Ints
    cell: Ints
    truth: Ints
    advice: Ints


def layout_of(study: Study, arm: int, trials: Sequence[Trial]) -> Layout:
    codes = {None: NO_ADVICE} | {option: code for code, option in enumerate(study.options)}
    rows = [(arm, trial.cell, codes[trial.truth], codes[trial.advice]) for trial in trials]
    layout = Layout(*np.array(rows, dtype=np.int16).reshape(-1, 4).T)
    withheld = np.array([each.advice == "withheld" for each in study.conditions[arm]])
    layout.advice[withheld[layout.cell]] = NO_ADVICE
    return layout


class Habits:
    """A study's [simulation], worked out once for every condition and kind of advice."""

    def __init__(self, study: Study) -> None:
        usual = study.simulation
        self.study = study
        self.usual_follow = (usual.follow_right_advice + usual.follow_wrong_advice) / 2
        self.reliance = weight(self.usual_follow, usual.compliance_sd)
        self.skill = weight(usual.unaided_accuracy, usual.unaided_sd)
        self.ease = weight(usual.unaided_accuracy, usual.item_sd)
        rows = [
            (averages(study, levels, None if each.advice == "withheld" else right), each)
            for levels, each in study.conditions_by_levels
            for right in ((False, True) if study.items else ())
        ]
        self.follow = floats([cut(mean.follow) for mean, _ in rows])
        self.correct = floats([cut(mean.correct) for mean, _ in rows])
        self.unaided = floats([cut(mean.unaided) for mean, _ in rows])
        self.rt_ms = floats([mean.rt_ms for mean, _ in rows])
        self.confidence = floats(
            [centre(mean.confidence, 1, CONFIDENCE_POINTS) for mean, _ in rows]
        )
        self.limit_ms = floats([1000 * (each.time_limit_s or np.inf) for _, each in rows])
        self.advice = np.array([each.advice for _, each in rows])
        self.asks_confidence = np.array([each.ask_confidence for _, each in rows], dtype=bool)


def floats(values: Sequence[float]) -> Floats:
    return np.array(values, dtype=np.float32)


def either(chosen: Bools, these: Ints, others: Ints) -> Ints:
    """Like `np.where`, which is five times slower when the choice is a toss of a coin."""
    return np.asarray(others + chosen * (these - others))


class Decisions:
    """Each part is drawn when it is first read, so `power` pays only for what it analyses.

    `ease` is standard normal for each trial's item; easy items are also answered sooner.
    """

    def __init__(
        self, habits: Habits, people: People, trials: Layout, ease: Floats, rng: np.random.Generator
    ) -> None:
        self.habits, self.people, self.trials, self.ease = habits, people, trials, ease
        self.rng, self.usual = rng, habits.study.simulation
        self.options = len(habits.study.options)
        self.shape = (*people.reliance.shape, trials.truth.shape[-1])
        self.careless = people.careless[..., None]
        self.advice_right = trials.advice == trials.truth
        condition = trials.arm.astype(int) * len(habits.study.cells) + trials.cell
        self.row = 2 * condition + self.advice_right
        self.on_request = (habits.advice == "on_request")[self.row]
        self.asks_first = (habits.advice == "after_first_answer")[self.row]
        self.asks_confidence = habits.asks_confidence[self.row]
        self.limit_ms = habits.limit_ms[self.row]

    def noise(self) -> Floats:
        return normal(self.rng, self.shape)

    @cached_property
    def evidence(self) -> Floats:
        """How clearly the item points to the truth, for this person at this moment."""
        return self.habits.ease * self.ease + rest(self.habits.ease) * self.noise()

    @cached_property
    def foil(self) -> Ints:
        """The wrong option that tempts them."""
        if self.options == 2:
            return np.broadcast_to(1 - self.trials.truth, self.shape)
        shift = self.rng.integers(1, self.options, self.shape, dtype=np.int16)
        return (self.trials.truth + shift) % self.options

    def own_answer(self, cuts: Floats | float) -> Ints:
        skill = self.habits.skill
        insight = skill * self.people.skill[..., None] + rest(skill) * self.evidence
        right = -insight < np.where(self.careless, cut(1 / self.options), cuts)
        return either(right, self.trials.truth, self.foil)

    def advised_answer(self) -> Ints:
        habits, (_, _, truth, advice) = self.habits, self.trials
        support = self.evidence * np.where(self.advice_right, np.float32(1), np.float32(-1))
        pull = habits.reliance * self.people.reliance[..., None] + rest(habits.reliance) * support
        # Careless people go along with right and wrong advice alike, whatever is planted.
        follows = -pull < np.where(self.careless, cut(habits.usual_follow), habits.follow[self.row])
        otherwise = either(self.advice_right, self.foil, truth)
        if self.options > 2:
            by_luck = cut((1 - habits.usual_follow) * finds_the_truth(habits.study))
            lost = pull >= np.where(self.careless, by_luck, habits.correct[self.row])
            third = (advice + 1 + ((advice + 1) % self.options == truth)) % self.options
            third = np.where(self.foil == advice, third, self.foil)
            otherwise = np.where(lost & ~self.advice_right, third, otherwise)
        return either(follows, advice, otherwise)

    @cached_property
    def opened_ms(self) -> Floats:
        return self.untimed_ms * self.rng.uniform(0.2, 0.6, self.shape)

    @cached_property
    def saw_advice(self) -> Bools:
        offered = np.broadcast_to(self.trials.advice != NO_ADVICE, self.shape)
        if not self.on_request.any():
            return offered
        urge = CURIOSITY * self.people.curiosity[..., None] + rest(CURIOSITY) * self.noise()
        opened = (-urge < cut(self.usual.request_rate)) & (self.opened_ms < self.limit_ms)
        return np.asarray(offered & (opened | ~self.on_request))

    @cached_property
    def answer(self) -> Ints:
        answer = self.advised_answer()
        if not self.saw_advice.all():
            alone = self.own_answer(self.habits.unaided[self.row])
            answer = np.where(self.saw_advice, answer, alone)
        if np.isfinite(self.limit_ms).any():
            answer = np.where(self.untimed_ms > self.limit_ms, NO_ANSWER, answer)
        return answer

    @cached_property
    def first_answer(self) -> Ints:
        answer = self.own_answer(cut(self.usual.unaided_accuracy))
        return np.where(self.first_rt_ms < self.limit_ms, answer, NO_ANSWER)

    def durations(self, mean_ms: Floats | float) -> Floats:
        trial = self.usual.rt_trial_sd
        log = np.log(self.people.pace)[..., None] - ITEM_LOG_RT_SD * self.ease
        log = log + trial * self.noise() - (trial**2 + ITEM_LOG_RT_SD**2) / 2
        usual = np.float32(CARELESS_PACE * self.usual.rt_ms)
        return np.asarray(np.exp(log) * np.where(self.careless, usual, mean_ms))

    @cached_property
    def distracted(self) -> Bools:
        return self.rng.random(self.shape, dtype=np.float32) < self.usual.distraction_rate

    @cached_property
    def untimed_ms(self) -> Floats:
        """How long the final answer would take without a time limit."""
        times = self.durations(self.habits.rt_ms[self.row])
        times[self.distracted] += self.rng.exponential(DISTRACTION_MS, self.distracted.sum())
        return times

    @cached_property
    def rt_ms(self) -> Floats:
        return np.asarray(np.minimum(self.untimed_ms, self.limit_ms))

    @cached_property
    def first_rt_ms(self) -> Floats:
        return np.asarray(np.minimum(self.durations(self.usual.rt_ms), self.limit_ms))

    def sureness(self, answer: Ints, centres: Floats | float) -> Ints:
        latent = SURENESS * self.people.sureness[..., None] + INSIGHT * self.evidence
        latent = latent + rest(SURENESS, INSIGHT) * self.noise()
        asked = self.asks_confidence & (answer != NO_ANSWER)
        return np.where(asked, rating(latent + centres, CONFIDENCE_POINTS), NO_ANSWER)

    @cached_property
    def confidence(self) -> Ints:
        return self.sureness(self.answer, self.habits.confidence[self.row])

    @cached_property
    def first_confidence(self) -> Ints:
        return self.sureness(self.first_answer, centre(self.usual.confidence, 1, CONFIDENCE_POINTS))
