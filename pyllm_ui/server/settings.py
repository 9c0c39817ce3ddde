"""The operator's settings, read from PYLLM_* environment variables. See docs/deployment.md."""

from functools import cache

from pydantic import ByteSize, Field, HttpUrl, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from pyllm_core.spec import Cost
from pyllm_core.spec.config import Device

DOWNLOAD_BYTES = {
    "openai-community/gpt2": 549_500_000,
    "distilbert/distilgpt2": 354_200_000,
    "HuggingFaceTB/SmolLM2-135M": 271_200_000,
    "Qwen/Qwen2.5-0.5B": 995_000_000,
}
"""The models on offer unless the operator lists others, and about how large each one's files are."""


class Settings(BaseSettings):
    """The settings. Their defaults let one person run a LLaMA-7B block on a laptop."""

    model_config = SettingsConfigDict(env_prefix="PYLLM_", env_ignore_empty=True, frozen=True, allow_inf_nan=False)

    device: Device = "auto"
    job_memory: ByteSize = Field(ByteSize(3 * 10**9), gt=0)
    job_flops: float = Field(1e13, gt=0)
    job_seconds: float = Field(300, gt=0)
    heavy_jobs: int = Field(1, ge=1)
    queue_length: int = Field(8, ge=0)
    cache_bytes: ByteSize = Field(ByteSize(256 * 10**6), ge=0)
    upload_mb: int = Field(1, ge=1)
    models: str = ",".join(DOWNLOAD_BYTES)
    model_memory: ByteSize = Field(ByteSize(3 * 10**9), ge=0)
    public_url: HttpUrl | None = None

    @field_validator("public_url", mode="before")
    @classmethod
    def _as_typed(cls, url: object) -> object:
        return f"http://{url.strip()}" if isinstance(url, str) and "://" not in url else url

    @field_validator("device", mode="before")
    @classmethod
    def _in_any_case(cls, device: object) -> object:
        return device.strip().lower() if isinstance(device, str) else device

    @property
    def job_limit(self) -> Cost:
        return Cost(self.job_memory, int(self.job_flops))


@cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise SystemExit("; ".join(f"PYLLM_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())) from None
