"""The wheel holds every source file, and runs from a folder with a space, beside a user's own tb/."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
FOLDERS = ("cli", "golden", "reports", "rtl", "tb")


def test_wheel(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    files = {f"chaosrtl/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    (wheel,) = (source / "dist").glob("*.whl")

    # A new environment that borrows our dependencies, but not our editable install.
    home = tmp_path / "a venv"
    venv.create(home, symlinks=True)
    site = next(home.glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    with zipfile.ZipFile(wheel) as archive:
        assert files <= set(archive.namelist())
        archive.extractall(site)

    project = tmp_path / "my project"
    (project / "tb").mkdir(parents=True)
    (project / "tb" / "__init__.py").write_text("raise SystemExit('the wrong tb')")
    command = [home / "bin" / "python", "-m", "chaosrtl.cli", "regress", "tanh", "--vectors", "100"]
    done = subprocess.run(
        command, cwd=project, capture_output=True, text=True, env=os.environ | {"TMPDIR": str(project)}
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 passed" in done.stdout
