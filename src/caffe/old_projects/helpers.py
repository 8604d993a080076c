"""The functions that translated code calls. It sees this module under the name `__old__`."""

# ruff: noqa: F401

from builtins import slice

from .libraries.arrays import assignable, item, taking_arrays
from .libraries.lookup import attribute, import_all, imported, module
from .libraries.opencv import with_picture
from .python2.arithmetic import add, divide, divide_truly, in_place, modulo, multiply, power, shift, subtract
from .python2.classes import exception, with_todays_methods
from .python2.conversions import as_called_in_python_2, item_in_python_2
from .python2.evaluation import exec_statement
from .python2.ordering import Ordered, at_least, at_most, equal, greater, is_in, is_not_in, less, unequal
from .python2.printing import print_items
