"""Settings, read from `KEYMARK_*` environment variables. docs/settings.md describes each one."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="KEYMARK_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("keymark"))
    public_url: str | None = None
    database_url: str | None = Field(default=None, repr=False)
    broker_url: str | None = Field(default=None, repr=False)
    secret_key: SecretStr | None = Field(default=None, min_length=32)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    model_dir: Path | None = None

    log_format: Literal["text", "json"] = "text"
    metrics_token: SecretStr | None = Field(default=None, min_length=16)
    retention_days: int | None = Field(default=None, ge=30, le=36500)

    student_posts_per_minute: int = Field(default=120, ge=1)
    web_threads: int = Field(default=16, ge=4)
    launch_hours: float = Field(default=8, gt=0)
    sweep_seconds: float = Field(default=2, gt=0)
    batch_size: int = Field(default=32, ge=1)
    marking_lease_seconds: float = Field(default=20, gt=0)
    lms_timeout_seconds: float = Field(default=10, gt=0)
    lms_connections: int = Field(default=4, ge=1)
    retry_first_seconds: float = Field(default=2, gt=0)
    retry_longest_seconds: float = Field(default=3600, gt=0)
    retry_days: float = Field(default=7, gt=0)
    api_calls_per_minute: int = Field(default=3000, ge=1)
    api_wait_seconds: float = Field(default=8, gt=0)

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("public_url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        """Spelled as a browser spells it in the Origin header."""
        if url is None:
            return None
        parts = urlsplit(url.strip().lower())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/") or parts.query:
            raise ValueError("must be an address with no path, such as https://keymark.example.edu")
        return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"

    @field_validator("database_url")
    @classmethod
    def _with_driver(cls, url: str | None) -> str | None:
        if url is None or url.startswith("sqlite:///"):
            return url
        scheme, _, rest = url.partition("://")
        if scheme not in ("postgres", "postgresql", "postgresql+psycopg"):
            raise ValueError("must start with postgresql://")
        return f"postgresql+psycopg://{rest}"

    @model_validator(mode="after")
    def _known_broker(self) -> Self:
        if self.broker_url and not self.broker_url.startswith(("redis://", "rediss://", "redis+socket://")):
            raise ValueError("KEYMARK_BROKER_URL must start with redis:// or rediss://, for Valkey too")
        return self

    @property
    def embedded(self) -> bool:
        """Whether the workers run inside the web process."""
        return self.broker_url is None
