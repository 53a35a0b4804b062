"""Reading a model file back. It holds data only, and no code is run."""

import json
import os
from pathlib import Path

from nnlab import files
from nnlab.errors import InputError
from nnlab.estimators import model_file
from nnlab.estimators.base import Estimator
from nnlab.estimators.linear import LogisticRegression, Majority, Mean, Perceptron, Ridge
from nnlab.estimators.mlp import MLPClassifier, MLPRegressor
from nnlab.estimators.trained import LabNetwork, LabPerceptron

ESTIMATORS = Mean, Majority, Ridge, LogisticRegression, Perceptron, MLPRegressor, MLPClassifier
KINDS: dict[str, type[Estimator]] = {kind.__name__: kind for kind in (*ESTIMATORS, LabNetwork, LabPerceptron)}


def load_model(path: str | os.PathLike[str]) -> Estimator:
    """Return the estimator that `save` or a lab wrote, ready to predict."""
    file = Path(path).expanduser()
    try:
        document = json.loads(files.read(file))
        if document["format"] > model_file.FORMAT:
            raise InputError(f"{file.name} has format {document['format']}, which needs a newer nnlab.")
        model = KINDS[document["model"]](**document["settings"])
        learnt = model_file.unpack(document)
        if model.is_classifier != ("classes_" in learnt):
            raise ValueError("the target does not match the model")
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file.name} is not a model file ({cause}). A lab's ends in .model.json.") from None
    vars(model).update(learnt)
    return model
