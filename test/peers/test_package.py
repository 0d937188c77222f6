"""qplug as people install it, outside the checkout: from the tarball, the git URL and a wheel."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

JOBS = f"-j{os.cpu_count()}"
LINKED_HOST = """
#include <qplug/qplug.h>
#include <stdio.h>
int main(void)
{
    struct qplug_file *file;
    return qplug_file_open("model.so", &file, NULL) || qplug_file_try(file, NULL, NULL) ||
           puts(qplug_version()) < 0;
}
"""


@pytest.fixture(autouse=True)
def quick_builds_in_empty_folder(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QPLUG_BUILD", str(build))
    monkeypatch.setenv("CFLAGS", "-O0")


def shell(script, *arguments):
    """Runs bash, and returns what it printed. A failing test shows that too."""
    command = ["bash", "-euo", "pipefail", "-c", script, "bash", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    print(done.stdout)
    assert done.returncode == 0, script
    return done.stdout


def pack_and_run(command, source):
    pack = '"$1" pack "$2/fashion_small.tflite" --labels "$2/fashion.labels" -o model.so'
    run = '"$1" run model.so "$2/pictures/trouser.png"'
    assert "trouser.png: Trouser" in shell(f"{pack}; {run}", command, source / "plugin/models")


def install(tarball, prefix, *options):
    # `make install` would also build the plugins, which it does not install.
    shell(
        'mkdir source; cd source; tar -xf "$1" --strip-components=1; ./configure -q "${@:2}"\n'
        f"make -s {JOBS} install-exec install-data; cd ..; rm -r source",
        tarball,
        f"--prefix={prefix}",
        *options,
    )


def test_the_tarball(source, build, tmp_path, monkeypatch):
    monkeypatch.delenv("QPLUG_MODELS", raising=False)
    shell('make -s -C "$1" dist-gzip distdir=test-dist && mv "$1/test-dist.tar.gz" .', build)
    tarball = tmp_path / "test-dist.tar.gz"
    assert {"setup.py", "pyproject.toml"} < set(re.split("[/\n]", shell('tar -tf "$1"', tarball)))

    prefix = tmp_path / "full"
    install(tarball, prefix)
    pack_and_run(prefix / "bin/qplug", source)
    assert (prefix / "share/man/man1/qplug.1").is_file()
    assert (prefix / "share/bash-completion/completions/qplug.bash").is_file()
    assert re.search(r"SONAME +libqplug\.so\.\d", shell("objdump -p full/lib/libqplug.so"))

    monkeypatch.setenv("PKG_CONFIG_PATH", str(prefix / "lib/pkgconfig"))
    compile_host = (
        'cc "$1" $(pkg-config --cflags --libs qplug) -o host && LD_LIBRARY_PATH=full/lib '
    )
    Path("linked.c").write_text(LINKED_HOST)
    assert shell(compile_host + "./host", "linked.c") == shell("pkg-config --modversion qplug")
    Path("sample.bin").write_bytes(bytes(range(28)) * 28)
    shell("full/bin/qplug run model.so sample.bin -o full.bin")
    shell(
        compile_host + './host ./model.so 784 10 "$2" <sample.bin | cmp - full.bin',
        source / "docs/examples/dlopen_host.c",
        shell("full/bin/qplug inspect model.so --json | jq -j .scratch_bytes"),
    )
    page = (source / "docs/data.md").read_text()
    blocks = re.findall(r"^```(c|sh)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    Path("example.c").write_text("".join(code for kind, code in blocks if kind == "c"))
    assert "trouser.png is class 1" in shell(
        blocks[0][1] + 'LD_LIBRARY_PATH=full/lib ./example model.so model.so "$1"',
        source / "plugin/models/pictures/trouser.png",
    )
    shutil.rmtree(prefix)

    install(tarball, tmp_path / "device", "--disable-pack", "--disable-pictures")
    shell("device/bin/qplug run model.so sample.bin -o device.bin && cmp device.bin full.bin")
    assert not re.search("jpeg|png|webp|exif|zip", shell("ldd device/bin/qplug"))
    assert not re.search("^  pack", shell("device/bin/qplug --help"), re.MULTILINE)
    refusal = shell(
        '! device/bin/qplug run model.so "$1" 2>&1', source / "plugin/models/pictures/bag.png"
    )
    assert "--disable-pictures" in refusal


def test_the_git_url_and_the_wheel(source, build, tmp_path, monkeypatch):
    # A repository of the files as they are now. pip builds a named commit once, and caches it.
    commit = shell(
        'mkdir repository; git -C "$1" ls-files -z | tar -C "$1" --null -cT- | tar -xC repository\n'
        "cd repository; git init -q; git add -f .\n"
        "git -c user.name=test -c user.email= commit -qm test && git rev-parse HEAD",
        source,
    )
    monkeypatch.setenv("REPOSITORY", f"git+file://{tmp_path}/repository@{commit.strip()}#egg=qplug")
    monkeypatch.setenv("PIP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("PIP_NO_CACHE_DIR", raising=False)

    # The new environment borrows NumPy, Dask and pytest from this one.
    shell('"$1" -m venv venv', sys.executable)
    (site,) = tmp_path.glob("venv/lib/python*/site-packages")
    (site / "peers.pth").write_text(sysconfig.get_path("purelib"))
    monkeypatch.setenv("PATH", str(tmp_path / "venv/bin"), prepend=os.pathsep)

    page = (source / "docs/python.md").read_text()
    shell(re.search(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)[1])
    shell('pip wheel -q --no-deps "$REPOSITORY"')
    shutil.rmtree("repository")
    pack_and_run(tmp_path / "venv/bin/qplug", source)

    script, tools = source / "loader/python/standalone.py", sysconfig.get_path("scripts")
    shell('PATH="$2:$PATH" python "$1" qplug-*.whl dist', script, tools)
    (wheel,) = tmp_path.glob("dist/qplug-*-manylinux*.whl")

    shell("pip uninstall -qy qplug && test ! -e venv/bin/qplug", source)
    shell("pip install -q --no-deps --ignore-installed dist/qplug-*.whl")
    shell('python -m pytest -q -p no:cacheprovider "$1"', source / "test/python")
    shell('python -m pytest -q -p no:cacheprovider "$1"', source / "test/peers/against_litert.py")

    if os.geteuid() or not shutil.which("mmdebstrap"):
        pytest.skip("all passed but the trial in a bare root, which needs root and mmdebstrap")
    shell('python "$@"', source / "test/peers/bare_root.py", wheel, build / "qplug")
