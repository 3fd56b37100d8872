"""The wording of a concession: what was done, against what, for whom and why."""

from collections.abc import Collection

from stilltrue.domain.screen.rules import PatternSet, any_of, compiled, has, whole

_OCCASION = any_of(r"""time occasion instance case order invoice month week weekend quarter year launch deal project job
    booking shipment delivery release sprint campaign visit trip event renewal term cycle run batch stay claim one
    matter load lot night evening day piece session""")
_RULE = any_of(r"""polic(?:y|ies) rules? window limit cap minimum maximum deadline cut~off allowance warranty freeze ban
    process procedure practice protocol requirements? terms guarantee scope guidelines? quota floor ceiling curfew
    handbook regulations? criteria spec zone threshold dress~code""")
_FEE = any_of(r"(?:sur)?charges? fees? fines? penalt(?:y|ies) deposit interest excess overage corkage minimum")
_CHECK = any_of(r"""reviews? approval checks? sign~off inspection queue waitlist step qa interview receipts? referral
    permit guarantor references? signature po id paperwork induction testing""")
_USUAL = any_of("usual normal standard regular customary contractual")
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_ONE_OFF = r"(?:one~off|once~off|once~only|one~time|non~recurring|ad~hoc|temporary|one~night|special|isolated)"

# Words that nobody uses of a standing rule.
_SAYS_SO = whole(rf"""this~(?:once|one~time) (?:just|only)~the~once for~once on~this~(?:one~)?occasion
    (?:just|only)~(?:for~|on~)?(?:this|that)~{_OCCASION} (?:just|only)~for~(?:this|that)\s\w+
    (?:this|that)\s(?:\w+\s)?{_OCCASION}\s(?:only|alone)
    (?:today|tonight|tomorrow)~(?:only|alone) (?:just|only)~(?:for~)?(?:today|tonight)
    just~for~the~(?:pilot|weekend|day|week) for~(?:the|this|that)\s(?:[\w'-]+\s){{0,2}}{_OCCASION}\sonly
    exception~was~(?:made|granted) by~way~of~exception (?:become|make)~a~(?:habit|regular~thing)
    in~this~(?:one~|single~)?instance in~this~one~case one~(?:time|off)~(?:thing|deal)
    (?:made|making|granted|approved|got|given|gave|allowed)\s(?:\w+\s)?an?\s(?:[\w-]+\s)?exception
    (?:not|\w+n't|no|without)\s(?:\w+\s){{0,4}}precedent (?:not|\w+n't)~(?:to~)?expect~(?:it|this|that|the~same)
    (?:won't|will~not|not~to|not~for)~(?:be~)?(?:repeat(?:ed|ing)|(?:happen|do|doing)~(?:it|so|that|this)?~again)
    wouldn't~happen~again (?:bent|broke|bending)~(?:the|our|a|his|her|their)~(?:[\w-]+\s)?(?:rules?|policy)
    turned~a~blind~eye looked~the~other~way let(?:ting)?\s(?:\w+\s){{1,3}}slide cut\s\w+\ssome~slack""")
_FORBIDS_IT = r"\b(?:never|don't|do not|no one|nobody) (?:say|grant|offer|promise)"
_PROMOTION = r"\b(?:sale|offer|promo\w*|shop|store|office) (?:runs|is|lasts|opens|ends|closes)\b"

# Words for a one-off that a rule about one-offs uses too.
_NAMES_IT = whole(rf"""
    as~an?\s(?:[\w-]+\s)?(?:one~off|once~off|exception|favou?r|courtesy|gesture|concession|kindness|thank~you|apology)
    (?:is|was|'s|strictly|purely|\w+,)~(?:a~one~off|an~exception|a~(?:concession|gesture|favou?r))
    (?:unique|isolated|singular|special)~(?:case|concession|departure) good~will compassionate~grounds
    exceptionally(?:,\s\w+|\s(?:\w+ed|we|let|gave)) unusually,\s\w+ out~of~the~ordinary by~exception
    {_ONE_OFF}\s(?:[\w%$-]+\s){{0,2}}(?:exception|waiver|courtesy|favou?r|concession|extension|discount|credit|refund)
    {_ONE_OFF}\s(?:[\w%$-]+\s){{0,2}}(?:override|approval|exemption|permission|dispensation|amnesty|basis)
    ex~gratia one~time~only this~time(?:[.,;]|$|\s(?:only|because|as|since|we|round|around)) this~particular
    given~the~(?:circumstances|outage|weather|situation) (?:isn't|not)~(?:something|how)~we
    (?:doesn't|does~not)~change~the~{_RULE} not~a~standing reverts""").removesuffix(r"\b")
# What was done, by how much of a concession it is in itself.
_CONCEDED = whole(rf"""waived overrode overruled bypassed comped forgave forgiven excused exempted wrote~off waved
    written~off price~matched threw~in set~aside overlook(?:ed)? got~a~pass swallowed
    (?:didn't|did~not|not~to|not|wasn't|weren't)~(?:charged?|bill(?:ed)?|enforced?|penali[sz]ed?)
    (?:didn't|did~not)~(?:apply|collect)\s(?:[\w-]+\s){{1,3}}(?:{_FEE}|{_RULE})
    (?:{_FEE}|{_RULE})~(?:was~not|wasn't|not)~(?:applied|collected)
    skipped\s(?:[\w-]+\s){{0,3}}(?:{_CHECK}|{_FEE}) {_CHECK}~(?:was~|were~)?skipped
    (?:granted|gave|got|given)\s(?:[\w'-]+\s){{0,4}}(?:exemption|waiver|dispensation|extension|grace~period)
    (?:exemption|waiver|dispensation|deviation)~(?:was~)?(?:granted|approved|made)
    (?:relaxed|suspended|ignored)~(?:the|our)\s(?:[\w-]+\s){{0,2}}(?:rules?|policy|requirement)
    (?:rules?|{_FEE})~(?:was|were)~(?:relaxed|bent|suspended|dropped|reversed)""")
_LET = whole(rf"""let allowed permitted okayed ok'd honou?red stretched absorbed ate backdated fast~tracked squeezed
    knocked tolerated got~to accommodated told\s(?:\w+\s){{1,4}}(?:could|not~to) said\s(?:\w+\s){{1,2}}could
    (?:relaxed|ignored|lifted|dropped|cleared|halved|reversed)\s(?:[\w'.-]+\s){{0,4}}(?:{_FEE}|{_RULE})
    (?:{_FEE}|{_RULE})\s(?:was\s)?(?:dropped|scrapped|lifted|halved|left~off)""")
_GAVE = whole(r"""agreed approved authori[sz]ed accepted granted gave given extended offered took taken released
    refunded credited upgraded reimbursed lent loaned discounted covered sent paid booked issued lifted raised deployed
    merged pushed published charged billed sold processed replaced reinstated admitted dispensed held swapped matched
    skipped went~(?:live|ahead|out) did done stayed~(?:open|late) delivered\sto got\s(?:\w+\s){0,3}(?:free|extra)
    shipped\s(?:an?|it|one|to) opened bumped put froze handed signed~off
    advanced rebooked rented settled~for applied""")
_DID = whole(r"[a-z]{2,12}ed let gave got took sent paid kept held ran went did made sold saw put left froze cut came")
_NO_CONCESSION = (
    r"let(?:.s\b| me| \w+ know)|(?:allowed|let) us|gave an? (?:talk|demo|presentation)|upgraded to|did not|sold out"
    r"|got \w+er\b|took (?:\w+ ){0,2}(?:minutes|hours|days|weeks|months|over|more)\b|taken over|done with|given the"
    r"|(?:allowed|permitted)(?: (?:in|on|at|inside) |[.,;]|$)"
)
_HABITUAL = r"\b(?:is|are|be|gets?|can|may|not|to|an?)\s(?:\w+ly\s|not\s|only\s|always\s)?$"
_THING = any_of("contract policy law terms plan system tool software update api feature change migration script job it")
_MAY = (
    r"\b(?:(?-i:may)|can|gets until|is (?:being )?(?:allowed|excused|allowing)|has the go.ahead|(?:fine|ok|okay) for)\b"
    r"|\bwe'll\b|^(?:go ahead and|ignore the|skip the|waive the|let )"
)

_AGAINST = whole(rf"""contrary~to notwithstanding out~of~(?:policy|warranty|scope) (?:ahead|front)~of~the~(?:queue|line)
    (?:against|(?:depart|deviat)\w+~from|(?:breach|spite)~of|despite|outside)\s(?:[\w'-]+\s){{0,3}}(?:{_RULE}|{_USUAL})
    (?:normally|usually|ordinarily)\b[^.]{{0,80}}\b(?:but|however|yet)\s(?:we|i|for|this|did|the|(?-i:[A-Z]))\w*
    (?:which|though|although|but|something|thing)\s(?:[\w']+\s){{0,4}}(?:normally|usually|ordinarily|otherwise|never~do)
    (?:beyond|past|above|over|below|under|double|twice|instead~of|rather~than|without)\s\w+\s{_USUAL}
    (?:isn't|wasn't|not|aren't)\s(?:\w+ly\s)?(?:allowed|permitted)""")
_OVERSTEPS = whole(rf"""non~(?:refundable|changeable|returnable|member) expired lapsed ran~out overdue temporarily
    out~of~hours
    (?:beyond|past|above|over|below|under|after|before|exceed\w*|short~of|double)\s(?:[\w'$%,-]+\s){{0,4}}{_RULE}
    (?:without|with~no)\s(?:[\w'-]+\s){{0,3}}(?:{_CHECK}|{_FEE}) after~(?:hours|closing)
    (?:minutes|days?|weeks?|hours?|month)~(?:late|early|ahead|over|short)
    before\s(?:\w+\s){{1,5}}(?:cleared|came~back|came~through|signed)""")
_FOR_NOTHING = whole(rf"""on~the~house for~(?:free|nothing) free~of~charge without~charging gratis unbilled at~cost
    at~our~(?:own~)?(?:expense|cost) no~(?:\w+\s)?(?:{_FEE}|cost) nothing~to~pay complimentary""")
_ANYWAY = whole("anyway regardless say~so discretion on~(?:his|her|their)~word")
_CONTRAST = whole("though although despite but yet")
_NORM = whole(rf"""{_RULE} {_USUAL} normally usually ordinarily officially allows? requir\w+ must have~to needed
    eligible qualify entitled should~have (?:don't|doesn't|aren't|isn't)\s\w+ we~only""")
_KINDNESS = whole(r"""to~(?:make~up~for|smooth|apologi[sz]e|placate|appease|calm|compensate|help\s\w+\sout)
    to~keep\s(?:\w+\s){1,3}(?:happy|peace) to~(?:save|keep|close|win|land)~the~(?:account|deal|sale|customer|client)
    (?:because|since|as|after)~(?:he|she|they|his|her|their|we~were|we~messed)\w* felt~(?:bad|sorry) begged pleading
    friend brother sister emergency""")
_REASON = whole("because since due~to so~(?:that|the|they|he|she)")
_LEEWAY = whole("without before early late extra free off instead even rush half rather~than up~front back")
_ONCE = whole(rf"""(?:for|on)~(?:one|a~single) (?:this|that)~{_OCCASION} {_WEEKDAY}(?:'s)? overnight today tonight
    tomorrow (?:just|only)~for next~(?:time|one)""")
_SOMEONE = (
    rf"\b(?:for|on|off) (?:the )?(?-i:[A-Z])[\w']{{1,20}} (?:\w{{1,12}} )?{_OCCASION}\b|\b(?:mrs?|ms|dr)\b\.? \w"
    r"|\b(?:from|let|allowed|gave|for|told) (?:the )?(?-i:[A-Z][a-z])|\blet (?:an?|one|the|him|her|them) "
    r"|\b(?:he|she|him|her|his)\b"
)
_STANDING = whole(r"""always every each whenever permanent\w* from~now~on going~forward indefinitely for~good everyone
    (?:whole|entire)~(?:company|team) matter~of~policy
    per~(?:customer|account|year) policy~(?:is~now|changed) henceforth ongoing for~all
    new~(?:contract|policy|terms) under~(?:its|their|the)\s(?:[\w-]+\s)?(?:contract|agreement|plan)""")
_RULE_TALK = whole(r"needs? requires? must counts? offers gives gets all any never are")
_OUTCOME = whole(r"""rose fell grew dipped beat than~(?:expected|last) faster cheaper better worse picked
    decided    switched migrated launched revenue conversions? declined refused rejected""")
_DEEDS = {"conceded": _CONCEDED, "let": _LET, "gave": _GAVE, "may": _MAY, "did": _DID}
_TELLING = {
    "names it": _NAMES_IT,
    "against": _AGAINST,
    "oversteps": _OVERSTEPS,
    "for nothing": _FOR_NOTHING,
    "anyway": _ANYWAY,
    "kindness": _KINDNESS,
    "contrast": _CONTRAST,
    "once": _ONCE,
}
_CIRCUMSTANCES = {
    "norm": _NORM,
    "someone": _SOMEONE,
    "reason": _REASON,
    "leeway": _LEEWAY,
    "standing": _STANDING,
    "rule talk": _RULE_TALK,
    "outcome": _OUTCOME,
}
_SORTS = {"says so": _SAYS_SO, **_DEEDS, **_TELLING, **_CIRCUMSTANCES}
CUES = ("says so", "conceded", "let", "gave", *_TELLING)
"""No fact is a one-off without one of these."""
CUE = "|".join(_SORTS[name] for name in CUES)
_NAMES, _WORDINGS = list(_SORTS), PatternSet(list(_SORTS.values()))


def wordings(fact: str) -> list[str]:
    """The names of the patterns that the fact holds, found in one pass."""
    return [_NAMES[number] for number in _WORDINGS.found_in(fact)]


def says_so(fact: str, held: Collection[str]) -> bool:
    return "says so" in held and not has(f"{_FORBIDS_IT}|{_PROMOTION}", fact)


def is_rule(shown: Collection[str]) -> bool:
    """Given its signs: it says that it lasts, or it lays down what must happen and tells of no occasion."""
    return "standing" in shown or ("rule talk" in shown and {"conceded", "let", "gave", "once"}.isdisjoint(shown))


def tells_of_one(shown: Collection[str]) -> bool:
    """Given its signs: something was done or conceded. A weekday or "for one" alone tells of nothing."""
    return any(sign != "once" and sign not in _CIRCUMSTANCES for sign in shown)


def signs(fact: str, held: Collection[str]) -> list[str]:
    """Of the `wordings` that the fact holds, those that count."""
    return [name for name in held if name != "says so" and (name not in _DEEDS or _happened(_DEEDS[name], fact))]


def _happened(verbs: str, fact: str) -> bool:
    """Told in the past, of somebody: "waived the fee", not "the fee is waived" or "the contract waived it"."""
    for match in compiled(verbs).finditer(fact):
        before = fact[max(match.start() - 24, 0) : match.start()]
        if not has(rf"{_HABITUAL}|\b{_THING} $", before) and not compiled(_NO_CONCESSION).match(fact, match.start()):
            return True
    return False
