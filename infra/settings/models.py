"""Which models to use."""

from pydantic import BaseModel, ConfigDict, Field, SecretStr


class ModelSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    folder: str | None = Field(None, description="Where the models are kept. By default, in the Hugging Face cache.")
    embedder: str | None = Field(None, description="Another embedding model than ours: a hub name, or a folder.")


class LanguageSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    url: str | None = Field(None, description="An OpenAI-compatible endpoint. Unset, no text leaves the machine.")
    model: str = Field("default", description="The model to ask for there.")
    api_key: SecretStr | None = Field(None, description="Its key.")
    timeout: float = Field(60, gt=0, description="Seconds to wait for a reply.")
