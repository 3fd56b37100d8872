"""All settings: defaults, then `stilltrue.toml`, then environment variables."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.policy import Policy
from stilltrue.infra.kafka import KafkaSettings
from stilltrue.infra.settings.mappings import TopicMapping
from stilltrue.infra.settings.models import LanguageSettings, ModelSettings
from stilltrue.infra.settings.server import ServerSettings
from stilltrue.infra.settings.upkeep import CompactionSettings

DEFAULT_FILE = Path("stilltrue.toml")
PREFIX = "STILLTRUE_"


class ScreenSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    secret_patterns: tuple[str, ...] = Field((), description="RE2 patterns that reject a record.")
    personal_patterns: tuple[str, ...] = Field((), description="RE2 patterns that quarantine a record.")

    @model_validator(mode="after")
    def _patterns_are_usable(self) -> Self:
        if self.secret_patterns or self.personal_patterns:
            from stilltrue.domain.screen import Screen

            try:
                Screen(self.secret_patterns, self.personal_patterns)
            except StilltrueError as error:
                raise ValueError(str(error)) from None
        return self


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    db: str = Field("stilltrue.db", description="A SQLite file or a PostgreSQL URL.", repr=False)
    projections: tuple[str, ...] = Field((), description="Your own projections, each as module:Class.")
    signing_key: Path | None = Field(None, description="The key file for checkpoints, in place of the default.")
    mappings: tuple[TopicMapping, ...] = Field((), description="How the events of your own topics become records.")
    policy: Policy = Policy()
    screen: ScreenSettings = ScreenSettings()
    compaction: CompactionSettings = CompactionSettings()
    models: ModelSettings = ModelSettings()
    language: LanguageSettings = LanguageSettings()
    kafka: KafkaSettings = KafkaSettings()
    server: ServerSettings = ServerSettings()


def setting_names() -> list[str]:
    """Every setting, as `name` or `section.name`."""
    names = []
    for name, field in Settings.model_fields.items():
        section = type(field.default).model_fields if isinstance(field.default, BaseModel) else ()
        names += [f"{name}.{key}" for key in section] or [name]
    return names


def variable_of(setting: str) -> str:
    return PREFIX + setting.upper().replace(".", "__")


def load_settings(file: str | os.PathLike[str] | None = None) -> Settings:
    """Read `file`, else the one that STILLTRUE_SETTINGS names, else `stilltrue.toml` if there is one."""
    named = file or os.environ.get("STILLTRUE_SETTINGS")
    path = Path(named) if named else DEFAULT_FILE
    if misspelt := list(_misspelt_variables(os.environ)):
        raise StilltrueError(f"bad settings in the environment: {'; '.join(misspelt)}")
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if named or path.exists() else {}
        for name, value in _from_environment().items():
            section = values.get(name)
            values[name] = section | value if isinstance(section, dict) and isinstance(value, dict) else value
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = map(_explained, error.errors())
        raise StilltrueError(f"bad settings in {path} or the environment: {'; '.join(problems)}") from None
    except OSError as error:
        raise StilltrueError(f"cannot read the settings file {path}: {error.strerror}") from None
    except ValueError as error:
        raise StilltrueError(f"the settings file {path} is not valid TOML in UTF-8: {error}") from None


def _from_environment() -> dict[str, Any]:
    given = {name.upper(): value for name, value in os.environ.items() if name.upper().startswith(PREFIX) and value}
    # The usual case, and the library takes a tenth of a cold read's time to load.
    if given.keys() <= {variable_of("db")}:
        return {"db": given[variable_of("db")]} if given else {}
    from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

    class Environment(BaseSettings, Settings):
        model_config = SettingsConfigDict(env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True)

    try:
        return EnvSettingsSource(Environment)()
    except SettingsError as error:
        raise StilltrueError(f"bad settings in the environment: {error}: write a list as JSON") from None


def _misspelt_variables(environment: Mapping[str, str]) -> Iterator[str]:
    """Those that are plainly meant as settings. Others may share the prefix: Kubernetes makes some from a service."""
    known = [variable_of(name) for name in setting_names()]
    flattened = {name.replace("__", "_") for name in known}
    for name, value in sorted(environment.items()):
        variable = name.upper()
        if not variable.startswith(PREFIX) or variable in known or not value or value.startswith("tcp://"):
            continue
        if "__" in variable or variable in flattened:
            yield f"{name} is not a setting{_suggestion(variable, known)}"


def _explained(error: Mapping[str, Any]) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"{name}: {error['msg'].removeprefix('Value error, ')}"
    known = setting_names()
    elsewhere = [one for one in known if one.endswith(f".{error['loc'][-1]}")]
    return f"{name} is not a setting{_suggestion(name, elsewhere or [*known, *Settings.model_fields])}"


def _suggestion(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    return "".join(f" (did you mean {match}?)" for match in get_close_matches(name, known, 1, 0.5))
