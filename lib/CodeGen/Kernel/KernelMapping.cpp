#include "CodeGen/Kernel/KernelMapping.h"

using namespace llvm;

namespace polylift {

Tiling::Tiling(Emitter &E, const Kernel &K, ArrayRef<Int> Sizes)
    : K(K), TiledRank(Sizes.size()), Count(E.getLiteral(1)) {
  for (auto [Dim, Range] : enumerate(K.Box)) {
    size_t FromEnd = K.Box.size() - Dim;
    Int Size = FromEnd <= TiledRank ? Sizes[TiledRank - FromEnd].castToWidth(64)
                                    : E.getLiteral(1);
    Int Tiles = E.computeOnHost("tiles." + Twine(Dim),
                                emitExtent(E, Range).divideCeil(Size));
    Dimensions.push_back(
        {E.computeOnHost("first." + Twine(Dim), E.evaluate(Range.First)), Size,
         Tiles});
    Count = Count * Tiles;
  }
  Count = E.computeOnHost(
      "tiles", E.emitSetCondition(K.Context).select(Count, E.getLiteral(0)));
}

void Tiling::emitTileLoop(KernelBuilder &B,
                          function_ref<void(ArrayRef<Int>)> Body) const {
  B.emitLoop(
      B.getBlockIndex().castToWidth(64), Count, B.getBlockCount(),
      [&](Int Tile) {
        SmallVector<Int, 3> Origin(Dimensions.size(), Tile);
        SmallVector<size_t, 4> FastestFirst(reverse(seq(Dimensions.size())));
        if (K.FirstSharesRows)
          std::rotate(FastestFirst.begin(), FastestFirst.end() - 1,
                      FastestFirst.end());
        for (size_t Dim : FastestFirst) {
          const Dimension &D = Dimensions[Dim];
          Int Outer =
              Dim != FastestFirst.back() ? Tile / D.Tiles : B.getLiteral(0);
          Origin[Dim] = D.First + (Tile - Outer * D.Tiles) * D.Size;
          B.defineParameter(K.Counters[Dim], Origin[Dim]);
          Tile = Outer;
        }
        Body(ArrayRef(Origin).take_back(std::min(TiledRank, Origin.size())));
      });
}

} // namespace polylift
