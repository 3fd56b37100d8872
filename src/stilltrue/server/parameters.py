"""The parameters that routes share. The ledger reads and checks their values."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, WithJsonSchema

from stilltrue.domain.records import SCOPES

T = TypeVar("T")

DEFAULT_PAGE, MAX_PAGE = 500, 1000

_LOST_PLUS = re.compile(r"(?<=\d:\d\d)(\.\d+)? (?=\d\d(?::?\d\d)?$)")


def _with_plus(time: str) -> str:
    """In a query string, the unescaped `+` of a UTC offset arrives as a space."""
    return _LOST_PLUS.sub(r"\1+", time)


Time = Annotated[
    str, Field(max_length=100, examples=["2026-07-01", "2026-06-30T09:12:00Z"]), AfterValidator(_with_plus)
]
Scope = Annotated[str, WithJsonSchema({"type": "string", "examples": list(SCOPES)})]


class Asking(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def given(self, *without: str) -> dict[str, Any]:
        """As arguments of the ledger's method, less those of paging."""
        return self.model_dump(exclude_none=True, exclude={"cursor", *without})


class InQuery(Asking):
    """The gate has refused unknown parameters already, and takes `tenant` on every route."""

    model_config = ConfigDict(extra="ignore")


class Filters(BaseModel):
    scope: Scope | None = Field(None, description="Only this scope.")
    subject: str | None = Field(None, description="Only this subject.")
    attribute: str | None = Field(None, description="Only this attribute.")


class Known(BaseModel):
    known_at: Time | None = Field(None, description="As the ledger had it recorded then. By default now.")


class Clocks(Known):
    valid_at: Time | None = Field(None, description="What was true then. By default `known_at`.")


class Paging(InQuery):
    limit: int = Field(DEFAULT_PAGE, ge=1, le=MAX_PAGE, description="The most items in the page.")
    cursor: str | None = Field(None, description="The last page's `next_cursor`. Send the other parameters unchanged.")


@dataclass(frozen=True, slots=True)
class Items(Generic[T]):
    """A list that is short enough to need no pages."""

    items: list[T]
