"""The main job runs from any folder, however the project was installed."""

import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from programs import ROOT, about

from pln_thrml.knowledge.reader import read_term

MAIN_JOB = "!(import! &self pln_thrml_ext)\n!(thrml-mp (stv 0.8 0.9) (stv 0.9 0.85))\n"
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True)


@pytest.mark.parametrize("kind", ["wheel", "git", "editable"])
def test_install(tmp_path, kind):
    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    # Borrow the dependencies. They come last in sys.path, and hyperon does not look there.
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "zz_borrowed.pth").write_text(site.getsitepackages()[0])

    if kind == "wheel":
        run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", cwd=checkout)
        target = list(checkout.glob("dist/*.whl"))
    elif kind == "git":
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
            run("git", *arguments, cwd=checkout)
        target = [f"git+{checkout.as_uri()}"]
    else:
        target = ["--editable", checkout]
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, *target, cwd=tmp_path)

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "job.metta").write_text(MAIN_JOB)
    output = run(python, "-m", "hyperon.metta", "job.metta", cwd=elsewhere)
    assert read_term(output.splitlines()[-1].strip("[]")) == about(("stv", 0.724, 0.765))

    locate = "import pln_thrml_petta; print(pln_thrml_petta.binding_file(), end='')"
    assert Path(run(python, "-c", locate, cwd=elsewhere)).is_file()
