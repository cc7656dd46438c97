"""The long-run average reward. Its *gain* is a state's average, and its *relative values* solve

    gain + h(s) = maxₐ r(s, a) + Σ p(s′ | s, a) h(s′).

Every proof rests on one fact (Puterman, theorem 8.5.5). For any h at all, over states that are never left,
the best gain and that of the greedy policy lie between the least and the greatest entry of Th - h.
"""
