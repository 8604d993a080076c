"""Signs in a classifier's scores that its pictures were not prepared as they were in training."""

import numpy as np

from ...core.shapes import Floats

# Trained classifiers put their best class up to about 30 ahead of a typical one, before the softmax.
EXTREME_LEAD = 80
LEAST_CLASSES_TO_BE_FLAT = 10


def symptom(scores: Floats) -> str:
    """Say what looks wrong with the scores, or return ""."""
    is_probability = scores.min() >= 0 and abs(scores.sum() - 1) < 1e-3
    logits = np.log(np.maximum(scores.astype(np.float64), 1e-45)) if is_probability else scores
    limit = EXTREME_LEAD / 2 if len(scores) == 2 else EXTREME_LEAD  # the median of two lies halfway
    if logits.max() - np.median(logits) > limit:
        return "far more extreme than a trained net's usually are"
    if is_probability and len(scores) >= LEAST_CLASSES_TO_BE_FLAT and scores.max() < 1.5 / len(scores):
        return "nearly the same for all classes"
    return ""


def advice(scores: Floats, has_mean: bool, has_scale: bool) -> str:
    """Return a warning if the scores look wrong while a mean or a scale is missing, and otherwise ""."""
    if (has_mean and has_scale) or not (found := symptom(scores)):
        return ""
    given = {"-scale (such as 1/255)": has_scale, "-mean (such as 104,117,123)": has_mean}
    flags = [flag for flag, is_given in given.items() if not is_given]
    return f"The scores are {found}. The net may need a {' or a '.join(flags)}, as in its training."
