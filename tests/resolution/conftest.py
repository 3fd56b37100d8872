import pytest

from stilltrue.domain.resolution.decision import resolve
from stilltrue.domain.resolution.verdict import Candidate
from stilltrue.infra.models.embedder import Embedder
from stilltrue.infra.models.judge import LocalJudge


@pytest.fixture(scope="session")
def embed():
    return Embedder().embed


@pytest.fixture(scope="session")
def judge():
    return LocalJudge()


@pytest.fixture(scope="session")
def verdict(embed, judge):
    return lambda fact, standing, embed=embed: resolve(Candidate("", fact), "larkspur", standing, embed, judge)
