"""`python -m isitright.replay`, which is `isitright replay`."""

import sys
from types import ModuleType

from .__main__ import main
from ._checks import replay


class _Callable(ModuleType):
    __call__ = staticmethod(replay)


if __name__ == "__main__":
    sys.exit(main("replay"))
else:
    # Once imported, this module takes the place of the function `isitright.replay`.
    sys.modules[__name__].__class__ = _Callable
