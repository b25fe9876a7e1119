"""All that goes into a user's kernel: its files, flags and variables, the cache, and nvcc's shell."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from own_kernels import NVCC, Project, needs_gpu, needs_nvcc

STORE = "__global__ void f(float* out) { out[0] = VALUE; }\n"
CALLER = """\
__device__ float helper(float x);
__constant__ float base;
static __global__ void f(float* out) { out[threadIdx.x] = base + helper(threadIdx.x); }
"""
HELPER = """\
__device__ float helper(float x) {
  float table[32];
  for (int i = 0; i < 32; ++i) table[i] = FACTOR * i + x - int(x);
  return table[int(x)];
}
"""
COMMAND = "$(touch ran)`touch ran`;touch ran"


@pytest.fixture
def project(program, tmp_path_factory):
    return Project(program, tmp_path_factory)


def explain(project, *options, file="k.cu", status=0):
    return project.call(
        "explain", file, "--grid", 1, "--block", 1, "--array", "out=1", *options, status=status
    )


def value_of(project, *options, file="k.cu"):
    explain(project, *options, "--save-arrays", "saved", "--force", file=file)
    return np.load(project.folder / "saved/out.npy")[0]


def builds_in(project):
    return len(list(project.cache.glob("kapbench/kernels/*/inputs.json")))


@needs_nvcc
def test_a_new_header_that_shadows_another_is_taken(project):
    project.write("k.cu", "#define NAME(x) <x.h>\n#include NAME(lib/value)\n" + STORE)
    project.write("system/lib/other.h", "#define VALUE 1\n")
    project.write("system/lib/value.h", '#include "lib/other.h"\n')
    project.write("first/unrelated.h", "")
    project.env["CPLUS_INCLUDE_PATH"] = f"{project.folder}/missing:{project.folder}/system"
    assert value_of(project, "--include", "first") == 1
    before = builds_in(project)
    project.write("first/unrelated too.h", "")
    assert (value_of(project, "--include", "first"), builds_in(project)) == (1, before)
    for value, place in enumerate(["missing/lib/other.h", "first/lib/other.h", "first/lib/value.h"], 2):
        project.write(place, f"#define VALUE {value}\n")
        assert value_of(project, "--include", "first") == value


@needs_nvcc
@pytest.mark.parametrize("flags", ["--options-file outer.txt", "-Xcompiler @inner.txt"])
def test_an_edited_options_file_is_read_again(project, flags):
    project.write("k.cu", STORE)
    project.write("outer.txt", "-arch sm_50 -optf=inner.txt\n")
    for value in (1, 2):
        project.write("inner.txt", f'-DVALUE="({value} + 1)"\n')
        assert value_of(project, f"--flags={flags}") == value + 1


@pytest.mark.parametrize("flags", ["part.o", "-L. -lpart", "part.cpp"])
def test_an_edited_object_library_or_further_source_is_linked_again(project, flags):
    project.write(
        "k.cpp",
        "int part();\ntemplate <class Space> void f(Space space, Kokkos::View<int*, Space> out) {\n"
        "  Kokkos::deep_copy(space, out, part());\n}\n",
    )
    asked = {"params": {"file": "k.cpp", "flags": flags}, "arrays": {"out": {"count": 1, "expect": 1001}}}
    identities = []
    for value, status in [(1001, 0), (1002, 1)]:
        project.write("part.cpp", f"int part() {{ return {value}; }}\n")
        subprocess.run(
            "c++ -fPIC -c part.cpp && ar rcs libpart.a part.o", shell=True, cwd=project.folder, check=True
        )
        [case] = project.run(asked, status=status)
        identities.append(project.result["experiments"][0]["x-sources"])
    assert "1002" in case["reason"]
    assert identities[0] != identities[1]


@needs_nvcc
@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (
            "#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(WHICH)\n",
            {"defines": {"WHICH": ["a", "b"]}},
        ),
        ("", {"flags": "-include b.h"}),
        ("#include <b.h>\n", {"flags": "--include-path ."}),
    ],
    ids=["macro", "flag", "folder"],
)
def test_a_header_that_only_the_compiler_finds_is_part_of_the_identity(project, text, rest):
    def resume(status):
        return project.call("run", "e.yaml", "--out", "r.json", "--resume", status=status).stderr

    project.write("k.cu", text + STORE)
    for name in "abc":
        project.write(f"{name}.h", "#define VALUE 1\n")
    asked = {"params": {"file": "k.cu", "grid": 1, "block": 1}, "arrays": {"out": 1}} | rest
    project.run(asked, status=None)
    project.write("c.h", "#define VALUE 2\n")
    assert "k.cu" not in resume(None)
    project.write("b.h", "#define VALUE 2\n")
    assert "k.cu" in resume(2)


@needs_nvcc
def test_a_linked_file_takes_the_header_beside_the_link(project):
    project.write("real/k.cu", '#include "value.h"\n' + STORE)
    project.write("real/value.h", "#define VALUE 1\n")
    (project.folder / "k.cu").symlink_to("real/k.cu")
    for value in (2, 3):
        project.write("value.h", f"#define VALUE {value}\n")
        assert value_of(project) == value


@needs_nvcc
def test_the_users_folders_come_before_the_toolkits(project):
    project.write("k.cu", "#include <cuda_fp8.h>\n" + STORE)
    project.write("a: 'b'/cuda_fp8.h", "#define VALUE 6\n")
    assert value_of(project, "--include", "a: 'b'") == 6


@needs_nvcc
def test_any_letter_in_a_path_keeps_the_source_text(project):
    project.write("café 核\\/é.cu", '#include "ü.h"\n__global__ void f(float* out) { put(out); }\n')
    project.write("café 核\\/ü.h", "__device__ void put(float* out) { out[0] = 1; }\n")
    assert re.search(r"ü.h:1 \(.+\)  __device__ void put", explain(project, file="café 核\\/é.cu").stdout)


@needs_nvcc
def test_no_path_is_run_by_nvccs_shell(project):
    odd = project.folder / COMMAND
    project.write(f"{COMMAND}/{COMMAND}.cu", CALLER)
    project.write(f"{COMMAND}/helper.cu", HELPER)
    project.env |= {"XDG_CACHE_HOME": str(odd), "TMPDIR": str(odd)}
    options = ["--include", odd, "--define", "FACTOR=2", "--flags=-rdc=true"]
    project.write(f"{COMMAND}/k.cu", STORE)
    assert value_of(project, *options, "--define", "VALUE=3", file=odd / "k.cu") == 3
    params = {"file": f"{COMMAND}.cu", "grid": 1, "block": 1, "flags": "-rdc=true helper.cu"}
    asked = {
        "name": "e",
        "pattern": "kernel",
        "defines": {"FACTOR": 2},
        "params": params,
        "arrays": {"out": 1},
    }
    project.write(f"{COMMAND}/e.yaml", json.dumps({"experiments": [asked]}))
    project.call("run", odd / "e.yaml", "--dry-run")
    assert not list(project.folder.rglob("ran"))


@needs_nvcc
def test_nvcc_itself_may_lie_in_such_a_path(project):
    real = Path(NVCC).resolve()
    if real.read_bytes().startswith(b"#!"):
        pytest.skip("this nvcc is a script")
    top = project.folder / COMMAND
    shutil.copytree(real.parent, top / "bin", copy_function=lambda old, new: Path(new).symlink_to(old))
    (top / "bin/nvcc").unlink()
    shutil.copy(real, top / "bin")
    for part in set(real.parent.parent.iterdir()) - {real.parent}:
        (top / part.name).symlink_to(part)
    project.env["CUDACXX"] = str(top / "bin/nvcc")
    project.write("k.cu", STORE)
    assert [value_of(project, "--define", "VALUE=4") for _ in range(2)] == [4, 4]
    assert builds_in(project) == 1
    assert not list(project.folder.glob("ran"))


@needs_nvcc
@pytest.mark.parametrize(
    "name",
    ["NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN", "INCLUDES", "PTXAS_FLAGS", "options file"],
)
def test_no_variable_or_options_file_is_run_by_nvccs_shell(project, name):
    project.write("k.cu", STORE)
    text = "-Xptxas $(touch${IFS}ran)"
    project.write("flags.txt", text if name == "options file" else "")
    project.env[name] = text
    assert "hand to a shell" in explain(project, "--flags=@flags.txt", status=2).stderr
    assert not (project.folder / "ran").exists()


@needs_nvcc
def test_nvccs_variables_still_give_options(project):
    project.write("k.cu", STORE)
    project.env["NVCC_APPEND_FLAGS"] = "-DVALUE=5 -arch=sm_50"
    assert value_of(project) == 5


def linked(flags):
    return {
        "defines": {"FACTOR": 3},
        "vars": {"base": 100},
        "params": {"file": "k.cu", "grid": 1, "block": 32, "flags": flags},
        "arrays": {"out": {"count": 32, "expect": "base + 3 * i"}},
    }


@needs_nvcc
def test_relocatable_code_is_linked(project):
    project.write("k.cu", CALLER)
    project.write("helper.cu", HELPER)
    assert "Undefined reference to '_Z6helperf'" in project.dry_run(linked("-rdc=true"), status=1)
    (project.cache / "helper.cu").write_text(HELPER)
    subprocess.run(
        [NVCC, "-dc", "-DFACTOR=3", "-arch=compute_75", "helper.cu"], cwd=project.cache, check=True
    )
    shutil.copy(project.cache / "helper.o", project.folder)
    project.dry_run(linked("-rdc true helper.cu"), linked("-dc helper.o"))
    records = [json.loads(file.read_text()) for file in project.cache.glob("kapbench/kernels/*.json")]
    own = [record for record in records if record.get("defined_at") == "k.cu:3"]
    assert len(own) == 2
    for record in own:
        code = (project.cache / "kapbench/kernels" / record["folder"] / "code").read_bytes()
        assert code[16] == 2, "an ELF file that can be loaded, and not one to link"
        assert record["resources"]["local_bytes"] >= 128, "with the stack of the function that it calls"


@needs_gpu
def test_relocatable_code_runs(project):
    project.write("k.cu", CALLER)
    project.write("helper.cu", HELPER)
    assert project.run(linked("-rdc=true helper.cu"))[0]["verified"].startswith("all 32")
