from .errors import *
from .files import PACKAGE
from .substitutes import read_substitutes
from .gold import read_gold
