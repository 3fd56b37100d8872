"""What threads were shown, the recall test, and the health report."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from stilltrue.api.access import Access
from stilltrue.api.arguments import between, named
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.usage import Audited
from stilltrue.domain.instants import shifted
from stilltrue.domain.memory import Selection
from stilltrue.domain.recall_test import Audit, Question, scores_by_agent
from stilltrue.domain.tombstones import subject_keys
from stilltrue.projections.usage.audits import DEPTH, judge, trend
from stilltrue.projections.usage.quality import Quality, quality_of
from stilltrue.projections.usage.servings import Serving, servings

MAX_QUESTIONS = 10_000


def served(access: Access, thread: str, *, tenant: str | None = None) -> list[Serving]:
    """What a thread was shown, each time, as it stood then."""
    with access.reader("audit", tenant=access.whole_tenant(tenant)) as reader:
        return list(servings(reader, named("thread", str(thread)) or ""))


def audit(
    access: Access,
    questions: Iterable[Mapping[str, Any]],
    *,
    tenant: str | None = None,
    top: int = 1,
    record: bool = True,
) -> Audit:
    """Ask recall each `question`: it passes if `expect` is in the `top` answers. The log keeps only the scores."""
    tenant = access.grant.tenant_for(access.whole_tenant(tenant))
    between("top", top, 1, 100)
    findings = []
    for question, selection in _checked(access, questions, tenant):
        with access.parts.search.answering(selection, question.question, top + DEPTH) as (reader, recalled):
            findings.append(judge(reader, question, recalled, top))
    passed, agents = sum(finding.passed for finding in findings), scores_by_agent(findings)
    if record and not access.parts.database.sealed:
        concerns = subject_keys(access.parts.log.hasher, tenant, [("collaborator", agent) for agent in agents])
        content = {"agents": {agent: [score.passed, score.asked] for agent, score in agents.items()}}
        with access.parts.writer.unit_of_work() as uow:
            uow.append(Audited, tenant, passed=passed, asked=len(findings), concerns=concerns, content=content)
    with access.parts.database.reading() as connection:
        return Audit(findings, passed / len(findings), agents, trend(connection, tenant))


def quality(access: Access, *, tenant: str | None = None, days: int = 30) -> Quality:
    """How well memory has served over the last `days`, and the state that the store is in."""
    with access.reader("audit", tenant=access.whole_tenant(tenant)) as reader:
        return quality_of(reader, shifted(reader.valid_at, -timedelta(days=between("days", days, 1, 36_500))))


def _checked(access: Access, questions: Iterable[Mapping[str, Any]], tenant: str) -> list[tuple[Question, Selection]]:
    """All are checked before any is asked, so that a slip cannot put a partial score in the trend."""
    checked = []
    for number, given in enumerate(questions, 1):
        if number > MAX_QUESTIONS:
            raise StilltrueError(f"an audit takes at most {MAX_QUESTIONS:,} questions: split the file")
        try:
            question = Question.of(given)
            if question.agent and access.parts.screen.secret({"agent": question.agent}):
                raise StilltrueError("`agent` holds a credential or an identifying number")
            filters = question.model_dump(exclude={"question", "expect", "agent"})
            with access.reader("audit", tenant=tenant, **filters) as reader:
                checked.append((question, reader.selection))
        except StilltrueError as error:
            raise StilltrueError(f"question {number}: {error}") from None
    if not checked:
        raise StilltrueError("an audit needs at least one question")
    return checked
