"""Queues and walks that drift, with their exact answers. It shares no code with the package."""

from fractions import Fraction


def queue(size, servers=((Fraction(7, 10), Fraction(-1, 100)), (Fraction(9, 20), Fraction(-3, 2)))):
    """Each server is (the chance that the queue grows, its reward). It ends when it is empty."""
    return {0: {}} | {
        state: {
            action: [(up, min(state + 1, size - 1), pay, False), (1 - up, state - 1, pay, state == 1)]
            for action, (up, pay) in enumerate(servers)
        }
        for state in range(1, size)
    }


def queue_value(table, policy=None):
    """Of the longest queue. Getting one place down is a problem of its own, given those further up."""
    # The steps are exact; only their sum is rounded, far below float64, since it would take minutes.
    step, total = Fraction(0), 0
    for state in range(len(table) - 1, 0, -1):
        rows = table[state].values() if policy is None else [table[state][policy[state]]]
        step = max((pay + up * step) / down for (up, _, pay, _), (down, *_) in rows)
        total += (step.numerator << 200) // step.denominator
    return Fraction(total, 1 << 200)


def random_queue(random, size):
    """At least one server catches up. The others are cheaper, and may fall far behind."""
    servers = [(Fraction(random.randint(30, 47), 100), Fraction(-random.randint(50, 300), 100))]
    for _ in range(random.randint(1, 2)):
        servers.append((Fraction(random.randint(50, 95), 100), -Fraction(1, 10 ** random.randint(1, 6))))
    random.shuffle(servers)
    return queue(size, servers)


def random_walk(random, size):
    """Both ends pay and finish. One action pulls to the middle, and the others to either end."""
    pays = {0: random.choice([0, 1, -5]), size - 1: random.choice([1, 3])}
    pull = Fraction(random.randint(55, 90), 100)
    costs = [random.choice([0, Fraction(1, 1000)]), *(Fraction(random.randint(1, 20), 100) for _ in "lr")]
    table = {state: {} for state in range(size)}
    for state in range(1, size - 1):
        ups = [pull if 2 * state < size else 1 - pull, Fraction(2, 5), Fraction(3, 5)]
        for action, (up, cost) in enumerate(zip(ups, costs, strict=True)):
            moves = (up, state + 1), (1 - up, state - 1)
            table[state][action] = [(p, to, pays.get(to, 0) - cost, to in pays) for p, to in moves]
    return table


def walk_values(table, policy):
    """By the Thomas algorithm: V(s) = offset + slope × V(s + 1)."""
    lines = [(0, 0)]
    for state in range(1, len(table) - 1):
        (up, _, up_pay, _), (down, _, down_pay, _) = table[state][policy[state]]
        offset, slope = lines[-1]
        rest = 1 - down * slope
        lines.append(((up * up_pay + down * (down_pay + offset)) / rest, up / rest))
    values = [0]
    for offset, slope in reversed(lines):
        values.append(offset + slope * values[-1])
    return values[::-1]


def best_walk_values(table):
    policy = [0] * len(table)
    while True:
        values, before = walk_values(table, policy), list(policy)
        for state in range(1, len(table) - 1):
            worth = {a: sum(p * (r + values[to]) for p, to, r, _ in row) for a, row in table[state].items()}
            policy[state] = max(worth, key=lambda action: (worth[action], action == before[state]))
        if policy == before:
            return values
