"""Commands on a machine or a server that is not set up as ours is."""

import os
import resource
import subprocess
import sys

import pytest
from click.testing import CliRunner
from sqlalchemy import make_url

from stilltrue import Ledger, StilltrueError
from stilltrue.cli import main
from stilltrue.infra.db.database import Database

COMMAND = [sys.executable, "-c", "from stilltrue.cli import main; main()"]


@pytest.fixture(autouse=True)
def tea(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Ledger() as ledger:
        ledger.remember("茶 " * 10_000, scope="client", subject="fennel", attribute="drink")


def on_server(url, statement):
    database = Database(url)
    with database.outside_transaction() as connection:
        connection.exec_driver_sql(statement)
    database.close()


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("style", [("--format", "markdown"), ("--format", "csv"), ("--json",), ()])
def test_output_that_does_not_fit_is_an_error(tmp_path, unbuffered, style):
    limit = 1 << 20
    with (tmp_path / "out").open("wb") as out:
        out.seek(limit - 100)
        done = subprocess.run(
            [*COMMAND, "show", *style],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        )
    assert (done.returncode, done.stderr) == (2, b"Error: input or output: File too large\n")


def test_a_closed_output_is_no_failed_check():
    assert subprocess.run([*COMMAND, "verify"], preexec_fn=lambda: os.close(1)).returncode == 0


def test_what_the_terminal_cannot_show_is_spelt_out():
    done = subprocess.run([*COMMAND, "show"], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, b"\\u8336" in done.stdout) == (0, True)


def test_an_interrupted_check_is_not_a_failed_one(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("stilltrue.replay.verify.trial.Trial.compare", interrupt)
    assert CliRunner().invoke(main, ["verify"]).exit_code == 130


@pytest.mark.parametrize("words", [("show", "--db"), ("export",), ("verify", "--db"), ("import", "--db", "new.db")])
def test_a_tilde_that_names_no_user_is_part_of_the_path(words):
    done = CliRunner().invoke(main, [*words, "~no-such-user/x"], catch_exceptions=False)
    assert (done.exit_code, "~no-such-user" in done.stderr) == (2, True)


def test_a_servers_own_defaults_change_nothing(postgres_url):
    name = make_url(postgres_url).database
    for setting in ("DateStyle = 'SQL, DMY'", "default_transaction_isolation = serializable"):
        on_server(postgres_url, f"ALTER DATABASE {name} SET {setting}")
    with Ledger(postgres_url) as ledger:
        ledger.remember("Basic", scope="client", subject="fennel", attribute="plan", valid_from="2025-03-04")
        assert [memory.valid_from.month for memory in ledger.show()] == [3]
        with ledger.parts.database.writing() as connection:
            assert connection.exec_driver_sql("SHOW transaction_isolation").scalar() == "read committed"


def test_a_database_that_cannot_hold_every_text_is_refused(postgres, postgres_url):
    on_server(postgres_url, "CREATE DATABASE narrow ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with pytest.raises(StilltrueError, match=r"stores LATIN1.*UTF8"):
        Ledger(postgres.url("narrow"))
