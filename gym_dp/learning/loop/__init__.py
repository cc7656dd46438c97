"""What the learners' loops share: the table, the moves of an episode, and the sources of experience."""
