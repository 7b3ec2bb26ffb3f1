"""Generates random C and Fortran programs made of loop nests."""
