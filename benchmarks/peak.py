"""The most float32 operations that this machine can do in a second: multiply-adds on registers alone."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import llvmlite.binding as llvm

import caffe
from caffe.backends.native.codegen.host import best_target

SUMS = 12  # independent ones, to hide an instruction's latency
LOOPS = 100_000_000


def loop_text(lanes: int) -> str:
    vector, sums = f"<{lanes} x float>", range(SUMS)
    fused = f"{vector} @llvm.fmuladd.v{lanes}f32"
    lines = [
        f"declare {fused}({vector}, {vector}, {vector})",
        "define void @spin(ptr %memory) {\nstart:",
        *(f"%x{i} = load volatile {vector}, ptr %memory, align 4" for i in sums),
        "br label %loop\nloop:\n%count = phi i64 [0, %start], [%next, %loop]",
        *(f"%a{i} = phi {vector} [%x{i}, %start], [%b{i}, %loop]" for i in sums),
        *(f"%b{i} = call {fused}({vector} %x0, {vector} %x1, {vector} %a{i})" for i in sums),
        f"%next = add i64 %count, 1\n%done = icmp eq i64 %next, {LOOPS}",
        "br i1 %done, label %end, label %loop\nend:",
        *(f"store volatile {vector} %b{i}, ptr %memory, align 4" for i in sums),
        "ret void }",
    ]
    return "\n".join(lines)


def peak_flops() -> float:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target, threads = best_target(), caffe.get_num_threads()
    machine = llvm.Target.from_default_triple().create_target_machine(target.cpu)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(loop_text(target.lanes)), machine)
    spin = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("spin"))

    def seconds() -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            pool.map(spin, [(ctypes.c_float * target.lanes)() for _ in range(threads)])
        return time.perf_counter() - start

    return 2 * SUMS * target.lanes * LOOPS * threads / min(seconds() for _ in range(5))
