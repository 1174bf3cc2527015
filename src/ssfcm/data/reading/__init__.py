"""From the bytes of a file to ids, numbers and text: a grid of cells, then its layout, then the columns' roles."""
