"""The product's settings, over a scratch home, so that no test or type check can touch a real one."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("JARVIS_")]:
    del os.environ[name]
os.environ |= {"JARVIS_HOME": tempfile.mkdtemp(prefix="jarvis-tests-"), "JARVIS_TIMEZONE": "Europe/Lisbon"}
atexit.register(shutil.rmtree, os.environ["JARVIS_HOME"], ignore_errors=True)

from jarvis_project.settings import *  # noqa: E402, F403
from jarvis_project.settings import DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": f"{os.environ['JARVIS_HOME']}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
