"""Why a record was refused, held or flagged. Programs go by the code; the sentence is made from it."""

from typing import NamedTuple

SENTENCES = {
    # Rejected or skipped.
    "invalid": "{detail}",
    "forbidden": "{detail}",
    "foreign": "{detail}",
    "secret": "a secret is never stored: {field} holds {detail}",
    "unknown_scope": "`scope`: must be one of {detail}. `stilltrue policy set --add-scope` adds another",
    "id_taken": "this id is taken by a record with other fields",
    "id_erased": "this id was erased",
    "record_erased": "a record with no id, said of this subject at this very time, was erased",
    "subject_erased": "its subject was erased, and the record has no time later than that",
    "tenant_erased": "its tenant was erased, and the record has no time later than that",
    "target_erased": "its target was erased",
    "target_barred": "its target was turned away, because its subject was erased",
    "target_purged": "its target was purged, so it has to give `scope`, `subject` and `fact` itself",
    "correction_erased": "it would build on a correction of its target that was erased; assert the fact anew",
    "not_a_memory": "its target is a record of type {detail}, not a memory",
    "ends_before_start": "`valid_until` must be later than `valid_from`, which defaults to `time`",
    "ends_first": "the end that it gives is no later than the memory's start: to withdraw the memory, give no field",
    "ends_sooner": "the end that it gives has no effect, since the memory is {detail} before then",
    "moved": "the memory has changed since it was read, by {detail}: read it again",
    # Stored, with a remark.
    "redacted": "a secret is never stored: {detail} in {field} was redacted",
    # Waiting.
    "target_absent": "its target has not arrived",
    "target_quarantined": "its target is in quarantine",
    "target_void": "its target is not in effect",
    # Quarantined.
    "personal": "{field} holds personal or confidential matter: {detail}",
    "one_off": "it reads like a one-off, and has no boundary",
    "no_boundary": "an exception needs a boundary",
    "precedent": "an exception may not be promoted to a rule",
    "secret_inherited": "with what it inherits from its target, it holds a secret",
    "unasked_policy": "it would be in every briefing, and the `about` of its turn does not name scope `org`",
    "ungrounded": "a language model wrote it, and the turns that it cites do not bear it out",
    "nobodys": "the turn that said it has no `speaker` and no `about`, so it is not known whose memory this is",
    # Flagged.
    "tie": "different facts were stated for the same moment",
    "link": "a supersession link runs backwards or in a circle, and has no effect",
    "doubt": "it may or may not replace another memory",
    "source": "what it was derived from was corrected, reverted or erased",
    "story": "it is too long for a permanent memory: restate it briefly, and link the long form as evidence",
    "circle": "it and the changes around it keep altering one another, so it was left as it then stood",
}


class Reason(NamedTuple):
    """Neither `field` nor `detail` ever quotes the record."""

    code: str
    field: str = ""
    detail: str = ""

    def __str__(self) -> str:
        field = self.field if " " in self.field else f"`{self.field}`"
        return SENTENCES[self.code].format(field=field, detail=self.detail)
