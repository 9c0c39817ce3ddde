"""Frozen configs that nest by subject but are read and changed through one flat set of option names."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter
from pydantic.fields import FieldInfo

from pyllm_core.spec.options import Allowed, Option


class Config(BaseModel):
    """A set of options. Each is known by its field's alias or name, which is the same in Python and in a link."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, defer_build=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        cls.option_fields()  # This raises if two options have one name.

    @classmethod
    def given(cls, config: Self | None, options: Mapping[str, Any], **defaults: Any) -> Self:
        """Return a config that was checked already, or else check the options and build one."""
        if config is None:
            return cls.of(**{**defaults, **options})
        if options:
            raise TypeError(f"pass either a config or options such as {next(iter(options))}, not both")
        return config

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Build from flat options; omitted ones take their defaults."""
        if unknown := options.keys() - cls.option_fields().keys():
            raise TypeError(f"unknown options {sorted(unknown)}; choose from {', '.join(cls.option_fields())}")
        return cls.model_validate(cls._nest(options))

    @classmethod
    def pick(cls, options: Mapping[str, Any]) -> Self:
        """Build from those of the options that this config has."""
        return cls.model_validate(cls._nest(options))

    def options(self) -> dict[str, Any]:
        """Return every option's value, by its name."""
        flat: dict[str, Any] = {}
        for name, key, group in self._layout():
            flat |= getattr(self, name).options() if group else {key: getattr(self, name)}
        return flat

    def replace(self, **options: Any) -> Self:
        """Return a copy with some options changed."""
        return self.of(**self.options() | options)

    @classmethod
    def check(cls, option: str, value: Any) -> Any:
        """Validate one option's value on its own, and return it."""
        return cls.adapter(option).validate_python(value)

    @classmethod
    @cache
    def declared(cls, option: str) -> Option:
        """Return an option's label, group and step."""
        return next(each for each in cls.option_fields()[option].metadata if isinstance(each, Option))

    @classmethod
    @cache
    def allowed(cls, option: str) -> Allowed:
        extra = cls.option_fields()[option].json_schema_extra
        return Allowed.from_schema(cls.adapter(option).json_schema() | (extra if isinstance(extra, dict) else {}))

    @classmethod
    @cache
    def adapter(cls, option: str) -> TypeAdapter[Any]:
        field = cls.option_fields()[option]
        annotation: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
        return TypeAdapter(annotation)

    @classmethod
    @cache
    def option_fields(cls) -> dict[str, FieldInfo]:
        fields: dict[str, FieldInfo] = {}
        for name, key, group in cls._layout():
            own = group.option_fields() if group else {key: cls.model_fields[name]}
            if repeated := own.keys() & fields.keys():
                raise TypeError(f"{cls.__name__} has two options named {', '.join(sorted(repeated))}")
            fields |= own
        return fields

    @classmethod
    @cache
    def _layout(cls) -> list[tuple[str, str, "type[Config] | None"]]:
        """Return each field's name, its option name and, for a nested config, its class."""
        return [
            (name, field.alias or name, type(field.default) if isinstance(field.default, Config) else None)
            for name, field in cls.model_fields.items()
        ]

    @classmethod
    def _nest(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: group._nest(options) if group else options[key]
            for _, key, group in cls._layout()
            if group or key in options
        }
