# usage: cmake -DINPUT=FILE -DOUTPUT=FILE -P ListBytes.cmake
# Writes the bytes of INPUT as C initialisers, each followed by a comma. GPU
# hosts have GCC 13, which lacks #embed.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "${bytes}\n")
