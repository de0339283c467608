"""From LLVM's language to machine code that runs on any processor of this architecture."""

import re
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from satplan.runtime.native import linker


def machine_code(module: Any) -> bytes:
    """Optimise a module whose one public function is `entry`, and write what `linker` reads."""
    machine = _target_machine(linker.USES_IMAGES)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != "entry":
            value.linkage = "internal"
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    declared = [function.name for function in module.functions if function.is_declaration]
    if needed := [name for name in declared if not name.startswith("llvm.")]:
        raise TypeError(f"a kernel may neither raise nor allocate, but this one needs {needed}")
    return _image(module, machine) if linker.USES_IMAGES else bytes(machine.emit_object(module))


@cache
def _target_machine(for_images: bool) -> Any:
    """For the architecture's baseline. Code for this very processor searches no faster."""
    llvm.initialize_native_asmparser()
    options = {"reloc": "pic", "codemodel": "small"} if for_images else {"jit": True}
    return llvm.Target.from_default_triple().create_target_machine(**options)


def _image(module: Any, machine: Any) -> bytes:
    """Once code and constants share one section, the assembler resolves every reference itself."""
    body = re.sub(r"(?m)^\s*\.(section|globl)\s.*", "", machine.emit_assembly(module))
    imports = sorted(set(re.findall(r"(\w+)@PLT", body)))  # such as memset
    lines = [
        "jmp entry",
        body.replace("@PLT", ""),
        *(f"{name}: jmp *.Limports+{8 * place}(%rip)" for place, name in enumerate(imports)),
        ".p2align 3",
        ".Limports:",
    ]
    text = re.sub(r'["\\\n]', lambda match: f"\\{ord(match[0]):02X}", "\n".join(lines))
    wrapper = llvm.parse_assembly(f'module asm "{text}"')
    sections = llvm.ObjectFileRef.from_data(machine.emit_object(wrapper)).sections()
    contents = {section.name(): section.data() for section in sections}
    if b".rela.text" in contents:
        raise TypeError("a kernel may refer to nothing outside itself but C functions")
    return " ".join(imports).encode() + b"\n" + bytes(contents[b".text"])
