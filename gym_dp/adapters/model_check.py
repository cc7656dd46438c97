"""Judging a model by samples of its environment's `step`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from gym_dp.adapters.simulator import Simulator, global_generators_seeded
from gym_dp.adapters.step_samples import Sample, Samples, StepSamples, reachable_pairs
from gym_dp.adapters.wrappers import Env
from gym_dp.model.labels import quoted
from gym_dp.model.mdp import MDP
from gym_dp.model.outline import counted

FALSE_ALARMS = 1e-6
"""The chance that sampling alone makes a true model look wrong."""
REWARD_TOLERANCE = 1e-6
PAIRS_THAT_TEST_PLACING = 200
MOST_DIFFERENCES_PRINTED = 10


@dataclass(frozen=True)
class Difference:
    """A way in which `step` departs from the model. `state` and `action` are None if it is general."""

    state: Hashable
    action: Hashable
    problem: str

    def __str__(self) -> str:
        place = "" if self.action is None else f"state {quoted(self.state)}, action {quoted(self.action)}: "
        return place + self.problem


@dataclass(frozen=True, repr=False)
class ModelCheck:
    """What `check_model` found. It is true if nothing differed."""

    differences: tuple[Difference, ...]
    steps: int
    pairs_tried: int
    """How many states with one of their actions were sampled."""
    pairs: int
    """How many an episode can meet. Counting stops once there are more than `steps`."""

    @property
    def ok(self) -> bool:
        return not self.differences

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        of = f"more than {self.steps:,}" if self.pairs > self.steps > 0 else f"{self.pairs:,}"
        work = f"{counted(self.steps, 'step')}, which tried {self.pairs_tried:,} of {of} state-action pairs"
        if self.ok:
            return f"step agrees with the model in {work}"
        lines = [f"step differs from the model in {work}:"]
        lines += [f"  {difference}" for difference in self.differences[:MOST_DIFFERENCES_PRINTED]]
        if (more := len(self.differences) - MOST_DIFFERENCES_PRINTED) > 0:
            lines.append(f"  and {more:,} more")
        return "\n".join(lines)


def examine(
    env: Env, owner: Env, mdp: MDP, steps: int, seed: int | None, start_is_stated: bool
) -> ModelCheck:
    """Sample `env.step` and compare it with the model that its layer `owner` gave."""
    # Streams apart: with one seed for both, the choice of action would foretell the environment's draw.
    seeds, choices = np.random.default_rng(seed).spawn(2)
    pairs, played = reachable_pairs(mdp, steps, choices), max(1, steps // 4)
    with global_generators_seeded(seeds):
        sampled = StepSamples(Simulator(env, owner, mdp, seeds), mdp, choices)
        sampled.play(played)
        sampled.place(pairs, steps - played)
        if not sampled.placed or not _placing_works(mdp, sampled):
            sampled.placed.clear()
            sampled.play(steps - played)
    samples = sampled.played
    for pair, counts in sampled.placed.items():
        samples[pair].update(counts)

    # A Chernoff bound for each side of each frequency, with the false alarms shared out among them.
    threshold = math.log(2 * (mdp.rows.n_transitions + mdp.n_states) / FALSE_ALARMS)
    found = [
        Difference(mdp.state_names.label(state), mdp.action_names.label(action), problem)
        for (state, action), counts in sorted(samples.items())
        if (problem := next(_problems(mdp, state, action, counts, threshold), None))
    ]
    general = list(_start_problems(mdp, sampled.starts, threshold))[:1] if start_is_stated else []
    if sampled.unknown_observation:
        general.insert(0, f"the observation {sampled.unknown_observation} is no state of the model")
    if sampled.wrapper_change and not found:
        general.append(f"the wrappers alter {sampled.wrapper_change}")
    found += [Difference(None, None, problem) for problem in general]
    tried = len(samples) if len(pairs) > steps else len(samples.keys() & set(pairs))
    return ModelCheck(tuple(found), steps, tried, len(pairs))


def _placing_works(mdp: MDP, sampled: StepSamples) -> bool:
    """An attribute may only mirror the state. Setting it then spoils many pairs that were right in play."""

    def possible(samples: Samples, pair: tuple[int, int]) -> bool:
        return not any(_problems(mdp, *pair, samples[pair], math.inf))

    both = [pair for pair in sampled.played if pair in sampled.placed][:PAIRS_THAT_TEST_PLACING]
    right = [pair for pair in both if possible(sampled.played, pair)]
    return 4 * sum(not possible(sampled.placed, pair) for pair in right) <= len(right)


def _problems(mdp: MDP, state: int, action: int, counts: Counter[Sample], threshold: float) -> Iterator[str]:
    # Models often gather all endings in one state, and where an episode ends changes no value.
    pooled = mdp.state_labels is not None
    expected: dict[Sample, float] = {}
    for probability, next_state, reward, terminated in mdp.outcomes(state, action):
        outcome = None if terminated and pooled else next_state, reward, terminated
        expected[outcome] = expected.get(outcome, 0.0) + probability
    seen: Counter[Sample] = Counter()
    for sample, count in counts.items():
        reached, reward, terminated = sample
        reached = None if terminated and pooled else reached
        if (match := _match((reached, reward, terminated), expected)) is None:
            near = [one for one in expected if one[0] == reached] or list(expected)
            listed = "; ".join(_describe(mdp, one) for one in near[:3]) + ("; ..." if len(near) > 3 else "")
            yield f"step gave {_describe(mdp, sample)}, but the model has {listed}"
            return
        seen[match] += count
    tries = seen.total()
    for outcome, probability in expected.items():
        remarkable = tries * probability >= 1 or outcome in seen
        if remarkable and _divergence(seen[outcome], tries, probability) > threshold:
            yield (
                f"step gave {_describe(mdp, outcome)} in {seen[outcome]:,} of {tries:,} "
                f"tries, but the model gives that probability {probability:.4g}"
            )


def _match(sample: Sample, expected: dict[Sample, float]) -> Sample | None:
    if sample in expected:
        return sample
    next_state, reward, terminated = sample
    alike = (one for one in expected if one[0] == next_state and one[2] == terminated)
    return next((one for one in alike if math.isclose(one[1], reward, rel_tol=REWARD_TOLERANCE)), None)


def _start_problems(mdp: MDP, starts: Counter[int | None], threshold: float) -> Iterator[str]:
    total = starts.total()
    for state in sorted({int(mdp.start.argmax()), *(state for state in starts if state is not None)}):
        if _divergence(starts[state], total, float(mdp.start[state])) > threshold:
            yield (
                f"reset gave state {mdp.state_names.show(state)} in {starts[state]:,} of {total:,} tries, "
                f"but the model gives that probability {mdp.start[state]:.4g}; an attribute "
                "initial_state_distrib states the start"
            )


def _divergence(hits: int, tries: int, probability: float) -> float:
    """Minus the logarithm of a bound on the chance of so lopsided a count."""
    sides = (hits, probability), (tries - hits, 1 - probability)
    return sum(n * math.log(n / tries / chance) if chance > 0 else math.inf for n, chance in sides if n)


def _describe(mdp: MDP, sample: Sample) -> str:
    next_state, reward, terminated = sample
    if next_state is None:
        return f"{'an ending' if terminated else 'an unknown state'} with reward {reward:.10g}"
    ending = ", terminated" if terminated else ""
    return f"state {mdp.state_names.show(next_state)} with reward {reward:.10g}{ending}"
