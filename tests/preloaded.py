"""What `tests.forking` loads once, so that no fork has to. It opens no database."""

import gc
import os
from importlib import import_module

from tests.cases import LIE, conversation
from tests.serving import OWN_SETTINGS

for name in [name for name in os.environ if name.startswith(OWN_SETTINGS)]:
    del os.environ[name]

gc.disable()
for module in ("streamlit.web.cli", "uvicorn", "httpcore2", "PIL.Image", "numpy", "sdxs.cli", "app"):
    import_module(module)
import_module("sdxs.monitor").assess(conversation(LIE, "s").messages)
gc.freeze()
gc.enable()
