"""Tell a word that could be a credential from a name, a place where one is kept, or a stand-in for one."""

from stilltrue.domain.screen.rules import any_of, has, is_all

_STAND_IN = any_of(r"""
    \W* \W*redacted\W* <.* \{.* \$\{.* \$\(.* %\(.* %\w+% \$(?-i:[A-Z_]+|[a-z_]+) \[[a-z_-]+\]? [x*#.•_-]+
    .*(?:\*\*\*|xxxx|\.\.\.|…|•).* (?:your|my|the|insert)[_-][a-z_-]+ none null nil true false yes no n/a tbd tbc
    pass(?:word|wd)? pwd? secret token string str
""")
ISSUE = r"(?:(?!(?:admin|root)/)[\w.-]{1,40}/(?-i:[a-z])[\w.-]{0,60}|PR|MR|GH|issue)[#!]\d{1,6}"
"""Such as `acme/widgets#2643`."""
_REFERENCE = any_of(
    r"""
    [a-z][a-z0-9+]*://.* (?:arn|urn|vault|env|file|ssm|sha\d+|md5):.* [\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}
    (?-i:[A-Z][A-Z0-9]*(?:_[A-Z]+\d{0,2}|_\d{1,4})+) (?-i:(?:[\x7e.]?/)?[a-z_.-]+\d{0,4}(?:/[\w.-]{1,24})+/?)
    (?-i:[a-z][\w-]*(?:\.[a-z0-9_-]+)*\.[a-z][a-z_]+\d?) (?:os|process|env|settings|config|secrets|vars?)\..* \w+\(\)?
    [#@](?-i:[a-z-]+) \#\d+ (?-i:[A-Z]{2,8})-\d+ (?:INC|CHG|REQ|RITM)\d+ (?-i:p(?:k|ub)_)\w+
"""
    + ISSUE
)
_MEASURE = any_of(r"""
    \d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)? \d\d?[/.-]\w{1,3}[/.-]\d{2,4} v?\d+(?:\.\d+)+\S{0,8} [$£€][\d,.]+[km]?
    \d[\d,.+-]*-?(?:%|[dhms]|st|nd|rd|th|[ap]m|days?|hours?|min\w*|months?|years?|char\w*|digits?|bits?|bytes?|words?)
    \d\d?:\d\d\w* (?:q[1-4]|h[12]|fy)[-/]?\d+ \d+-\d+
""")
_TECHNOLOGY = (
    any_of(r"""
    1password lastpass keepass\w* bitwarden dashlane nordpass keeper vault hashicorp cyberark keychain okta auth0
    onelogin yubikey github gitlab linkedin paypal docusign argon2\w* bcrypt scrypt pbkdf2 sha-?\d+ md5 aes-?\d*
    rsa-?\d* ed25519 [ehpr]s(?:256|384|512) hmac base(?:32|58|64) utf-?\d+ oauth\d? oidc saml\d? fido2 webauthn u2f
    [2m]fa sso totp wpa\d? tls[\d.]* x\.?509 pkcs#?\d+ (?:office|microsoft|[mo])365 soc-?2 iso-?\d+ nist\S* ipv[46] ec2
    s3 k8s ga4
""")
    + r"(?:[-/+][\w/+-]+)?"
)
_DESCRIPTION = any_of(r"""
    .*(?:ed|ing|ly|[ai]ble|ive|al|ous|less|ful|ory|ary|ic|[ae]nt|wn|en|where|one|body|thing|self|day) secure insecure
    strong\w* weak\w* long\w* short\w* simple complex unique random private empty blank wrong correct incorrect valid
    invalid stale default unset reset enough numeric standard overdue obsolete unclear separate lowercase uppercase
    plaintext cleartext theirs there today tomorrow better harder easier legacy ready stuck yours again unsafe within
    (?:case|single|read|write|auto|per|self|non|one|time|user|out|up|end)-.* .*-(?:only|specific|wide|side|free)
""")
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def is_given(word: str) -> bool:
    """Whether the word is a value at all, and not `<password>`, `$TOKEN` or `****`."""
    return not is_all(_STAND_IN, word[:256])


def is_literal(word: str) -> bool:
    """Whether it also names nothing else: no path, variable, address, date or technology."""
    return is_given(word) and not any(is_all(kind, word[:256]) for kind in (_REFERENCE, _MEASURE, _TECHNOLOGY))


def is_password(word: str) -> bool:
    """Unlike any word of the language: letters with digits or symbols, or letters in jumbled case."""
    odd = has(r"[a-z]", word) and has(r"[\d!@#$%^&*+=?|\x7e]|(?-i:[a-z][A-Z].*[a-z][A-Z])", word)
    return len(word) >= 6 and odd and is_literal(word)


def is_strong_password(word: str) -> bool:
    """Unlike a user name as well."""
    return is_password(word) and has(r"[!@#$%^&*?]|(?-i:[A-Z].*[a-z]|[a-z].*[A-Z])|\d[a-z]+\d", word)


def is_word_password(word: str) -> bool:
    """A word such as `sunflower`, as opposed to one that describes a password, such as `required`."""
    return len(word) >= 6 and is_all(r"[\w-]+", word) and is_literal(word) and not is_all(_DESCRIPTION, word)


def is_random(word: str) -> bool:
    """Made by a generator: long, and switching often between digits and letters, or between cases."""
    switches = r"(?:(?:\d[a-z]|[a-z]\d).*?){3}|(?-i:(?:[a-z][A-Z]{2}.*?){2})|[0-9a-f]{24}|\d[a-z]{12}|[a-z]{12}\d"
    mixed = len(word) >= 16 and has(switches, word[:48]) and has("[a-z]", word)
    return mixed and is_all(r"[\w+/=.:|!$%\x7e-]+", word) and is_literal(word)
