"""How a team's own events become records."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

EXPRESSIONS = ("when", "record", "failure", "fix")


class TopicMapping(BaseModel):
    """All but `topic` are JMESPath, over `value`, `key`, `headers`, `topic` and `timestamp`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    topic: str = Field(description="A topic's name, in which `*` stands for anything.")
    when: str | None = Field(None, description="Which of its messages. By default all.")
    record: str | None = Field(None, description="The record that one makes, or a list of them.")
    failure: str | None = Field(None, description="Or a tool's failure, with `thread`, `tool` and `error`.")
    fix: str | None = Field(None, description="Or a success, with `thread`, `tool` and the `fix` that brought it.")

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        import jmespath

        if [self.record, self.failure, self.fix].count(None) != 2:
            raise ValueError("a mapping has exactly one of `record`, `failure` and `fix`")
        for name in EXPRESSIONS:
            try:
                if (expression := getattr(self, name)) is not None:
                    jmespath.compile(expression)
            except jmespath.exceptions.JMESPathError as error:
                raise ValueError(f"`{name}` is not JMESPath: {' '.join(str(error).split())}") from None
        return self
