"""Erasure. What is to be erased travels in the body, which no proxy logs."""

from pydantic import Field

from stilltrue.server.gate import View, needs, router
from stilltrue.server.parameters import Asking, Items, Scope
from stilltrue.services.erasure.receipt import Preview, Receipt

routes = router("erase")


class Erasure(Asking):
    """Either `id`, or `subject` and optionally `scope`, or `whole_tenant` with the `tenant`'s name."""

    id: str | list[str] | None = None
    subject: str | None = None
    scope: Scope | None = None
    whole_tenant: bool = False
    tenant: str | None = None
    anyway: bool = Field(False, description="Go on though the subject is stored only in another spelling or scope.")
    reason: str | None = Field(None, description="Why. It is kept, less any erased name or text.")


@routes.post("/erasures/preview", **needs("erase"))
def preview_erasure(view: View, body: Erasure) -> Preview:
    """What the same erasure would take now. Changes nothing."""
    return view.erasure_preview(**body.given("reason"))


@routes.post("/erasures", **needs("erase"))
def erase(view: View, body: Erasure) -> Receipt:
    """Remove content for good. A 503 with a `receipt` means it is gone from view but not yet from the files: repeat."""
    return view.erase(**body.given())


@routes.get("/erasures", **needs("erase"))
def list_receipts(view: View) -> Items[Receipt]:
    """The receipts of the tenant's erasures, oldest first."""
    return Items(view.receipts())
