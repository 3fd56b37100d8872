"""Reading back the memories that `history` and `show` wrote."""

from dataclasses import replace

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.infra.spreadsheet import unguarded


def as_record(delivery: Delivery, *, spreadsheet: bool) -> Delivery:
    """Any other delivery is left as it is."""
    row = delivery.body
    if not row or not row.keys() >= {"state", "recorded_at"}:
        return delivery
    if row["state"] == "corrected":
        return Delivery(origin=delivery.origin, skip="the row is a memory that was corrected, and so was never true")
    if spreadsheet:
        row = {name: unguarded(cell) for name, cell in row.items()}
    # Rivals that start together then tie again. Otherwise the later row would close the earlier.
    said = min(str(row[name]) for name in ("valid_from", "recorded_at") if name in row)
    return replace(delivery, body={"time": said} | row if row["state"] == "current" else row)
