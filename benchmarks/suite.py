"""Which models each job runs."""

from dataclasses import dataclass
from pathlib import Path

from . import nets
from .models import Model
from .race import Pythons

# For each role: the names to look for in a folder of models, and our own nets. Some come with a batch size.
ROLES = {
    "classifiers": (
        "lenet alexnet googlenet squeezenet11 mobilenet_v2 resnet50 vgg16 nin open_nsfw inception_v3",
        "digits wide stacked branching residual separable",
    ),
    "cold": ("lenet squeezenet11 mobilenet_v2 googlenet resnet50 vgg16", "digits separable residual"),
    "pyramid": ("mtcnn_pnet", "scanner"),
    "growth": ("squeezenet11 resnet50", "separable residual"),
    "training": (
        "lenet:64 cifar10_quick:100 alexnet:16 googlenet:8 resnet50:8 mobilenet_v2:8 open_nsfw:8",
        "digits:64 thumbnails:100 wide:16 branching:8 residual:8 separable:8",
    ),
    "raw records": ("lenet:64", "digits:64"),
    "JPEGs": ("alexnet:32", "wide:32"),
    "annotated JPEGs": ("mobilenet_ssd:8", ""),
    "gpu": (
        "lenet:64 cifar10_quick:100 googlenet:32 resnet50:32 mobilenet_v2:32",
        "digits:64 thumbnails:100 branching:32 residual:32 separable:32",
    ),
    "gpu feeding": ("resnet50:32", "residual:32"),
    "cores": ("squeezenet11 mobilenet_v2 resnet50", "separable residual"),
    "scaling": ("cifar10_quick:100", "thumbnails:100"),
}


@dataclass(frozen=True)
class Suite:
    pythons: Pythons
    folder: Path | None
    work: Path
    only: list[str]  # if any, these take the place of every role's models

    def model(self, name: str) -> Model:
        return Model(name, self.folder and self.folder / name, self.work)

    def everything(self) -> list[Model]:
        return [self.model(name) for name in self.only or self._names()]

    def _names(self) -> list[str]:
        return (
            sorted(path.parent.name for path in self.folder.glob("*/deploy.prototxt"))
            if self.folder
            else list(nets.NETS)
        )

    def with_batches(self, role: str) -> list[tuple[Model, int]]:
        usual = dict(entry.partition(":")[::2] for entry in ROLES[role][self.folder is None].split())
        names = self.only or [name for name in usual if name in self._names()]
        return [(self.model(name), int(usual.get(name) or 8)) for name in names]

    def models(self, role: str) -> list[Model]:
        return [model for model, _ in self.with_batches(role)]
