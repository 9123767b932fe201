"""Copies rows of the data into tiles.

A tile holds LANES points, one to a lane, so it has a row for each column of the data. Its values are
(x - origin) * scale in float32; the scale keeps any data within float32's range.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from .. import Array
from ..compiling import index, inner
from .lanes import LANES, intrinsic, shuffle, splat

BLOCK = 8
AHEAD = 2 * BLOCK  # rows this far on are asked for early, as the processor cannot guess which come next
SPARE = LANES + AHEAD  # a list of rows must go on, with any valid rows, for this long past its end


@inner
def new_tile(rows: int) -> Array:
    """Room for `rows` rows of lanes, on a cache line's edge, where they load twice as fast."""
    room = np.empty((rows + 1) * LANES, np.float32)
    skip = (-np.int64(room.ctypes.data) % 64) // 4
    return room[skip : skip + rows * LANES]


def to_tiles(rows: Array) -> Array:
    """All the rows as they are, tile after tile, and zeros to fill the last."""
    (m, d), count = rows.shape, -(-len(rows) // LANES)
    padded, tiles = np.zeros((count * LANES, d), np.float32), new_tile(count * d)
    padded[:m] = rows
    tiles.reshape(count, d, LANES)[:] = padded.reshape(count, LANES, d).transpose(0, 2, 1)
    return tiles


@inner
def fill_tile(tiles: Array, at: int, X: Array, rows: Array, first: int, origin: Array, scale: float) -> None:
    """Put the LANES rows from rows[first] on into the tile that begins at row `at` of `tiles`."""
    d = X.shape[1]
    if d < BLOCK:
        for t in range(d):
            for lane in range(LANES):
                tiles[index((at + t) * LANES + lane)] = (X[rows[index(first + lane)], t] - origin[t]) * scale
        return
    for lane in range(0, LANES, BLOCK):
        for column in range(0, d, BLOCK):
            t = min(column, d - BLOCK)
            _turn_block(tiles, (at + t) * LANES + lane, X, rows, first + lane, t, origin, scale)


@intrinsic
def _turn_block(
    _: Any, tiles: Any, at: Any, X: Any, rows: Any, first: Any, t: Any, origin: Any, scale: Any
) -> Any:
    """The inner loops above for 8 rows and 8 columns, transposed in registers, which is five times faster."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tiles, at, X, rows, first, t, origin, scale = zip(signature.args, values, strict=True)

        def address(array: Any, *indices: Any) -> Any:
            return cgutils.get_item_pointer(
                context, builder, array[0], context.make_array(array[0])(context, builder, array[1]), indices
            )

        def eight(pointer: Any) -> Any:
            return builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, BLOCK).as_pointer())

        def plus(number: Any, offset: int) -> Any:
            return builder.add(number[1], cgutils.intp_t(offset))

        def row(offset: int) -> Any:
            return address(
                X, builder.zext(builder.load(address(rows, plus(first, offset))), cgutils.intp_t), t[1]
            )

        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        offset, block = builder.load(eight(address(origin, t[1])), align=8), []
        for lane in range(BLOCK):
            builder.call(
                prefetch, [builder.bitcast(row(lane + AHEAD), cgutils.voidptr_t), *map(int32, (0, 2, 1))]
            )
            x = builder.fsub(builder.fpext(builder.load(eight(row(lane)), align=4), offset.type), offset)
            x = builder.fmul(x, splat(builder, scale[1], BLOCK))
            block.append(builder.fptrunc(x, ir.VectorType(ir.FloatType(), BLOCK)))
        riffles = [0, 8, 1, 9, 2, 10, 3, 11], [4, 12, 5, 13, 6, 14, 7, 15]
        for _ in range(3):  # riffling the top half into the bottom half three times is a transposition
            block = [shuffle(builder, block[i], block[i + 4], order) for i in range(4) for order in riffles]
        for column, lanes in enumerate(block):
            builder.store(lanes, eight(address(tiles, plus(at, column * LANES))), align=4)

    return types.void(tiles, types.intp, X, rows, types.intp, types.intp, origin, types.float64), generate
