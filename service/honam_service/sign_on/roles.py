"""`HONAM_ROLES_FILE`, which gives scopes on models to the provider's groups and to single subjects."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from honam.errors import InputError
from honam.records.rights import Rights, checked_patterns, checked_scopes, rights_of


class Role(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    scopes: Annotated[list[str], AfterValidator(checked_scopes)]
    models: Annotated[list[str], AfterValidator(checked_patterns)]
    """It has no default, so that a line left out cannot open every model."""


class Roles(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    groups: dict[str, Role] = {}
    subjects: dict[str, Role] = {}
    """By a token's `sub`, as for an application, which is in no group."""

    def rights(self, subject: str, groups: Iterable[str]) -> Rights:
        held = [self.subjects.get(subject), *map(self.groups.get, groups)]
        return rights_of((checked_scopes(role.scopes), role.models) for role in held if role)


def read_roles(path: Path) -> Roles:
    try:
        roles = Roles.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        causes = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
        raise InputError("invalid_setting", f"HONAM_ROLES_FILE, {path}: {causes}") from None
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(
            "invalid_setting", f"HONAM_ROLES_FILE, {path}, cannot be read as UTF-8 TOML: {error}"
        ) from None
    if not (roles.groups or roles.subjects):
        raise InputError("invalid_setting", f"HONAM_ROLES_FILE, {path}, has no [groups.NAME], so nobody could sign in.")
    return roles
