"""Dense semidefinite programs, and proofs that a matrix is positive definite."""
