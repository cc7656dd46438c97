"""The exceptions and the warning of the package."""


class ModelError(ValueError):
    """A model, or the file that holds it, is not a valid MDP. The message names the place."""


class UnboundedError(ModelError):
    """At gamma = 1 the total reward does not exist, because some loop does not lose on average."""


class PrecisionWarning(RuntimeWarning):
    """float64 cannot prove the requested tolerance. The solution's `error_bound` is still true."""
