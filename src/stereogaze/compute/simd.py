"""Fixed-width vectors for numba kernels.

They are LLVM's generic vector types and name no processor's instructions: a 64-byte vector maps
to one AVX-512 register, two AVX2 or four NEON registers. Arithmetic stays in the element type and
wraps, where numba would widen it to 64 bits.

Operators: `+ - * / & | ^ << >>`, unary `- ~`, `abs` and the comparisons, which give masks. A
scalar operand is converted to the vector's element type. Lane counts are compile-time constants.
Offsets count elements from the start of a C-contiguous array of any dimension, and are unchecked.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import infer, infer_global, make_intrinsic_template
from numba.extending import intrinsic, models, register_model

_I32 = ir.IntType(32)


class Vector(types.Type):
    """The numba type of `lanes` values of `dtype`; a mask where that is boolean."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def kind(self) -> str:
        """Return `f` for floats, `s` for signed integers, `u` for unsigned integers and masks."""
        if isinstance(self.dtype, types.Float):
            return "f"
        return "s" if getattr(self.dtype, "signed", False) else "u"


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _emit_shuffle(builder: Any, first: Any, second: Any, lane_indices: Iterable[int]) -> Any:
    indices = list(lane_indices)
    mask = ir.Constant(ir.VectorType(_I32, len(indices)), indices)
    return builder.shuffle_vector(first, second, mask)


def _emit_broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector: Vector) -> Any:
    if isinstance(value_type, Vector):
        return value
    undefined = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, value_type, vector.dtype)
    first = builder.insert_element(undefined, scalar, _I32(0))
    return _emit_shuffle(builder, first, undefined, [0] * vector.lanes)


def _find_vector_type(*operands: Any) -> Vector | None:
    """Return the vector type of `operands`, or None unless all are that type or scalars."""
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    are_supported = all(isinstance(o, Vector | types.Number | types.Boolean) for o in operands)
    return vectors.pop() if are_supported and len(vectors) == 1 else None


def _call_llvm_intrinsic(builder: Any, name: str, return_type: Any, *args: Any) -> Any:
    """Call the generic LLVM intrinsic `name`, overloaded on its first argument."""
    suffix = f"v{args[0].type.count}{args[0].type.element.intrinsic_name}"
    signature = ir.FunctionType(return_type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}")
    return builder.call(function, args)


def _emit_address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [offset], inbounds=True)


def _is_contiguous(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Load `lanes` consecutive elements of `array`, starting at `offset`."""
    if not (_is_contiguous(array) and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _emit_address(context, builder, array, args[0], args[1])
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, types.intp, lanes), generate_code


class _VolatileStore(ir.StoreInstr):
    """A store instruction that LLVM does not optimise."""

    def descr(self, buf: list[str]) -> None:
        super().descr(buf)
        buf[-1] = buf[-1].replace("store", "store volatile", 1)


def _create_store(instruction: type[ir.StoreInstr]) -> Any:
    def resolve_signature(_: Any, array: Any, offset: Any, vector: Any) -> Any:
        if not (
            _is_contiguous(array) and isinstance(vector, Vector) and vector.dtype == array.dtype
        ):
            return None

        def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
            address = _emit_address(context, builder, array, args[0], args[1])
            pointer = builder.bitcast(address, args[2].type.as_pointer())
            builder.store(args[2], pointer, align=1).__class__ = instruction
            return context.get_dummy_value()

        return types.void(array, types.intp, vector), generate_code

    return intrinsic(resolve_signature)


store = _create_store(ir.StoreInstr)
"""Store `vector` in `array`, starting at `offset`. The element types must be equal."""

store_volatile = _create_store(_VolatileStore)
"""A volatile `store`, for a vector in which some lanes equal the stored values.

LLVM would otherwise generate_code a masked store, which is much slower on AMD's AVX2 processors.
"""


@intrinsic
def gather(_: Any, array: Any, offsets: Any) -> Any:
    """Load the elements of `array` at a vector of int32 `offsets`."""
    if not (_is_contiguous(array) and isinstance(offsets, Vector) and offsets.dtype == types.int32):
        return None
    vector = Vector(array.dtype, offsets.lanes)

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for index in range(vector.lanes):
            offset = builder.extract_element(args[1], _I32(index))
            value = builder.load(_emit_address(context, builder, array, args[0], offset))
            result = builder.insert_element(result, value, _I32(index))
        return result

    return vector(array, offsets), generate_code


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    """Broadcast `value`, cast to `dtype`, to `lanes` lanes."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(dtype.instance_type, lanes.literal_value)

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _emit_broadcast(context, builder, args[0], value, vector)

    return vector(value, dtype, lanes), generate_code


@intrinsic(prefer_literal=True)
def iota(_: Any, dtype: Any, lanes: Any) -> Any:
    """Return the vector 0, 1, ..., `lanes` - 1."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(dtype.instance_type, lanes.literal_value)

    def generate_code(context: Any, *_: Any) -> Any:
        return ir.Constant(context.get_value_type(vector), list(range(vector.lanes)))

    return vector(dtype, lanes), generate_code


@intrinsic(prefer_literal=True)
def slice_lanes(_: Any, first: Any, second: Any, start: Any, step: Any, lanes: Any) -> Any:
    """Select `lanes` lanes of `first` concatenated with `second`, from `start` at stride `step`.

    This shifts, splits, concatenates, reverses and de-interleaves vectors. `start`, `step` and
    `lanes` must be compile-time constants.
    """
    constants = (start, step, lanes)
    if first != second or not all(isinstance(c, types.IntegerLiteral) for c in constants):
        return None
    lane_indices = [
        start.literal_value + i * step.literal_value for i in range(lanes.literal_value)
    ]

    def generate_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _emit_shuffle(builder, args[0], args[1], lane_indices)

    return Vector(first.dtype, len(lane_indices))(first, second, *constants), generate_code


@intrinsic
def interleave(_: Any, first: Any, second: Any) -> Any:
    """Return `first[0], second[0], first[1], ...`, a vector with twice the lane count."""
    if first != second:
        return None
    lane_indices = [i // 2 + i % 2 * first.lanes for i in range(2 * first.lanes)]

    def generate_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _emit_shuffle(builder, args[0], args[1], lane_indices)

    return Vector(first.dtype, len(lane_indices))(first, second), generate_code


@intrinsic
def extract_lane(_: Any, vector: Any, index: Any) -> Any:
    """Return the scalar in lane `index`."""
    return vector.dtype(vector, types.intp), lambda _, b, __, args: b.extract_element(*args)


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Cast each lane to `dtype`, as C does; a mask converts to 0 or 1."""
    result = Vector(dtype.instance_type, vector.lanes)

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        is_widening = result.dtype.bitwidth > getattr(vector.dtype, "bitwidth", 1)
        integer_cast = ("sext" if vector.kind == "s" else "zext") if is_widening else "trunc"
        opcode = {
            "ff": "fpext" if is_widening else "fptrunc",
            "fs": "fptosi",
            "fu": "fptoui",
            "sf": "sitofp",
            "uf": "uitofp",
        }.get(vector.kind + result.kind, integer_cast)
        return getattr(builder, opcode)(args[0], context.get_value_type(result))

    return result(vector, dtype), generate_code


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """Bit-cast `vector` to a vector of `dtype`."""
    element = dtype.instance_type
    result = Vector(element, vector.lanes * vector.dtype.bitwidth // element.bitwidth)

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(vector, dtype), generate_code


@intrinsic
def select(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    """Return `if_true` where `mask` is set and `if_false` elsewhere; one may be a scalar."""
    vector = _find_vector_type(if_true, if_false)
    if vector is None:
        return None

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(
            args[0],
            _emit_broadcast(context, builder, args[1], if_true, vector),
            _emit_broadcast(context, builder, args[2], if_false, vector),
        )

    return vector(mask, if_true, if_false), generate_code


@intrinsic
def find_first_set(_: Any, mask: Any) -> Any:
    """Return the index of the first set lane of `mask`, or the lane count if none is set."""

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(mask.lanes))
        trailing_zeros = builder.cttz(bits, cgutils.false_bit)
        return builder.zext(trailing_zeros, context.get_value_type(types.intp))

    return types.intp(mask), generate_code


def _create_elementwise(
    build: Callable[..., Any], arity: int, *, returns_mask: bool = False
) -> Any:
    """Create an element-wise intrinsic of `arity` operands, whose IR `build` emits."""

    def resolve_signature(*operands: Any) -> Any:
        vector = _find_vector_type(*operands)
        if vector is None:
            return None

        def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
            pairs = zip(args, operands, strict=True)
            values = [_emit_broadcast(context, builder, *pair, vector) for pair in pairs]
            return build(builder, vector.kind, *values)

        return (Vector(types.boolean, vector.lanes) if returns_mask else vector)(
            *operands
        ), generate_code

    return intrinsic(
        {
            1: lambda _, a: resolve_signature(a),
            2: lambda _, a, b: resolve_signature(a, b),
            3: lambda _, a, b, c: resolve_signature(a, b, c),
        }[arity]
    )


def _create_binary_instruction(**opcodes_by_kind: str) -> Any:
    return _create_elementwise(
        lambda builder, kind, a, b: getattr(builder, opcodes_by_kind[kind])(a, b), 2
    )


def _wrap_llvm_intrinsic(arity: int, name: str) -> Any:
    return _create_elementwise(
        lambda b, kind, *operands: _call_llvm_intrinsic(
            b, name.format(kind), operands[0].type, *operands
        ),
        arity,
    )


def _emit_comparison(symbol: str, builder: Any, kind: str, a: Any, b: Any) -> Any:
    compare_floats = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
    emitters = {"f": compare_floats, "s": builder.icmp_signed, "u": builder.icmp_unsigned}
    return emitters[kind](symbol, a, b)


def _create_comparison(symbol: str) -> Any:
    return _create_elementwise(lambda *args: _emit_comparison(symbol, *args), 2, returns_mask=True)


def _create_extremum(symbol: str) -> Any:
    return _create_elementwise(
        lambda b, kind, x, y: b.select(_emit_comparison(symbol, b, kind, x, y), x, y), 2
    )


def _emit_negation(builder: Any, kind: str, a: Any) -> Any:
    return builder.fneg(a) if kind == "f" else builder.sub(a.type(None), a)


def _emit_absolute_value(builder: Any, kind: str, a: Any) -> Any:
    if kind == "f":
        return _call_llvm_intrinsic(builder, "fabs", a.type, a)
    return builder.select(_emit_comparison("<", builder, kind, a, a.type(None)), builder.neg(a), a)


def _create_reduction(combine: Any) -> Any:
    """Create a pairwise tree reduction, whose order of operations is the same on every CPU."""

    def resolve_signature(_: Any, vector: Any) -> Any:
        def generate_code(_: Any, builder: Any, __: Any, args: Any) -> Any:
            value = args[0]
            while (half := value.type.count // 2) > 0:
                low = _emit_shuffle(builder, value, value, range(half))
                high = _emit_shuffle(builder, value, value, range(half, 2 * half))
                value = combine(builder, vector.kind, low, high)
            return builder.extract_element(value, _I32(0))

        return (vector.dtype(vector), generate_code) if vector.lanes.bit_count() == 1 else None

    return intrinsic(resolve_signature)


minimum = _create_extremum("<")
maximum = _create_extremum(">")
add_saturated = _wrap_llvm_intrinsic(2, "{}add.sat")
sub_saturated = _wrap_llvm_intrinsic(2, "{}sub.sat")
multiply_add = _wrap_llvm_intrinsic(3, "fmuladd")
sqrt = _wrap_llvm_intrinsic(1, "sqrt")
floor = _wrap_llvm_intrinsic(1, "floor")
popcount = _wrap_llvm_intrinsic(1, "ctpop")
reduce_min = _create_reduction(
    lambda b, kind, x, y: b.select(_emit_comparison("<", b, kind, x, y), x, y)
)
reduce_max = _create_reduction(
    lambda b, kind, x, y: b.select(_emit_comparison(">", b, kind, x, y), x, y)
)
reduce_sum = _create_reduction(lambda b, kind, x, y: b.fadd(x, y) if kind == "f" else b.add(x, y))


def _register_operator(implementation: Any, *operators: Any) -> None:
    """Make `operators` emit the intrinsic `implementation` at the call site.

    numba's `overload` would compile a function for each combination of operand types.
    """
    for function in operators:
        template = make_intrinsic_template(function, implementation.__wrapped__, function.__name__)
        infer_global(function, types.Function(infer(template)))


_register_operator(
    _create_binary_instruction(f="fadd", s="add", u="add"), operator.add, operator.iadd
)
_register_operator(
    _create_binary_instruction(f="fsub", s="sub", u="sub"), operator.sub, operator.isub
)
_register_operator(
    _create_binary_instruction(f="fmul", s="mul", u="mul"), operator.mul, operator.imul
)
_register_operator(_create_binary_instruction(f="fdiv"), operator.truediv, operator.itruediv)
_register_operator(_create_binary_instruction(s="and_", u="and_"), operator.and_, operator.iand)
_register_operator(_create_binary_instruction(s="or_", u="or_"), operator.or_, operator.ior)
_register_operator(_create_binary_instruction(s="xor", u="xor"), operator.xor, operator.ixor)
_register_operator(_create_binary_instruction(s="shl", u="shl"), operator.lshift, operator.ilshift)
_register_operator(
    _create_binary_instruction(s="ashr", u="lshr"), operator.rshift, operator.irshift
)
_register_operator(_create_comparison("<"), operator.lt)
_register_operator(_create_comparison("<="), operator.le)
_register_operator(_create_comparison(">"), operator.gt)
_register_operator(_create_comparison(">="), operator.ge)
_register_operator(_create_comparison("=="), operator.eq)
_register_operator(_create_comparison("!="), operator.ne)
_register_operator(_create_elementwise(_emit_negation, 1), operator.neg)
_register_operator(_create_elementwise(lambda builder, _, a: builder.not_(a), 1), operator.invert)
_register_operator(_create_elementwise(_emit_absolute_value, 1), abs)


@intrinsic
def transpose_bytes(
    _: Any, source: Any, source_offset: Any, out: Any, out_offset: Any, stride: Any
) -> Any:
    """Transpose a block of 32 x 32 bytes, also in place. `stride` separates rows in both arrays."""
    if not all(_is_contiguous(array) and array.dtype == types.uint8 for array in (source, out)):
        return None

    def generate_code(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def emit_pointer(array_type: Any, index: int, row: int, column: int, lanes: int) -> Any:
            offset = builder.add(builder.mul(args[4], args[4].type(row)), args[4].type(column))
            offset = builder.add(args[index + 1], offset)
            address = _emit_address(context, builder, array_type, args[index], offset)
            return builder.bitcast(address, ir.VectorType(ir.IntType(8), lanes).as_pointer())

        # Four perfect shuffles transpose each 16 x 16 quarter, and cross no 128-bit boundary.
        interleaved = [i // 16 * 16 + i % 16 // 2 + i % 2 * 32 for i in range(32)]
        out_rows = []
        for column in (0, 16):
            rows = [
                builder.load(emit_pointer(source, 0, i, column, 16), align=1) for i in range(32)
            ]
            rows = [_emit_shuffle(builder, rows[i], rows[i + 16], range(32)) for i in range(16)]
            for _ in range(4):
                rows = [
                    _emit_shuffle(builder, rows[i], rows[i + 8], (j + half for j in interleaved))
                    for i in range(8)
                    for half in (0, 8)
                ]
            out_rows += rows
        for row, vector in enumerate(out_rows):
            builder.store(vector, emit_pointer(out, 2, row, 0, 32), align=1)
        return context.get_dummy_value()

    return types.void(source, types.intp, out, types.intp, types.intp), generate_code


average = _create_elementwise(
    lambda builder, _, a, b: builder.sub(
        builder.or_(a, b), builder.lshr(builder.xor(a, b), a.type([1] * a.type.count))
    ),
    2,
)
"""The mean of unsigned integers, rounded up."""

shift_lanes_down = _create_elementwise(
    lambda b, _, a: _emit_shuffle(b, a, a, (i + (i % 16 < 15) for i in range(a.type.count))), 1
)
"""Lane `i` takes the value of lane `i + 1`, but the last of each 16 lanes keeps its own."""

shift_lanes_up = _create_elementwise(
    lambda b, _, a: _emit_shuffle(b, a, a, (i - (i % 16 > 0) for i in range(a.type.count))), 1
)
"""Lane `i` takes the value of lane `i - 1`, but the first of each 16 lanes keeps its own."""
