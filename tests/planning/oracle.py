"""The truth about small models, from every policy in exact fractions. It shares no code with the package."""

from fractions import Fraction
from itertools import product
from math import inf
from random import Random

from hypothesis import strategies as st


class Unbounded(Exception):
    pass


def gauss(matrix, right):
    rows = [[*row, value] for row, value in zip(matrix, right, strict=True)]
    for column in range(len(rows)):
        pivot = next(at for at in range(column, len(rows)) if rows[at][column])
        rows[column], rows[pivot] = rows[pivot], rows[column]
        rows[column] = [Fraction(entry) / rows[column][column] for entry in rows[column]]
        for at, row in enumerate(rows):
            if at != column and row[column]:
                rows[at] = [a - row[column] * b for a, b in zip(row, rows[column], strict=True)]
    return [row[-1] for row in rows]


def policy_values(table, policy, gamma):
    """`policy[state]` is {action: probability}. The state None is the end of the episode."""
    move = {state: {} for state in table}
    reward, paying = dict.fromkeys(table, Fraction(0)), set()
    for state, actions in table.items():
        for action, share in policy[state].items() if actions else ():
            mean = sum(chance * pay for chance, _, pay, _ in actions[action])
            reward[state] += share * mean
            paying |= {state} if mean else set()
            for chance, to, _, terminated in actions[action]:
                to = None if terminated else to
                move[state][to] = move[state].get(to, 0) + share * chance
    reach = {state: {state, *move[state]} for state in table} | {None: {None}}
    for _ in table:
        reach = {state: set().union(*(reach[to] for to in seen)) for state, seen in reach.items()}
    values = {}
    if gamma == 1:
        for state in table:
            if None not in reach[state] and all(state in reach[to] for to in reach[state]):
                values[state] = 0 if not reach[state] & paying else -inf
                if values[state] and _gain(sorted(reach[state]), move, reward) >= 0:
                    raise Unbounded
        doomed = {state for state, value in values.items() if value}
        values |= {state: -inf for state in table if reach[state] & doomed}
    rest = [state for state in table if state not in values]
    matrix = [[(state == to) - Fraction(gamma) * move[state].get(to, 0) for to in rest] for state in rest]
    values |= dict(zip(rest, gauss(matrix, [reward[state] for state in rest]), strict=True))
    return [values[state] for state in table]


def _gain(states, move, reward):
    balance = [[move[source].get(to, 0) - (source == to) for source in states] for to in states[1:]]
    shares = gauss([*balance, [1] * len(states)], [0] * len(balance) + [1])
    return sum(share * reward[state] for share, state in zip(shares, states, strict=True))


def earned(table, actions, gamma):
    return policy_values(table, [{int(action): 1} for action in actions], gamma)


def optimal_values(table, gamma):
    choices = product(*(list(actions) or [0] for actions in table.values()))
    return [max(column) for column in zip(*(earned(table, one, gamma) for one in choices), strict=True)]


def as_floats(table):
    return {
        state: {
            action: [(float(chance), to, float(pay), ends) for chance, to, pay, ends in outcomes]
            for action, outcomes in actions.items()
        }
        for state, actions in table.items()
    }


def distance(computed, exact):
    if computed == -inf or exact == -inf:
        return 0 if computed == exact else inf
    return abs(Fraction(float(computed)) - exact)


GAMMAS = st.sampled_from([1, 1, 1, 1, 0, 0.5, 0.99, 0.9999])
REWARDS = [[0, 0, 0, 1], [0, 0, -1, -2], [-1], [-3, -2, -1, 0, 0, 1], [-1, 0, 1], [-7, -7, 2], [0]]


def random_table(random):
    """Few distinct numbers, so that ties, free loops, dead ends and loops that break even are common."""
    states = range(random.choice([1, 2, 3, 3, 4, 4, 5]))
    rewards = random.choice(REWARDS)
    final_rewards = random.choice([rewards, [-2, 0, 1, 1, 5]])
    ending = random.choice([0.08, 0.15, 0.35])
    table = {}
    for state in states:
        table[state] = {}
        for action in random.choice([[0, 1], [0], [0, 1, 2], [1], [0, 2], [1, 2], [0, 1], []]):
            weights = random.choice([[1], [1], [1], [1, 1], [1, 2], [1, 9], [1, 1, 1], [1, 2, 97]])
            outcomes = table[state][action] = []
            for weight in weights:
                terminated = random.random() < ending
                pay = random.choice(final_rewards if terminated else rewards)
                outcomes.append((Fraction(weight, sum(weights)), random.choice(states), pay, terminated))
    return table


def tables():
    # Drawn from a seed, because Hypothesis's own choices favour models too simple to have awkward loops.
    return st.integers(0, 2**32).map(Random).map(random_table)
