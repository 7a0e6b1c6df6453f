"""The files of an AI Engine project."""

from typing import Any

from dfc.analysis.design import DesignModel
from dfc.analysis.links import port_bits
from dfc.dialects import stream
from dfc.lowering.aie.graph import GraphPrinter, members
from dfc.lowering.aie.kernel import KernelPrinter
from dfc.lowering.aie.spelling import Spelling
from dfc.lowering.aie.training import TrainingKernel
from dfc.lowering.c_printer import render
from dfc.lowering.edge import Edge
from dfc.lowering.samples import Samples, as_text
from dfc.lowering.weights import initialiser
from dfc.support.names import Names
from dfc.support.training import Mode


def _signature(printer: KernelPrinter) -> list[str]:
    parameters = [port.declaration(printer.spelling) for port in printer.ports]
    for array in (array for array in printer.arrays if array.op.is_reloadable):
        parameters.append(f"const float (&{array.name}_{'initial' * array.op.is_stored})[{array.words}]")
        parameters += [f"int32 {array.name}_version"] * array.op.is_stored
    return parameters


def project_files(model: DesignModel, edge: Edge, report: dict[str, Any], samples: Samples) -> dict[str, str]:
    files, names, classes = dict[str, str](), Names("Design"), dict[object, str]()
    kernels: dict[stream.TaskOp, tuple[str, KernelPrinter]] = {}
    spelling = Spelling(model.target.release)
    for task in (task for task in model.tasks if task.like is None):
        printer = (TrainingKernel if edge.manifest.trains else KernelPrinter)(task, spelling)
        signature, arrays, body = _signature(printer), members(printer), "\n".join(printer.lines)
        key = (body, *signature, *((array.name, array.element, array.words) for array in arrays))
        if key not in classes:
            name = classes[key] = names.claim(task.label.data.title().replace("_", ""))
            for suffix in ("h", "cc"):
                files[f"src/kernels/{name}.{suffix}"] = render(
                    f"aie/kernel.{suffix}",
                    name=name,
                    signature=signature,
                    arrays=arrays,
                    references=[f"{array.element} (&{array.name})[{array.words}]" for array in arrays],
                    bindings=[f"{array.name}_({array.name})" for array in arrays],
                    body=body,
                )
        kernels[task] = classes[key], printer
    kinds = model.kinds
    kernels = {
        task: (kernels[original][0], kernels[original][1].rebound(kinds.counterparts(task)))
        for task, original in kinds.models.items()
    }
    graph, manifest = GraphPrinter(model, edge, kernels), edge.manifest
    files |= {f"src/weights/{name}.inc": initialiser(contents) for _, name, contents in graph.constants}
    for n, array in enumerate(edge.slots if manifest.slots else ()):
        if (contents := edge.contents(array)) is not None:
            files[f"src/weights/params{n}.inc"] = initialiser(contents)
    words = {channel.label.data: port_bits(channel) // 32 for channel in model.channels}
    for folder, ports, data in (
        ("data", [*manifest.input_ports, *manifest.service[:1]], samples.inputs),
        ("expected", [*manifest.output_ports, *manifest.service[1:]], samples.expected),
    ):
        files |= {
            f"{folder}/{port.name}.txt": as_text(rows, words[port.name]) for port, rows in zip(ports, data, strict=True)
        }
    values = {
        "manifest": manifest,
        "report": report,
        "classes": list(classes.values()),
        "tasks": [task.label.data for task in model.tasks],
        "graph": graph,
        "finite": not any("INFINITY" in text or "NAN" in text for path, text in files.items() if path.endswith(".inc")),
        "platform": manifest.platform or model.target.platform,
        "spelling": spelling,
        "invocations": samples.invocations,
        "samples": samples,
        "modes": list(Mode),
        "tolerances": samples.tolerances,
    }
    for path in (
        "src/graph.h",
        "src/graph.cpp",
        "src/weights/weights.h",
        "src/kernels/dfc_aie.h",
        "compare.awk",
        "Makefile",
        "README.md",
    ):
        files[path] = render(f"aie/{path.rpartition('/')[2]}", **values)
    return files
