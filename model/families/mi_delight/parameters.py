"""The parameters of MI-DELIGHT."""

from typing import Literal, Self

from pydantic import Field, model_validator

from model.settings import GraphModelSettings

__all__ = ["MiDelightSettings"]


class MiDelightSettings(GraphModelSettings):
    """MI-DELIGHT, with the defaults of its authors' code."""

    augmentation: Literal["wordnet", "deletion", "context"] = "wordnet"
    dropout: float = Field(default=0.7, ge=0, le=0.99)
    weight_decay: float = Field(default=1e-4, ge=0)
    # It grows overconfident while its accuracy still rises, so the Brier score alone would stop it early.
    mistake_weight: float = Field(default=2.0, ge=0)
    temperature: float = Field(default=0.5, gt=0, description="τ of the contrastive losses")
    ccl_temperature: float | None = Field(
        default=None, gt=0, description="The cluster loss's own τ; null shares `temperature`"
    )
    icl_weight: float = Field(default=1.0, ge=0, description="η, the weight of the instance loss")
    ccl_weight: float = Field(default=1.0, ge=0, description="ζ, the weight of the cluster loss")
    heads: Literal["hierarchical", "parallel"] = Field(
        default="hierarchical", description="Projections for the losses: `hierarchical` or `parallel`"
    )
    contrast_batch: int = Field(default=256, ge=0, description="Texts contrasted in a step; 0 is exact")

    @model_validator(mode="after")
    def _has_negatives(self) -> Self:
        if self.contrast_batch == 1:
            raise ValueError("contrast_batch must be 0 (all texts) or at least 2")
        return self
