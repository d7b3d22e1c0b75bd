"""Set everything up in .venv, then open the dashboard or run the tests. It needs only Python 3.11 or later.

python run.py dashboard [options of nhmodel-dashboard]
python run.py test [options of pytest]
"""

import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("nhmodel needs Python 3.11 or later.")
    if arguments[:1] == ["dashboard"]:
        install("requirements.txt")
        command = [str(PYTHON), "-m", "dashboard.serve", "--show", *arguments[1:]]
        if os.name == "posix":  # become the server, so that a signal to this process reaches it
            os.chdir(ROOT)
            os.execv(PYTHON, command)
        run(*command)
    elif arguments[:1] == ["test"]:
        with ThreadPoolExecutor() as meanwhile:
            from_debian = meanwhile.submit(install_debian_programs)
            install("requirements-dev.txt")
            from_debian.result()
        if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
            run(PYTHON, "-m", "playwright", "install", "--with-deps", "--only-shell", "chromium")
        os.environ |= {
            f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS")
        }  # tests share the cores
        run(PYTHON, "-m", "pytest", *(arguments[1:] or ["-n", "2", "--dist", "loadfile"]))
    else:
        sys.exit(__doc__)


def install(requirements: str) -> None:
    """Install these pinned packages and the project, unless they are as they were last time."""
    wanted = (ROOT / requirements).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    done = ENVIRONMENT / f"installed-{requirements}"
    if done.exists() and done.read_bytes() == wanted:
        return
    print(f"Installing {requirements} into {ENVIRONMENT.name}. This takes a few minutes, once.", flush=True)
    if not PYTHON.with_stem("pip").exists():  # making it again would overwrite a Python that may be running
        venv.create(ENVIRONMENT, with_pip=True)
    run(PYTHON, "-m", "pip", "install", "--quiet", "--no-deps", "-r", requirements, "-e", ".")
    done.write_bytes(wanted)


def install_debian_programs() -> None:
    """The tests drive two browsers, through nginx too. Without nginx or Firefox, their tests are skipped."""
    missing = [name for name in ("chromium", "firefox-esr", "nginx", "openssl") if not shutil.which(name)]
    if missing and Path("/etc/debian_version").exists() and os.geteuid() == 0:
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing, "fonts-dejavu-core")


def run(*command: str | Path) -> None:
    if code := subprocess.call(command, cwd=ROOT):
        sys.exit(code)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
