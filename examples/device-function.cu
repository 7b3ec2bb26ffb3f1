// The GPU's version of a function in device-function.c: one instruction.
extern "C" __device__ unsigned reverse_bits(unsigned word) {
  return __brev(word);
}
