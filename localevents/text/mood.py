"""Names for sentiment values."""

import numpy as np

# Close to the best macro recall on SemEval posts that were kept out of a trial fit.
NEGATIVE_BELOW, POSITIVE_ABOVE = -0.2, 0.25
SENTIMENT_LABELS = ("negative", "neutral", "positive")


def sentiment_label(values: np.ndarray) -> np.ndarray:
    """The label of each value, as an array of strings."""
    values = np.asarray(values)
    return np.array(SENTIMENT_LABELS)[1 + (values > POSITIVE_ABOVE) - (values < NEGATIVE_BELOW)]
