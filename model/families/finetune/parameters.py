"""The parameters of `finetune`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from graphs.views.encoder import EncoderParameters
from graphs.views.view import NONE
from model.settings import Settings

__all__ = ["FinetuneSettings"]


class FinetuneSettings(Settings, EncoderParameters):
    """It reads the texts themselves, and needs an encoder to begin from."""

    text_vectors: Literal["encoder"] = "encoder"
    encoder_rate: float = Field(default=3e-4, gt=0, description="The encoder's learning rate")
    encoder_steps: int = Field(default=40, ge=1, description="Training steps")
    tuned_layers: int = Field(default=2, ge=0, description="Top layers that learn; 0 is all")
    encoder_batch: int = Field(default=32, ge=2, description="Texts in a step")

    @model_validator(mode="after")
    def _has_an_encoder(self) -> Self:
        if self.encoder == NONE:
            raise ValueError("it needs a pretrained encoder, so give --encoder or choose another --model")
        return self
