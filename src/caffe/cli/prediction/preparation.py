"""Signs in a classifier's scores that its pictures were not prepared as they were in training."""

import numpy as np

from ...core.shapes import Floats

# Trained classifiers put their best class up to about 30 ahead of a typical one, before the softmax.
EXTREME_LEAD = 80
LEAST_CLASSES_TO_BE_FLAT = 10


def symptom(scores: Floats) -> str:
    is_probability = scores.min() >= 0 and abs(scores.sum() - 1) < 1e-3
    logits = np.log(np.maximum(scores.astype(np.float64), 1e-45)) if is_probability else scores
    if logits.max() - np.median(logits) > EXTREME_LEAD / (1 + (len(scores) == 2)):
        return "far more extreme than a trained net's usually are"
    if is_probability and len(scores) >= LEAST_CLASSES_TO_BE_FLAT and scores.max() < 1.5 / len(scores):
        return "nearly the same for all classes"
    return ""


def advice(scores: Floats, has_mean: bool, has_scale: bool) -> str:
    """Nothing, unless the scores look wrong and a mean or a scale is missing."""
    if (has_mean and has_scale) or not (found := symptom(scores)):
        return ""
    flags = ["-scale (such as 1/255)"] * (not has_scale) + ["-mean (such as 104,117,123)"] * (not has_mean)
    return f"The scores are {found}. The net may need a {' or a '.join(flags)}, as in its training."
