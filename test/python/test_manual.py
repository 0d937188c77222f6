import re
import shutil
import subprocess
import sys


def test_the_examples_print_what_their_comments_say(source, tmp_path):
    page = (source / "docs/python.md").read_text()
    code = "".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE))
    folder = shutil.copytree(source / "plugin/models", tmp_path / "models")
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*\)  # (.*)", code) != []


def test_the_installed_module_is_typed(tmp_path):
    code = "import qplug\nreveal_type(qplug.open('a.so').top([1])[0].label)"
    said = subprocess.check_output([sys.executable, "-m", "mypy", "-c", code], cwd=tmp_path)
    assert re.search(rb"str \| None", said)
