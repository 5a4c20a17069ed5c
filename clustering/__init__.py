from .measurement import measure
