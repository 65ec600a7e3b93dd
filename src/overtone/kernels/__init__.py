"""What every compiled routine stands on: compilation, SIMD, threads and a hash index."""
