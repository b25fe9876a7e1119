"""Which kernel a name means. Each is run by `explain`, which needs no GPU, and leaves a number of its own."""

import json
import os

import numpy as np
import pytest
from own_kernels import Project, needs_nvcc

pytestmark = needs_nvcc

FORMS = """\
#include <type_traits>
constexpr bool fits(int n) { return n < 9; }
template <int N, class = std::enable_if_t<N < 64>>
__global__ void small(float* out) { out[0] = N; }
template <int N>
__global__ std::enable_if_t<N >= 4> wide(float* out) { out[0] = N; }
template <int N>
__global__ std::enable_if_t<N < 4> wide(float* other, float* out) { out[0] = -N; }
__global__ void plain(float* out) { out[0] = 1; }
__global__ void plain(int* other, float* out) { out[0] = 2; }
template <int N, std::enable_if_t<fits(N) && std::is_integral<int>{}, int> = 0>
__global__ auto trailing(std::enable_if_t<N < 9, float>* out, int n = int{}) -> void { out[0] = N + n; }
namespace outer { __global__ void apart(float* unused); }
__global__ void outer::apart(float* out) { out[0] = 7; }
namespace alias = outer;
template <class T> __global__ void deduced(T* out, T n) { out[0] = 2 * n; }
template <int N> __global__ void twice(float* out) { out[0] = N; }
template <> __global__ void twice<3>(float* renamed) { renamed[0] = 33; }
template <class F> __global__ void apply(F f) { f(); }
namespace lib { __device__ void helper(float* out) {} }
void host(float* out) {
  deduced<<<1, 1>>>(out, 1.0f);
  twice<2><<<1, 1>>>(out);
  apply<<<1, 1>>>([] __device__() {});
}
#line 500 "generated.in"
__global__ void renumbered(float* out) { out[0] = 8; }
"""
# As CuTe has them, in a library's folder.
TUPLES = """\
template <class First, class... Rest> struct Tuple { First first_; Tuple<Rest...> rest_; };
template <class First> struct Tuple<First> { First first_; };
template <class T> struct Engine { T* ptr_; };
template <class E, class L> struct Tensor { Tuple<L, E> rep_; };
template <class Shape, class Stride> struct Layout : private Tuple<Shape, Stride> {
  static constexpr int rank = 2;
  __device__ const Shape& shape() const { return this->first_; }
  __device__ const Stride& stride() const { return this->rest_.first_; }
};
"""
LIKE_CUTE = """\
#include <tuples.h>
template <class T, class Tag>
__global__ static __launch_bounds__(sizeof(Tag{}) * 32) void f(T in, Tag, float* out) {
  const auto& layout = in.rep_.first_;
  out[0] = 100 * layout.shape().first_ + 10 * layout.shape().rest_.rest_.first_;
  out[0] += in.rep_.rest_.first_.ptr_[layout.stride()];
}
struct LONG_NAME {};
void host(Tensor<Engine<int>, Layout<Tuple<int, short, int>, long>> in, float* out) {
  f<<<1, 1>>>(in, LONG_NAME{}, out);
}
"""
CUTE = """\
#include <cute/tensor.hpp>
using namespace cute;
template <class In, class Shape, class Threads, class T>
__global__ static __launch_bounds__(decltype(size(Threads{}))::value)
void f(In in, Shape shape, Threads, T* out) { out[0] = in(1, 2) + 1000 * size(shape); }
void host(const float* in, float* out, int m, long pitch) {
  auto tensor = make_tensor(make_gmem_ptr(in), make_layout(make_shape(m, m), make_stride(Int<1>{}, pitch)));
  f<<<1, 1>>>(tensor, make_shape(m, Int<2>{}, m), Layout<Shape<_32, _8>>{}, out);
}
"""


@pytest.fixture(scope="module")
def project(program, tmp_path_factory):
    own = Project(program, tmp_path_factory)
    own.write("forms.cu", FORMS)
    return own


def explain(project, file, *options, status=0):
    launch = ["--grid", 1, "--block", 1, "--array", "out=1", "--array", "other=1", "--var", "n=5"]
    return project.call("explain", file, *launch, *options, status=status)


def result_of(project, file, *options):
    explain(project, file, *options, "--save-arrays", "saved", "--force")
    return np.load(project.folder / "saved/out.npy")[0]


@pytest.mark.parametrize(
    ("kernel", "result"),
    [
        ("small<8>", 8),
        ("wide<6>", 6),
        ("wide<3>", -3),
        ("plain(float*)", 1),
        ("plain(int *other, float *out)", 2),
        ("trailing<4>", 9),
        ("apart", 7),
        ("alias::apart", 7),
        ("deduced", 10),
        ("twice<3>", 33),
        ("renumbered", 8),
    ],
)
def test_each_form_can_be_named_and_takes_its_arguments_by_name(project, kernel, result):
    assert result_of(project, "forms.cu", "--kernel", kernel) == result


@pytest.mark.parametrize(
    ("kernel", "status", "message"),
    [
        ("plain", 2, "is meant: plain(float*) or plain(int*, float*)"),
        ("plain(char*)", 2, "is meant: plain(float*) or plain(int*, float*)"),
        ("twice", 2, "is meant: twice<3> or twice<2>"),
        ("small", 2, 'give its arguments, as in "small<N>"'),
        ("smal<8>", 2, "did you mean 'small'?"),
        ("lib::helper", 2, "has no kernel 'lib::helper'"),
        ("apply", 2, "takes a lambda"),
        ("small<64>", 1, "'small<64>' does not fit the template of forms.cu:4"),
    ],
)
def test_a_name_that_will_not_do_gets_the_choices_in_the_users_terms(project, kernel, status, message):
    printed = explain(project, "forms.cu", "--kernel", kernel, status=status).stderr
    assert message in printed
    assert "kapbench_" not in printed


def test_the_compiler_finds_a_kernel_however_it_is_declared(project):
    project.write("odd.cu", "#include <cstdio>\n__global__ void (odd)(float* out) <% out[0] = 4; %>\n")
    assert result_of(project, "odd.cu", "--args", "out") == 4


def test_a_line_that_was_renumbered_is_the_users(project):
    project.write(
        "line.cu",
        '#line 40 "made.in"\n__device__ void put(float* out) { out[0] = 1; }\n'
        "__global__ void f(float* out) { put(out); }\n",
    )
    lines = json.loads(explain(project, "line.cu", "--json").stdout)["cases"][0]["lines"]
    [line] = [each for each in lines if each["accesses"]]
    assert (line["file"], line["line"]) == ("made.in", 40)


@pytest.mark.parametrize("letters", [4, 1500], ids=["short", "too long for the C++ library to demangle"])
def test_the_one_instance_of_a_template_takes_a_tensor_by_its_parts(project, letters):
    project.write("system/tuples.h", TUPLES)
    project.write("like.cu", LIKE_CUTE.replace("LONG_NAME", "N" * letters))
    options = ["--flags=-isystem system", "--var", "in_stride=3", "--array", "in_data={count: 9, values: i}"]
    options += [f"--var=in_shape_{at}={value}" for at, value in enumerate([1, 9, 2])]
    assert result_of(project, "like.cu", *options) == 123


@pytest.mark.skipif("CUTLASS_PATH" not in os.environ, reason="CUTLASS_PATH does not name a copy of CUTLASS")
def test_a_cute_kernel(project):
    project.write("cute.cu", CUTE)
    options = ["--include", os.environ["CUTLASS_PATH"] + "/include", "--array", "in={count: 99, values: i}"]
    options += ["--args", '["{{4, 4}, 10, in}", "{3, 5}", "{}", out]']
    assert result_of(project, "cute.cu", *options) == 21 + 1000 * 30


def test_ptx_names_its_overloads_and_templates_alike(project):
    symbols = ["_Z5plainPf", "_Z5plainPi", "_Z4wideILi6EENSt9enable_ifIXgeT_Li4EEvE4typeEPf", "with$sign"]
    body = "(.param .u64 p) {{ .reg .b64 %a; ld.param.u64 %a, [p]; st.global.u32 [%a], {}; ret; }}\n"
    project.write(
        "some.ptx",
        ".version 8.0\n.target sm_75\n.address_size 64\n"
        + "".join(f".entry {symbol}" + body.format(at) for at, symbol in enumerate(symbols)),
    )
    options = ["--args", "out"]
    for at, kernel in enumerate(["_Z5plainPf", "plain(int *)", "wide<6>", "with$sign"]):
        assert result_of(project, "some.ptx", *options, "--kernel", kernel).view(np.int32) == at
    printed = explain(project, "some.ptx", *options, "--kernel", "plain", status=2).stderr
    assert "plain(float*) or plain(int*)" in printed


def test_of_a_large_ptx_file_only_the_kernels_that_are_asked_for_are_assembled(program, tmp_path_factory):
    project = Project(program, tmp_path_factory)
    entries = "".join(f".entry many{at}_() {{ ret; }}\n" for at in range(300))
    project.write("many.ptx", ".version 8.0\n.target sm_75\n.address_size 64\n" + entries)
    kernels = [f"many{at}_" for at in range(0, 300, 2)]
    assert "150 cases" in project.dry_run(
        {"params": {"file": "many.ptx", "kernel": kernels, "grid": 1, "block": 1}}
    )
    codes = [file.read_bytes() for file in project.cache.glob("kapbench/kernels/*/code[0-9]*")]
    counts = [sum(f".text.many{at}_".encode() in code for code in codes) for at in range(300)]
    assert counts == [1, 0] * 150
