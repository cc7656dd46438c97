"""Homework, right and wrong, in the styles that students write."""

import copy
import random
from collections import defaultdict

import numpy as np


def q_of(env, V, s, a, gamma):
    return sum(p * (r + gamma * V[t] * (not done)) for p, t, r, done in env.P[s][a])


def book(env, gamma, theta=1e-4, q=q_of, best=max, change=lambda new, old: abs(new - old)):
    V = np.zeros(env.observation_space.n)
    while True:
        delta = 0
        for s in range(env.observation_space.n):
            v = V[s]
            V[s] = best([q(env, V, s, a, gamma) for a in range(env.action_space.n)])
            delta = max(delta, change(V[s], v))
        if delta < theta:
            break
    return V, [int(np.argmax([q(env, V, s, a, gamma) for a in env.P[s]])) for s in env.P]


def coarse(env, gamma):
    return book(env, gamma, theta=1e-2)


def two_arrays(env, discount_factor=1.0, tol=1e-2):
    P = env.unwrapped.P
    V = [0] * len(P)
    while True:
        new = [max(q_of(env, V, s, a, discount_factor) for a in P[s]) for s in P]
        yield new
        if max(abs(x - y) for x, y in zip(new, V, strict=True)) < tol:
            return
        V = new


def shuffled_dict(env, gamma):
    V, order, delta = defaultdict(float), list(env.P), 1
    while delta > 1e-3:
        random.Random(len(V)).shuffle(order)
        old = copy.copy(V)
        for s in order:
            V[s] = max(q_of(env, V, s, a, gamma) for a in env.P[s])
        delta = max(abs(V[s] - old[s]) for s in order)
        print("delta", delta)
    return V


def q_iteration(P, gamma):
    Q = {s: dict.fromkeys(P[s], 0.0) for s in P}
    for _ in range(150):
        for s in P:
            for a in P[s]:
                Q[s][a] = sum(p * (r + (0 if d else gamma * max(Q[t].values()))) for p, t, r, d in P[s][a])
    return Q


def matrices(env, overwrite=False):
    T, R = np.zeros((env.nS, env.nA, env.nS)), np.zeros((env.nS, env.nA))
    for s in range(env.nS):
        for a in range(env.nA):
            for p, t, r, done in env.P[s][a]:
                R[s, a] += p * r
                if not done:
                    T[s, a, t] = p if overwrite else T[s, a, t] + p
    return T, R


def vectorised(env, gamma, overwrite=False):
    T, R = matrices(env, overwrite)
    V = np.zeros(env.nS, np.float32)
    while not np.allclose(V, new := (R + gamma * T @ V).max(axis=1)):
        V = new
    return (R + gamma * T @ V).argmax(axis=1), V


def exact_policy_iteration(env, gamma, rounds=100):
    (T, R), states, pi = matrices(env), np.arange(env.nS), np.zeros(env.nS, int)
    for _ in range(rounds):
        V = np.linalg.solve(np.eye(env.nS) - gamma * T[states, pi], R[states, pi])
        old, pi = pi, (R + gamma * T @ V).argmax(axis=1)
        if (old == pi).all():
            break
    return V, pi


def evaluation(policy, env, discount_factor=1.0, theta=1e-2, weight=lambda row, a: row[a]):
    V = np.zeros(env.nS)
    while True:
        old = V.copy()
        for s in range(env.nS):
            V[s] = sum(weight(policy[s], a) * q_of(env, V, s, a, discount_factor) for a in range(env.nA))
        if np.abs(V - old).max() < theta:
            return V


def one_hot_policy_iteration(env, gamma):
    policy = np.ones((env.nS, env.nA)) / env.nA
    while True:
        V = evaluation(policy, env, gamma)
        new = np.eye(env.nA)[[np.argmax([q_of(env, V, s, a, gamma) for a in env.P[s]]) for s in env.P]]
        if (new == policy).all():
            return policy, V, "converged"
        policy = new


def last_of_ties(env, gamma):
    V, _ = book(env, gamma)
    return {s: max(reversed(env.P[s]), key=lambda a: q_of(env, V, s, a, gamma)) for s in env.P}


def policy_of_floats(env, gamma):
    return np.array(coarse(env, gamma)[1], float)


def yields_then_returns(env, gamma):
    yield from two_arrays(env, gamma)
    return book(env, gamma)[1]


def terminal_set(env, gamma):
    ends = {t for s in env.P for a in env.P[s] for _, t, _, done in env.P[s][a] if done}
    V = np.random.default_rng(0).random(env.nS) * [s not in ends for s in env.P]
    for _ in range(100):
        for s in set(env.P) - ends:
            V[s] = max(sum(p * (r + gamma * V[t]) for p, t, r, _ in env.P[s][a]) for a in env.P[s])
    return V


def all_ties(env, gamma, theta):
    V, _ = book(env, gamma, theta)
    ties = [[a for a in env.P[s] if q_of(env, V, s, a, gamma) > V[s] - 1e-3] for s in env.P]
    return {"V": V, "policy": ties}


def deterministic_evaluation(env, pi, gamma):
    V = dict.fromkeys(env.P, 0.0)
    for _ in range(200):
        V = {s: q_of(env, V, s, pi[s], gamma) for s in env.P}
    return V


def dict_evaluation(env, policy, gamma):
    V = [0.0] * len(env.P)
    for _ in range(200):
        V = [sum(p * q_of(env, V, s, a, gamma) for a, p in policy[s].items()) for s in env.P]
    return V


RIGHT = [
    *(book, coarse, two_arrays, shuffled_dict, q_iteration, vectorised, exact_policy_iteration),
    *(one_hot_policy_iteration, last_of_ties, policy_of_floats, yields_then_returns, terminal_set),
    *(all_ties, evaluation, deterministic_evaluation, dict_evaluation),
]


def with_term(term):
    def q(env, V, s, a, gamma):
        return sum(term(p, r, V[t], done, gamma) for p, t, r, done in env.P[s][a])

    return lambda env, gamma: book(env, gamma, q=q)


def by_next_state(env, V, s, a, gamma):
    outcomes = {t: (p, r, done) for p, t, r, done in env.P[s][a]}
    return sum(p * (r + gamma * V[t] * (not done)) for t, (p, r, done) in outcomes.items())


def last_outcome(env, V, s, a, gamma):
    for p, t, r, done in env.P[s][a]:
        q = p * (r + gamma * V[t] * (not done))
    return q


IN_THE_LOOP = {
    "`terminated` is ignored": with_term(lambda p, r, v, done, g: p * (r + g * v)),
    "gamma is left out": with_term(lambda p, r, v, done, g: p * (r + v * (not done))),
    "discounts the reward too": with_term(lambda p, r, v, done, g: p * g * (r + v * (not done))),
    "is on the reward": with_term(lambda p, r, v, done, g: p * (g * r + v * (not done))),
    "always 0.9": lambda env, gamma: book(env, 0.9),
    "weights only the reward": with_term(lambda p, r, v, done, g: p * r + g * v * (not done)),
    "is skipped": with_term(lambda p, r, v, done, g: 0 if done else p * (r + g * v)),
    "Sum them with": lambda env, gamma: book(env, gamma, q=by_next_state),
    "Sum their probabilities": lambda env, gamma: vectorised(env, gamma, overwrite=True)[::-1],
    "only the last outcome": lambda env, gamma: book(env, gamma, q=last_outcome),
    "starts at 0": lambda env, gamma: book(env, gamma, best=lambda q: max(0, *q)),
    "signed change": lambda env, gamma: book(env, gamma, change=lambda new, old: new - old),
    "without abs": lambda env, gamma: book(env, gamma, change=lambda new, old: old - new),
}
"""By some words of the advice that each should get. Each returns (V, policy)."""


def stale_policy(env, gamma):
    policy = [int(np.argmax([q_of(env, np.zeros(env.nS), s, a, gamma) for a in env.P[s]])) for s in env.P]
    return book(env, gamma)[0], policy


def no_copy(env, gamma):
    V = np.zeros(env.nS)
    while True:
        old = V
        for s in env.P:
            V[s] = max(q_of(env, old, s, a, gamma) for a in env.P[s])
        if np.abs(V - old).max() < 1e-6:
            return V


def whole_numbers(env, gamma):
    V = np.array([0] * env.nS)
    for _ in range(100):
        for s in env.P:
            V[s] = max(q_of(env, V, s, a, gamma) for a in env.P[s])
    return V


def undiscounted_policy(env, gamma):
    V, _ = book(env, gamma)
    return V, [int(np.argmax([q_of(env, V, s, a, 1) for a in env.P[s]])) for s in env.P]


def four_actions(env, gamma):
    return [max(q_of(env, [0] * 16, s, a, gamma) for a in range(4)) for s in range(16)]


def forgets_to_return(env, gamma):
    book(env, gamma)


WRONG = IN_THE_LOOP | {
    "but the policy is stale": stale_policy,
    "makes no copy": no_copy,
    "whole numbers": whole_numbers,
    "where the policy is worked out, the discount": undiscounted_policy,
    "can still be improved": lambda env, gamma: exact_policy_iteration(env, gamma, rounds=2),
    "too soon": lambda env, gamma: book(env, gamma, theta=1),
    "a size may be fixed": four_actions,
    "returns None": forgets_to_return,
    "need defaults": lambda env, gamma, rounds: book(env, gamma),
    "takes action 7": lambda env, gamma: (book(env, gamma)[0], [7] * env.nS),
    "policy is stale": lambda env, gamma: [book(env, gamma)[0], [{a} for a in stale_policy(env, gamma)[1]]],
    "same weight": lambda env, policy, gamma: evaluation(
        policy, env, gamma, weight=lambda row, a: 1 / len(row)
    ),
    "likeliest": lambda env, pi, gamma: evaluation(pi, env, gamma, weight=lambda row, a: a == row.argmax()),
}
