"""Tokens: folding, patterns, scanning, stop words, stems and n-grams."""
