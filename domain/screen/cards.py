"""Card numbers. One long number in ten passes the Luhn check, so the check alone never decides."""

from collections.abc import Iterator

from stilltrue.domain.screen.rules import Rule, Span, any_of, compiled, has, is_all, whole

_GROUPED = r"\d{4}(?P<gap>[ .-]|  | - )(?:\d{4}(?P=gap)\d{4}(?P=gap)\d{3,4}(?:(?P=gap)\d{3}\b)?|\d{6}(?P=gap)\d{4,5})"
_NUMBER = rf"(?<![a-z0-9])(?<!\d[.-])(?=(?P<number>{_GROUPED}|\d{{12,19}})(?![a-z0-9]|[.-]\w))"
_WIDELY_ISSUED = r"(?:4\d{3}|5[1-5]\d\d|6011|65\d\d|35[2-8]\d)\d{12}|3[47]\d{13}"
_ISSUED = rf"{_WIDELY_ISSUED}|(?:2[2-7]|6[24])\d{{14}}|3[068]\d{{12}}"
_CARD_WORD = whole(r"""cards? visa master~card amex american~express discover diners jcb maestro union~pay cc ccn pan
    credit debit cv[vc] karte kreditkarte carte tarjeta""")
_LABEL = (
    r"(?:\b(?:card|cc) ?(?:number|num|no\.?|#)|\b(?:credit|debit) ?card|kartennummer|numero de (?:carte|tarjeta|cartao)"
    r"|numero (?:della|di) carta|卡号|カード番号|카드 ?번호|нoмep кapты)"
    r"(?: is| was| ist| est| es| e| ?[:：=是は])? ?$"
)
_OTHER_CARD = whole("gift loyalty sim library fuel rate trello membership reward id") + "[ -]cards?"
ID_WORD = whole(r"""ids? u?uid orders? tracking trace span invoice ref reference serial imei iccid sku barcode ean gtin
    upc isbn ticket campaign ads? adset account act pixel transaction txn timestamp ts epoch time shipment parcel
    consignment waybill awb po batch lot policy claim case booking confirmation version build offset sequence seq hash
    checksum nonce count bytes part item product model member(?:ship)? loyalty voucher licen[cs]e contract permit docket
    meter asset job run event message thread target supersedes superseded~by subject tenant phone tel fax
    code""")
_ALSO_ID = r"\b(?:customer|user|key|token|cursor|record|row|page|post|(?!paid|said|valid)\w+id)\W{1,3}$"
_LOOK_BACK = 60


def _cards(text: str) -> Iterator[Span]:
    done = 0
    for match in compiled(_NUMBER).finditer(text):
        start, end = match.span("number")
        if start < done:
            continue
        before, after = text[max(start - _LOOK_BACK, 0) : start], text[end : end + 30]
        number = match["number"]
        # A last group of three may be the card's own, or its security code.
        readings = {number, number[:-3]} if match["gap"] and has(r"\D\d{3}$", number) else {number}
        if any(_is_card(reading, before, after) for reading in readings):
            done = end
            yield Span(start, end, "a card number")


def _is_card(number: str, before: str, after: str) -> bool:
    from stdnum import luhn

    digits = "".join(filter(str.isdigit, number))
    before = compiled(_OTHER_CARD).sub("id", before.replace("_", " "))
    if has(_LABEL, before):
        return True  # of whatever issuer; if mistyped, it is most of a card number all the same
    if not luhn.is_valid(digits):
        return False
    names = compiled(f"({_CARD_WORD})|{ID_WORD}").findall(before)
    has_expiry = has(r"^\W{1,3}(?:exp|cv[vc]|valid|[01]\d/\d\d\b)", after)
    if has_expiry or (names and names[-1]):
        return True
    if any(names) and not has(rf"{ID_WORD}(?: number| no\.?)?(?: is)?\W{{0,4}}$", before):
        return is_all(_ISSUED, digits)
    if digits != number:
        is_id = has(rf"{ID_WORD}(?: number| no\.?)?(?: is)?\W{{0,4}}$|\b\d{{4}} $", before)
        is_field = is_all(r"[a-z ]+: ", before)
        return is_all(_ISSUED, digits) and (is_field or not is_id)
    paying = any_of(r"charg\w+ pay\w* paid bill\w*")
    if has(rf"\b{paying}\b.{{0,40}} (?:to|on|with|using) $", before):
        return is_all(_ISSUED, digits)
    is_id = has(rf"{ID_WORD}(?:\W+\w+){{0,4}}\W*$|[/#=:.-]$|{_ALSO_ID}", before[-45:])
    return is_all(_WIDELY_ISSUED, digits) and not is_id


RULES = [Rule(r"(?:^|[^a-z0-9])(?:\d{12}|\d{4}[ .-]{1,3}(?:\d{4}[ .-]{1,3}\d{4}|\d{6}))", _cards)]
