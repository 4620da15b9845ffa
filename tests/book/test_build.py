"""The machinery, tried on a book of one page with a library of its own."""

import shutil
import subprocess
import sys

import pytest

HEADER = "---\njupytext: {text_representation: {format_name: myst}}\n"
HEADER += "kernelspec: {name: python3, display_name: Python}\n---\n# Page\n"


@pytest.fixture
def build(tmp_path, pytestconfig):
    root = pytestconfig.rootpath
    for folder in "book/_ext", "book/_static", "svmlib/show":
        shutil.copytree(root / folder, tmp_path / folder)
    for file in "_config.yml", "svmlib/extras.py":
        shutil.copy(root / file, tmp_path / file)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: book/index\n")

    def run(cell, library="", prose=""):
        page, text = tmp_path / "book/index.md", f"{HEADER}```{{code-cell}}\n{cell}\n```\n{prose}"
        if not page.exists() or page.read_text() != text:
            page.write_text(text)
        (tmp_path / "svmlib/__init__.py").write_text(library)
        command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
        command += ["build", ".", "--warningiserror", "--keep-going"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        html = tmp_path / "_build/html/book/index.html"
        return done.returncode, done.stdout + done.stderr, html.exists() and html.read_text("utf8")

    return run


def test_editing_the_library_executes_again_and_editing_prose_does_not(build):
    cell = "import svmlib\nprint(svmlib.ANIMAL)"
    status, log, html = build(cell, "ANIMAL = 'sheep'")
    assert status == 0, log
    assert "sheep" in html

    status, log, html = build(cell, "ANIMAL = 'wolves'")
    assert "executed index.md" in log
    assert "wolves" in html
    assert "sheep" not in html

    status, log, html = build(cell, "ANIMAL = 'wolves'", prose="A fence.")
    assert "executed index.md" not in log
    assert "A fence." in html
    assert "wolves" in html


def test_a_failed_check_fails_every_build_until_it_is_mended(build):
    cell = "from svmlib import SIGN, show\nshow.equal({'dual': SIGN * 4, 'primal': 4})"
    assert build(cell, "SIGN = 1")[0] == 0
    for _ in range(2):
        status, log, _ = build(cell, "SIGN = -1")
        assert status != 0
        assert "dual: -4" in log


def test_a_picture_without_a_caption_fails_every_build(build):
    for _ in range(2):
        status, log, _ = build("from PIL import Image\nImage.new('RGB', (9, 9))")
        assert status != 0
        assert "needs a {figure}" in log
