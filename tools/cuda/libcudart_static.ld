/* Under `smemfix run`, a build that asks for CUDA's static runtime gets the shared one. */
INPUT(-lcudart)
