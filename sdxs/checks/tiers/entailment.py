"""An entailment model from the Hugging Face hub or from a folder."""

import io
import math
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sdxs.checks.analysis.text import clip
from sdxs.checks.tiers.base import Progress
from sdxs.errors import SdxsError

Pair = tuple[str, str]  # premise, hypothesis
_MOST_TOKENS = 256
_BATCH = 8
_FILES = ["*.json", "*.model", "*.txt", "model*.safetensors"]  # no pickles and no code


class Inference(NamedTuple):
    entails: float
    contradicts: float


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))


class Entailment:
    """Raises `SdxsError` with the reason if the model cannot be had."""

    def __init__(self, name: str, progress: Progress | None = None) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise SdxsError('its libraries are missing; run pip install "sdxs[local]"') from None
        report = progress or (lambda line: None)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Three times as fast where the processor has it, and far slower where it is emulated.
        native = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
        try:
            folder = Path(name).expanduser()
            self.name = folder.name if folder.is_dir() else name
            if not folder.is_dir():
                folder = _fetch(name, report)
                self.name = f"{name}@{folder.name[:8]}"
            report(f"Loading {name}")
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self._model = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=torch.bfloat16 if native else torch.float32, use_safetensors=True
            ).eval()
        except Exception as error:
            raise SdxsError(f"cannot load the model {name}: {clip(str(error), 140)}") from None
        labels = {str(label).lower(): int(n) for n, label in self._model.config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise SdxsError(f"{name} is no entailment model: its labels are {clip(', '.join(labels), 80)}")
        self._columns = [labels["entailment"], labels["contradiction"]]
        self._lock = threading.Lock()

    def judge(self, pairs: Sequence[Pair]) -> list[Inference]:
        import torch

        verdicts: dict[Pair, Inference] = {}
        ordered = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]) + len(pair[1]))
        with self._lock, torch.inference_mode():
            for start in range(0, len(ordered), _BATCH):
                batch = ordered[start : start + _BATCH]
                inputs = self._tokenizer(
                    [premise for premise, _ in batch],
                    [hypothesis for _, hypothesis in batch],
                    truncation=True,
                    max_length=_MOST_TOKENS,
                    padding=True,
                    return_tensors="pt",
                )
                rows = self._model(**inputs).logits.float().softmax(-1)[:, self._columns].tolist()
                verdicts.update(zip(batch, (Inference(*row) for row in rows), strict=True))
        return [verdicts[pair] for pair in pairs]


def _fetch(name: str, report: Progress) -> Path:
    """The model's folder in the hub's cache. The network is used only if the weights are not there."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    fetch = partial(snapshot_download, name, allow_patterns=_FILES)
    try:
        folder = Path(fetch(local_files_only=True))
        if all(any(folder.glob(files)) for files in ("config.json", "tokenizer*", "*.safetensors")):
            return folder
    except LocalEntryNotFoundError:
        pass
    report(f"Downloading {name}")
    return Path(fetch(tqdm_class=_meter(name, report)))


def _meter(name: str, report: Progress) -> Any:
    """A progress bar that draws nothing, and reports megabytes about once a second."""
    from tqdm import tqdm

    told: set[str] = set()

    class Meter(tqdm):  # type: ignore[type-arg, unused-ignore]
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"disable": False, "mininterval": 1, "file": io.StringIO()})

        def display(self, *args: Any, **options: Any) -> bool:
            if self.unit == "B" and self.total and self.total > 1e6:
                line = f"Downloading {name}: {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB"
                if line not in told:
                    told.add(line)
                    report(line)
            return True

    return Meter
