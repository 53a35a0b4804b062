"""R's random numbers, `neuralnet` and `glm`: R's argument names, R's defaults and R's digits."""

from nnlab.r._glm import Glm, glm
from nnlab.r._gwplot import gwplot
from nnlab.r._neuralnet import Neuralnet, neuralnet
from nnlab.r._random import Random

__all__ = ["Glm", "Neuralnet", "Random", "glm", "gwplot", "neuralnet"]
