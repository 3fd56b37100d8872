"""A person's pay, home, birth date and private life, and financials that are marked as confidential."""

from collections.abc import Iterator, Mapping

from stilltrue.domain.screen.people import MONEY, PRONOUN, is_particular
from stilltrue.domain.screen.rules import Rule, Span, any_of, by_sentence, compiled, has, short_cue, whole

_PAY_NOUN = r"""salary wages? compensation remuneration take~home severance stipend pay~(?:rise|raise|cut|check|slip)
    (?:base|annual|hourly|monthly|gross|net)~pay (?:signing|retention|annual|year~end)~bonus total~comp stock~options
    rsus"""
_PERIOD = (
    r"(?:an?|per|/) ?(?:year|yr|annum|hour|hr|month|week)\b"
    r"|\b(?:annually|base|ote|gross|before tax|plus (?:bonus|commission|equity))\b"
)
_PAY = "|".join(
    [
        whole(_PAY_NOUN),
        r"(?:'s|\bhis|\bher|\bmy) (?:[\w-]{1,12} )?"
        r"(?:pay|raise|bonus|income|pension|hourly rate|commission (?:was|came|last|che\w+))\b",
        r"\b(?:hired|promoted)(?: \w{1,20})? (?:at|on) [$£€]",
        r"\b(?:got|received|gets|given|awarded|gave \w{1,20}|for) an? (?:\S{1,12} ){0,2}(?:raise|bonus)\b",
        r"\b(?:earn(?:s|ed|ing)|I earn|(?:takes?|took) home) (?:\w{1,9} ){0,3}[$£€\d]",
        r"^(?:pay|bonus|income): |\bbonus (?:was|came to|of) |\b(?:pension|base) of [$£€]",
        r"(?-i:[A-Z][a-z]{1,15}) (?:made|negotiated|cleared) [$£€]?\d{1,3}(?:k|,\d{3})"
        r" (?:in commission|a year|last year)",
        r"\boffered (?-i:[A-Z])\w{1,20} [$£€]?\d{2,3}(?:k|,\d{3}) (?:plus|to (?:stay|join))",
        r"(?:(?-i:[A-Z][a-z]{1,15})|\bour \w{1,20}) is (?:on|paid) [$£€]?\d{2,3}(?:k|,\d{3})\b"
        r"(?! (?!plus|and|with|now)\w)",
        r"\bpay(?:s|ing)? (?:the|our) [\w ]{1,25}, \w{1,20}, [$£€]",
        r"\b(?:makes|draws) (?:about |around |over )?[$£€]\d{2,3}(?:k|,\d{3})\b(?!,\d| (?:in|from|off|per sale))",
        r"\b(?:bumped|raised|moved|started) (?:him|her|(?-i:[A-Z])\w{1,20}) (?:up )?(?:to|at|on) \S{1,12} "
        r"(?:an|per) hour",
    ]
)
_PAID = (
    r"\b(?:makes|making|(?:is|was|gets|being|be|'s) (?:now |currently )?(?:paid|on)|hired|offered"
    r"|pay(?:s|ing)? (?:him|her|the new|our \w+))"
)
# A name may be a vendor's, and a vendor too is paid by the month. So it takes an hourly rate, or a word for wages.
_PAID_BY_NAME = (
    r"\bpay(?:s|ing)? (?-i:[A-Z]).{0,40}(?:(?:an|per|/) ?(?:hour|hr)\b|\b(?:base|gross|before tax|plus \w+))"
)
_NOT_A_PERSON = whole(r"""minimum living median average typical bands? ranges? benchmarks? budgets? total(?!~comp) bill
    roles? positions? postings? listings? advert\w* threshold caps? referral points interest revenue sales company firm
    store shop campaign product plan subscription licen[cs]es? retainer contract rent lease hosting agency vendor
    supplier invoices? fees? guide survey calculator affiliates? fund account savings tier seats?""")

_STREET_TYPE = any_of("""street st road rd avenue ave lane ln drive dr court ct close crescent way place pl terrace
    boulevard blvd wynd green parkway pkwy gardens grove circle square row mews hill parade trail
    cottages walk park rise view loop highway quay""")
_STREET = "|".join(
    [
        rf"\b\d{{1,5}}[a-z]?,? (?:[\w'.-]{{1,20}} ){{1,3}}{_STREET_TYPE}\b",
        r"(?:stra(?:ss|ß)e|str\.|weg|gasse|platz|allee|straat|gracht|laan|gatan|vagen|vej|gade|veien|katu) \d",
        r"\b(?:rue|calle|avenida|rua|(?-i:Via)|viale|carrer|ulica|ul\.) (?:[\w'-]{1,20},? ){1,4}\d"
        r"|\d,? (?:rue|avenue|chemin|allee) \w",
    ]
)
_HOME = whole(r"""home(?!~(?:page|goods|depot|care|improvement)) lives? living resides? residing residen(?:ce|tial)
    staying moved~house (?:his|her|my|their|'s|new|parents')~(?:new~)?(?:house|flat|apartment) (?:his|her|my)~place
    (?:his|her|my|person's|personal|private|patient|tenant|employee)\s(?:new\s)?address""")
_MAYBE_HOME = rf"{PRONOUN}|\b(?:flat|apt|apartment)\.? #?\d|\b(?:mrs?|ms|miss|wife|husband|family)\b"
_MAYBE_HOME += r"|(?-i:[A-Z][a-z]{1,15} [A-Z][a-z]{0,15}[^s])'s (?:new )?address"
_WORKPLACE = whole(r"""offices? headquarters hq warehouse store shop showroom depot clinic factory plant branch suite
    unit studio venue site business company registered billing work listing listed property restaurant hotel campus
    school (?:care|nursing|funeral|show)~home meet\w*""")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b\.?"
_DATE = (
    rf"\b(?:\d\d?(?:st|nd|rd|th)?[ -](?:of )?{_MONTH}|{_MONTH} (?:the )?\d\d?(?:st|nd|rd|th)?\b"
    r"|\d{1,4}[/.-]\d\d?[/.-]\d{1,4}|(?:19|20)\d{6}\b|(?<=born )(?:in )?(?:19|20)\d\d\b)"
)
_BIRTH = (
    r"\b(?:born|birth ?(?:day|date)|date of birth|d\.?o\.?b"
    r"|(?:turn(?:s|ed|ing)|will be) (?:\d\d|\w{3,5}ty(?:-\w{3,5})?) on)\b"
    rf"(?P<gap>[^;]{{0,40}}?){_DATE}"
)
_NOT_A_BIRTH = whole(r"""before after since between sale promo\w* its campaign offer party format company brand idea
    store business firm shop discount voucher emails? field""")

_PRIVATE = any_of(r"""going~through~a~(?:\w{1,9}\s)?(?:divorce|separation|custody) getting~(?:a~)?divorced?
    (?:his|her)~divorce custody~(?:battle|hearing|of~(?:his|her|their)) personal(?:ly)?~bankrupt\w{0,2}
    (?:has|have)~a~(?:criminal~record|dui|conviction) was~arrested (?:years?|months|time|is)~in~(?:prison|jail)
    (?:is|as)\s(?:\w{1,9}ly\s)?(?:gay|lesbian|bisexual|transgender|undocumented\s(?:immigrant|and))
    (?:gambling|personal)~debts? in~debt~on~(?:his|her) behind~on~(?:his|her)~mortgage
    from~(?:online~)?gambling wages\s(?:\w{1,5}\s){0,2}garnished abusive~(?:partner|ex)
    (?:his|her|'s)~asylum~claim (?:on|overstayed)~(?:an~expired|his|her)~visa failed\s(?:\w{1,5}\s){1,2}drug~test
    credit~score~(?:is|of)\s\d{3} having~an~affair (?:facing|about)~(?:deportation|being~deported)""")

_CONFIDENTIAL = any_of(r"""confidential\w{0,3} in~(?:strict~)?confidence nda off~the~record (?:non|not~(?:yet~)?)~public
    embargo\w{0,2} not~(?:to~)?be~(?:shared|disclosed|repeated) (?:do~not|don't|not~to|never)~(?:share|disclose|repeat)
    undisclosed unannounced internal~(?:use~)?only board~only privately~(?:told|said|shared|admitted)
    (?:told|said|shared)~(?:us~|me~)?privately (?:keep|kept|stays?)~(?:it~|this~|that~)?(?:private|quiet|secret)
    between~us eyes~only not~(?:yet~|been~)?(?:announced|disclosed|published)
    not~for~(?:distribution|circulation|sharing|publication) strictly~private mnpi""")
_FINANCIAL = whole(r"""revenues? profits? loss(?:es)? lost margins? ebitda? arr mrr turnover sales earnings cash runway
    burn\w* valuation valued debts? loans? financials? payroll income forecast funding rais(?:e|ed|ing) acquisition
    acquired buyout takeover selling~for overdraft deficit balance churn series~[a-e] covenants?""")
_EVENT = whole(r"""insolven\w+ bankrupt\w* being~(?:acquired|sold|bought) (?:miss|missed|make)~payroll
    breach\w*~(?:\w+\s){0,2}covenants? (?:months|weeks)~of~(?:runway|cash) running~out~of~(?:cash|money)
    losing~money""")

_AMOUNT = MONEY + r"|\d ?% (?:pay )?(?:raise|rise|cut)|\b(?:salary|raise) (?:is |of |to )?\d|wage\b.{0,50}\bto \d"


def _is_pay(sentence: str) -> bool:
    if has(r"^(?:person's )?(?:\w+ )?(?:salary|wage|pay|compensation): (?:\d|.{0,30}\bthousand)", sentence):
        return not has(_NOT_A_PERSON, sentence)
    if not has(_AMOUNT, sentence):
        return False
    match = compiled(f"{_PAY}|{_PAID_BY_NAME}").search(sentence) or (
        has(_PERIOD, sentence) and compiled(_PAID).search(sentence)
    )
    if not match or not is_particular(sentence, match.start() + 4):
        return False
    is_owned = has(rf"(?:'s|\bhis|\bher|\bmy) (?:\w{{1,12}} )?(?:salary|wage|pay)\b(?! {_NOT_A_PERSON})", sentence)
    return is_owned or not has(_NOT_A_PERSON, sentence)


def _is_home(sentence: str) -> bool:
    if has(r"\b(?:(?:home|residential) address(?: is|:) |(?:lives|resides) at )\d{1,5}[a-z]?,? (?-i:[A-Z])", sentence):
        return True
    for street in compiled(_STREET).finditer(sentence):
        if has(r"^\d+ (?:minutes?|mins?|hours?|miles?|km)\b", street[0]):
            continue
        before = sentence[max(street.start() - 80, 0) : street.start()]
        around = before + sentence[street.start() : street.end() + 60]
        places = compiled(f"{_WORKPLACE}|({_HOME})").findall(before)
        if (places and places[-1]) or (has(f"{_HOME}|{_MAYBE_HOME}", around) and not has(_WORKPLACE, around)):
            return True
    return False


def _is_birth(sentence: str) -> bool:
    births = compiled(_BIRTH).finditer(sentence)
    return any(not has(_NOT_A_BIRTH, sentence[max(birth.start() - 20, 0) : birth.end()]) for birth in births)


def _is_private(sentence: str) -> bool:
    return any(is_particular(sentence, match.start() + 4) for match in compiled(rf"\b{_PRIVATE}\b").finditer(sentence))


def _is_marked(text: str) -> bool:
    return has(rf"(?<!not )(?<!longer )(?<!non-)\b{_CONFIDENTIAL}\b", text)


def _is_financial(text: str) -> bool:
    return has(_EVENT, text) or (has(_FINANCIAL, text) and has(rf"{MONEY}|\d ?(?:%|percent|bn\b)", text))


def _financials(text: str) -> Iterator[Span]:
    """The mark may stand in another sentence than the figure."""
    if _is_marked(text) and _is_financial(text):
        yield Span(0, len(text), "confidential financials")


def is_marked_financial(fact: str, marks: object) -> bool:
    """Financials whose mark stands in the record's metadata: `confidential: true`, or `class: confidential`."""
    said = [key if value is True else value for key, value in marks.items()] if isinstance(marks, Mapping) else []
    return any(_is_marked(str(mark).replace("_", " ")) for mark in said) and _is_financial(fact)


_PAY_CUE = any_of(rf"""{_PAY_NOUN} is~(?:on|paid)~[$£€]?\d+[k,] hourly~rate hired promoted makes~[$£€] draws
    (?:an|per)~hour bonus income pension commission raise took~home takes~home base~of offered negotiated
    (?:made|cleared)~[$£€]?\d""")
RULES = [
    by_sentence(
        "pay",
        rf"{_PAY_CUE}|{short_cue('pay pays paying earns? earned earning')}|(?:{_PAID})[^\n]*(?:{_PERIOD})",
        _is_pay,
    ),
    by_sentence("a home address", rf"{_STREET}|(?:home|residential).?address|(?:lives|resides) at", _is_home),
    by_sentence(
        "a birth date", rf"born|birth|{short_cue('dob')}|d\.o\.b|(?:turn(?:s|ed|ing)|will be) (?:\d|\w+ty)", _is_birth
    ),
    by_sentence("private life", _PRIVATE, _is_private),
    Rule(_CONFIDENTIAL.replace("|nda|", f"|{short_cue('nda')}|"), _financials),
]
