"""The `stilltrue` command. A command's module loads only when it is run."""

from importlib import import_module
from typing import Any

import click

from stilltrue.cli.output import printable, whole_output
from stilltrue.domain.errors import StilltrueError

# Section of the help, then module, then the commands that it defines.
SECTIONS = {
    "Start": {"demo": ["demo"], "models": ["models"]},
    "Write": {"remember": ["remember"], "ingest": ["ingest"], "kafka": ["publish", "consume"]},
    "Read": {"memories": ["show", "history", "why", "diff"], "recall": ["recall", "context"]},
    "Watch": {"changes": ["changes", "feed"], "status": ["status", "log", "rejects"], "quality": ["audit", "quality"]},
    "Keep in order": {
        "review": ["review"],
        "revert": ["revert", "reset-clock"],
        "upkeep": ["consolidate", "compact"],
    },
    "Govern": {
        "governance": ["policy", "hold"],
        "investigation": ["exposure", "dossier"],
        "erase": ["erase", "receipts"],
    },
    "Replay and prove": {
        "replay": ["rebuild", "replay"],
        "transfer": ["export", "import", "mark-restored"],
        "proof": ["checkpoint", "verify", "prove", "rotate-key"],
    },
    "Serve": {"serve": ["serve", "keys"], "mcp": ["mcp"]},
}
MODULES = {name: module for section in SECTIONS.values() for module, names in section.items() for name in names}


class Impossible(click.ClickException):
    """The call cannot be carried out."""

    exit_code = 2


class Interrupted(click.ClickException):
    """Click's own status for this is 1, which says that a check failed."""

    exit_code = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        defined = vars(import_module(f"stilltrue.cli.{MODULES[cmd_name]}")).values()
        return next(one for one in defined if isinstance(one, click.Command) and one.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        _refuse_repeats(ctx, command, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, modules in SECTIONS.items():
            commands = {name: self.get_command(ctx, name) for names in modules.values() for name in names}
            with formatter.section(title):
                formatter.write_dl([(f"{name:<11}", c.get_short_help_str(100)) for name, c in commands.items() if c])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with whole_output():
                return super().invoke(ctx)
        except KeyboardInterrupt:
            raise Interrupted("interrupted") from None
        except StilltrueError as error:
            raise Impossible(printable(str(error))) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Impossible(printable(f"{error.filename or 'input or output'}: {error.strerror or error}")) from None


def _refuse_repeats(parent: click.Context, command: click.Command | None, args: list[str]) -> None:
    """Click would keep the last value of an option that is given twice, and drop the other."""
    seen: set[str | None] = set()
    while command:
        context = click.Context(command, parent, command.name, resilient_parsing=True, **command.context_settings)
        _, args, given = command.make_parser(context).parse_args(list(args))
        for option in given:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                if option.name in seen:
                    raise Impossible(f"{option.opts[0]} is given twice, and takes one value")
                seen.add(option.name)
        command = command.get_command(context, args.pop(0)) if args and isinstance(command, click.Group) else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="stilltrue", message="stilltrue %(version)s")
def main() -> None:
    """An event-sourced memory ledger for AI agents. Try `stilltrue demo`."""
