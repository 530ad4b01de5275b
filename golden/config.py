"""A unit's configuration as plain data: what options, model files, jobs and records all carry."""

from pydantic import BaseModel, ConfigDict, field_validator

from .formats import Format, Overflow, Rounding


class Config(BaseModel):
    """Whatever is left unset takes the unit's default."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: str | None = None  # of the ports
    frac_bits: int | None = None  # replaces the fractional bits of `format`
    formats: dict[str, str] = {}  # forced, by node
    group_bits: dict[str, int] = {}  # fractional bits of weights, state or activations
    rounding: Rounding | None = None
    overflow: Overflow | None = None
    parameters: dict[str, int | float | str] = {}

    @field_validator("format")
    @classmethod
    def _canonical(cls, name: str | None) -> str | None:
        return None if name is None else str(Format.parse(name))

    @field_validator("formats")
    @classmethod
    def _all_canonical(cls, names: dict[str, str]) -> dict[str, str]:
        return {node: str(Format.parse(name)) for node, name in names.items()}

    def over(self, under: "Config") -> "Config":
        """This configuration, with `under` filling what it leaves open. A new width sets every group anew."""
        merged = under.model_dump()
        if self.format or self.frac_bits is not None:
            merged |= {"frac_bits": None, "group_bits": {}}
        for key, value in self.model_dump(exclude_defaults=True).items():
            merged[key] = merged[key] | value if isinstance(value, dict) else value
        return Config(**merged)

    def __str__(self) -> str:
        """Empty for the default configuration."""
        named = {"frac_bits": self.frac_bits} if self.frac_bits is not None else {}
        pairs = [*named.items(), *sorted((self.formats | self.group_bits | self.parameters).items())]
        words = [self.format, *(f"{key}={value}" for key, value in pairs), self.rounding, self.overflow]
        return " ".join(word for word in words if word)
