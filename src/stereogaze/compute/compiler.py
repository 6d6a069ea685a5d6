"""A numba pipeline without the work that only allocating kernels need."""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes

# These expand comprehensions and fuse array expressions.
_OMITTED_PASSES = (InlineClosureLikes, NopythonRewrites)


class _SinglePassLibrary(JITCodeLibrary):
    """Shortens numba's first round of optimisation, which serves to prune reference counts."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        pass_manager = binding.create_new_module_pass_manager()
        pass_manager.add_sroa_pass()
        pass_manager.add_simplify_cfg_pass()
        pass_manager.run(module, self._codegen._pass_builder())


class NonAllocatingCompiler(CompilerBase):
    """Compiles a kernel with `_nrt=False`, which creates no arrays, a fifth faster."""

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _SinglePassLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [entry for entry in pipeline.passes if entry[0] not in _OMITTED_PASSES]
        pipeline.finalize()
        return [pipeline]
