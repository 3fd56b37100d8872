"""One form for each word's variants. Baselines store hashes of these forms, so they must not change."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, str]:
    """Read `form: variant variant; ...` as a map from each variant to its form."""
    rows = (row.split(":") for row in text.split(";"))
    return {variant: form.strip() for form, variants in rows for variant in variants.split()}


_SUFFIX = re.compile(r"(?<=..[^aeiou])ies$|(?<=...)(?:ing|ed)$|(?<=..[^su])s$")
_IRREGULAR = _table(
    "have: has had; keep: kept; hold: held; send: sent; pay: paid; build: built; sell: sold; buy: bought; run: ran;"
    "write: written wrote; give: given gave; take: taken took; make: made; lead: led; show: shown; use: used using;"
    "go: goes gone went; person: people; child: children; spend: spent; get: got; drive: driven; teach: taught"
)


def stem(word: str) -> str:
    """One form for a lower-case word's plural and tenses. It need not be a word."""
    word = _IRREGULAR.get(word, word)
    base = _SUFFIX.sub(lambda found: "y" if found[0] == "ies" else "", word)
    if len(base) > 3 and (base[-1] == "e" or base[-1] == base[-2]):
        base = base[:-1]
    return base[:-1] + "y" if base.endswith("i") and word.endswith("ied") else base


def stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


ABBREVIATIONS = _table(
    "database: db dbs; production: prod; development: dev; environment: env envs; maximum: max; minimum: min;"
    "average: avg; approximately: approx; department: dept; manager: mgr; account: acct; number: num; quantity: qty;"
    "information: info; configuration: config; repository: repo repos; application: app apps; document: doc docs;"
    "message: msg; meeting: mtg; address: addr; amount: amt; organisation: org organization; postgresql: postgres;"
    "kubernetes: k8s; authentication: auth; administrator: admin; advertisement: ad ads advert adverts; email: e-mail;"
    "phone: tel telephone; language: lang; time zone: timezone tz; headquarters: hq; colour: color colors;"
    "favourite: favorite fav; centre: center; licence: license; appointment: appt; temperature: temp; and: &;"
    "specification: spec specs; versus: vs; version: ver; request: req reqs; reference: ref; percent: pct"
)

# Words that can be added or dropped with no change to what is stated.
SILENT = words(
    "the is are am be been being do does he she they it we i his her their its our my currently now nowadays still"
    " presently henceforth"
)
GLUE = words(
    "a an of in on at to for from by with as into onto per and or but that which who whom whose this these those"
    " there than then so him them us me you your will shall would should must can may could have has had was were"
    " any each every all some when whenever where while once if up out off about around over under before after within"
    " until till only just also too very both either what how more less most least through via during since between"
)
COPULAS = words("is are am")
NEGATIONS = words("not no never cannot nobody none nothing neither nor")
CHANGES = stems(
    "now nowadays henceforth instead anymore switch move change raise lower increase decrease reduce cut drop bump"
    " upgrade downgrade replace relocate migrate extend shorten tighten relax revise rise risen rose fell fallen grown"
    " shrunk become became push shift trim double halve lift former previously displace succeed"
    " stretch postpone slip transfer promote reassign swap abolish"
)
