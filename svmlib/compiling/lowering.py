"""Shorter LLVM code for what plain loops are made of: names, entries of arrays, and ranges.

numba passes each of these through memory, in dozens of instructions that Python must write and
LLVM must remove again. The meaning stays numba's, and anything else is left to it.
"""

import functools
from collections import Counter
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.analysis import compute_cfg_from_blocks, compute_use_defs
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import get_definition, guard
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

#: The two halves of what an iterator yields: an item, and whether there was one.
_HALVES = "pair_first", "pair_second"


class _Names(Lower):
    """A name that is set once, before all its uses, needs no slot in memory."""

    def _find_singly_assigned_variable(self) -> None:
        super()._find_singly_assigned_variable()  # those that stay within one block
        blocks = self.blocks
        dominators = compute_cfg_from_blocks(blocks).dominators()
        sets = [
            (each.target.name, at) for at in blocks for each in blocks[at].find_insts(ir.Assign)
        ]
        times = Counter(name for name, _ in sets)
        homes = {name: at for name, at in sets if times[name] == 1 and not self._counted(name)}
        for at, names in compute_use_defs(blocks).usemap.items():
            for name in names & homes.keys():
                # Blocks are written in the order of their numbers.
                if homes[name] >= at or homes[name] not in dominators[at]:
                    del homes[name]
        self._singly_assigned_vars.update(homes)

    def delvar(self, name: str) -> None:
        if self._counted(name):
            super().delvar(name)

    def _counted(self, name: str) -> bool:
        """Whether it holds a reference that must be given back."""
        model = self.context.data_model_manager[self.typeof(name)]
        return bool(self.context.enable_nrt and model.contains_nrt_meminfo())


class _Entries(Lower):
    """``array[i, j]``, read or written."""

    def lower_getitem(self, resty: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_getitem(resty, expr, array, index, signature)
        entry = self.context.unpack_value(self.builder, signature.args[0].dtype, address)
        return self.context.cast(self.builder, entry, signature.return_type, resty)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(array, index)) is None:
            return super().lower_setitem(array, index, value, signature)
        real = signature.args[0].dtype
        return self.context.pack_value(self.builder, real, self._cast_var(value, real), address)

    def _address(self, array: Any, index: Any) -> Any:
        """``None`` unless that is one entry of a contiguous array, and no bounds are checked."""
        context, builder = self.context, self.builder
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        several = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if several else [index_kind]
        plain = isinstance(kind, types.Array) and kind.layout == "C" and kind.aligned
        whole = all(isinstance(each, types.Integer) for each in kinds)
        if not (plain and whole and kind.ndim == len(kinds) > 0) or context.enable_boundscheck:
            return None
        field = context.data_model_manager[kind].get_field_position
        parts, given, offset = self.loadvar(array.name), self.loadvar(index.name), None
        for axis, each in enumerate(kinds):
            k = builder.extract_value(given, axis) if several else given
            k = context.cast(builder, k, each, types.intp)
            size = builder.extract_value(parts, [field("shape"), axis])
            if each.signed:
                k = builder.select(builder.icmp_signed("<", k, k.type(0)), builder.add(size, k), k)
            offset = builder.add(builder.mul(offset, size), k) if axis else k
        return builder.gep(builder.extract_value(parts, field("data")), [offset])


class _Ranges(Lower):
    """``for k in range(...)``. The iterator points to the next ``k``, and to how many are left."""

    def lower_expr(self, resty: Any, expr: Any) -> Any:
        builder, pack = self.builder, functools.partial(cgutils.make_anonymous_struct, self.builder)
        if self._is_unit_range(expr):
            ends = [self._cast_var(each, resty.dtype) for each in expr.args]
            return pack([ends[0].type(0), *ends, ends[0].type(1)][-3:])
        if expr.op == "getiter" and self._is_unit_range(
            guard(get_definition, self.func_ir, expr.value)
        ):
            start, stop, step = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name))
            place = cgutils.alloca_once_value(builder, start)
            left = cgutils.alloca_once_value(builder, builder.sub(stop, start))
            return pack([place, stop, step, left])
        if expr.op == "iternext" and isinstance(
            self.typeof(expr.value.name), types.RangeIteratorType
        ):
            place, _, step, left = cgutils.unpack_tuple(builder, self.loadvar(expr.value.name))
            k, count = builder.load(place), builder.load(left)
            builder.store(builder.add(k, step), place)
            builder.store(builder.sub(count, count.type(1), flags=["nsw"]), left)
            return pack([k, builder.icmp_signed(">", count, count.type(0))])
        if expr.op in _HALVES and isinstance(resty, types.Integer | types.Boolean):
            return builder.extract_value(self.loadvar(expr.value.name), _HALVES.index(expr.op))
        return super().lower_expr(resty, expr)

    def _is_unit_range(self, expr: Any) -> bool:
        if not isinstance(expr, ir.Expr) or expr.op != "call":
            return False
        function = self.typeof(expr.func.name)
        is_range = getattr(function, "typing_key", None) is range
        return is_range and len(expr.args) < 3 and not expr.vararg


class _Lean(_Names, _Entries, _Ranges):
    pass


@register_pass(mutates_CFG=True, analysis_only=False)
class LeanLowering(NativeLowering):
    _name = "svmlib_lowering"
    lowering_class = _Lean
