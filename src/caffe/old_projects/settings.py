"""The flags that a command's workers and child commands inherit, through the environment."""

import json
import os
from dataclasses import asdict, dataclass, field

VARIABLE = "RECAFFE_INHERITED_FLAGS"


@dataclass(frozen=True)
class Settings:
    python: int | None = None
    layer_modules: list[str] = field(default_factory=list)

    @classmethod
    def inherited(cls) -> "Settings":
        return cls(**json.loads(os.environ.get(VARIABLE, "{}")))

    def with_flags(self, python: int | None, layer_modules: list[str]) -> "Settings":
        modules = [os.path.abspath(name) if name.endswith(".py") else name for name in layer_modules]
        return Settings(python or self.python, list(dict.fromkeys(self.layer_modules + modules)))

    def pass_on(self) -> None:
        """Put these settings in the environment, for the processes that this one starts."""
        if self == Settings():
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = json.dumps(asdict(self))
