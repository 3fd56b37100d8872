"""Whether a sentence is about someone in particular, or about people in general."""

from stilltrue.domain.screen.rules import compiled, has, whole

PRONOUN = whole("he she his her him i my person's")
MONEY = (
    r"(?:[$£€¥₹] ?\d|\b(?:usd|eur|gbp|chf|[ac]ud|cad|inr|sek) ?\d"
    r"|\d ?(?:[km]\b|€|euros?|dollars|pounds|usd|eur|gbp|chf|kr|lakh|million|grand)|\d\d,\d{3})"
)
_GROUP = whole(r"""people patients customers clients users employees staff workers members students pupils children
    women men adults guests residents tenants applicants candidates drivers nurses contractors freelancers reps agents
    engineers managers interns hires viewers readers visitors passengers volunteers callers referrers affiliates
    partners sellers teachers those anyone anybody everyone someone whoever nobody any every each all dogs cats pets
    animals""")
_GENERAL = (
    rf"{_GROUP}|\b(?:if|when|whenever|unless|whether) (?:an?|the|you)\b|\bfor an?\b.{{1,30}}\bwho\b"
    r"|^(?:[\w ]{1,40}: )?an? \w+ who\b"
)


def is_particular(sentence: str, at: int) -> bool:
    """Judged by what comes before the place `at`, which is where the subject stands."""
    before = sentence[max(at - 80, 0) : at]
    return has(PRONOUN, before.removeprefix("person's")) or not has(_GENERAL, before)


_OTHERS = whole(r"""wife husband spouse partner girlfriend boyfriend fiance?e?s? ex sons? daughters? child children
    kids? baby toddler mother father mum mom dad parents? sisters? brothers? siblings? twin aunt uncle cousins? nieces?
    nephews? grand(?:ma|pa|mother|father|son|daughter|child|parent)s? in~laws? friends? neighbou?rs? flatmate roommate
    colleagues? co~workers? boss manager employee assistant client customer patient landlord tenant""")
_NAMED = (
    r"\b(?-i:([A-Z][a-z]{1,20}))(?: (?-i:[A-Z])\w{1,20})?(?:'s| (?:is|was|has|had|lives|takes|needs|suffers|turns))\b"
)
_NO_NAME = whole(r"""he she they it there that user home address birthday birthdate birth date allergy allergies
    medication salary diagnosis health [a-z]+day crohn parkinson alzheimer hashimoto""")


def names_another(text: str, subject: str) -> bool:
    """Whether personal matter may be someone else's than the subject's. With no subject, names are not judged."""
    names = compiled(_NAMED).findall(text) if subject else []
    return has(_OTHERS, text) or any(name.lower() not in subject.lower() and not has(_NO_NAME, name) for name in names)
