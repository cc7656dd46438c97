"""Kernels, threads, a heap, linear systems and random numbers. Nothing here knows of MDPs."""
