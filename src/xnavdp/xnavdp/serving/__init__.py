"""`xnavdp serve`: any of our policies behind the authors' HTTP protocol."""
