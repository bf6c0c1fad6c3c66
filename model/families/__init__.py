"""Our own families, in the order in which a search takes them up."""

from model.families.finetune import FinetuneFamily
from model.families.mi_delight import MiDelightFamily
from model.families.propagate import PropagateFamily
from model.families.ridge import RidgeFamily
from model.families.shine import ShineFamily

__all__ = ["FAMILIES"]

FAMILIES = (MiDelightFamily(), ShineFamily(), PropagateFamily(), RidgeFamily(), FinetuneFamily())
