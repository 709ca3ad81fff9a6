"""The Task `import_prices`. A file becomes cells, the cells become quotes, and the quotes become a market."""
